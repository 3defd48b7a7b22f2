package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	askTimeout   = 10 * time.Second
	maxModelList = 4 << 20
)

// parseBase reads a server's base URL, and drops the parts that may hold credentials.
func parseBase(text string) (*url.URL, bool) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, false
	}
	base := &url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: strings.TrimRight(parsed.Path, "/")}
	if base.Path == "" {
		base.Path = "/v1"
	}
	return base, true
}

func (l Listener) base() *url.URL {
	return &url.URL{Scheme: "http", Host: l.Address.String(), Path: "/v1"}
}

// reachedBy reports whether a client given this URL would come to the listener.
func (l Listener) reachedBy(base *url.URL) bool {
	if base == nil {
		return false
	}
	port := base.Port()
	if port == "" && base.Scheme == "http" {
		port = "80"
	}
	address, _ := netip.ParseAddr(base.Hostname())
	sameHost := address.Unmap() == l.Address.Addr() || strings.EqualFold(base.Hostname(), "localhost")
	return sameHost && port == strconv.Itoa(int(l.Address.Port()))
}

// servedModels asks one server for its models, with no credentials and no redirect.
func servedModels(ctx context.Context, base *url.URL) ([]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("models").String(), nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	client := http.Client{
		Timeout:       askTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which the caller names
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", response.Status)
	}
	var list struct{ Data []struct{ ID string } }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxModelList)).Decode(&list); err != nil || list.Data == nil {
		return nil, errors.New("its answer is not a list of models")
	}
	names := make([]string, len(list.Data))
	for i, model := range list.Data {
		names[i] = model.ID
	}
	return names, nil
}
