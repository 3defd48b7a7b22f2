package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"c4o/cmd/internal/version"
)

// The limits on a download.
const (
	MaxArchiveSize     = 256 << 20
	MaxMarketplaceSize = 32 << 20
	downloadTime       = 10 * time.Minute
	maxRedirects       = 10
)

var errStalled = errors.New("the server stopped answering; try again")

// stallTime is how long a server may send nothing.
var stallTime = time.Minute

// Marketplace downloads a bare marketplace.json.
func (Fetcher) Marketplace(ctx context.Context, address string) ([]byte, error) {
	data, err := download(ctx, address, MaxMarketplaceSize)
	if err != nil {
		return nil, failure(ctx, PublicURL(address), err, address)
	}
	return data, nil
}

func download(ctx context.Context, address string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTime, func() { cancel(errStalled) })
	defer stall.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("that is not a URL; write one such as https://host/path")
	}
	if err := checkDownload(request.URL, request.URL); err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "c4o/"+version.String())
	client := http.Client{Timeout: downloadTime, CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if err != nil {
		// The wrapper repeats the URL, which after a redirect may be a signed one.
		return nil, fmt.Errorf("%w. Check the address and the network", errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s. Check the address, and that you may read it", response.Status)
	}
	tooLarge := fmt.Errorf("it is over the limit of %d MiB for such a download", limit>>20)
	if response.ContentLength > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(watchedReader{response.Body, stall}, limit+1))
	if err != nil {
		return nil, fmt.Errorf("the download broke off: %w", err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, nil
}

type watchedReader struct {
	io.Reader
	stall *time.Timer
}

func (r watchedReader) Read(buffer []byte) (int, error) {
	r.stall.Reset(stallTime)
	return r.Reader.Read(buffer)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return errors.New("it redirects without end")
	}
	next.Header.Del("Referer") // it would carry a token in the first URL to another host
	return checkDownload(earlier[0].URL, next.URL)
}

// checkDownload judges a URL that first has led to.
func checkDownload(first, next *url.URL) error {
	ip, _ := netip.ParseAddr(next.Hostname())
	switch {
	case ip.Unmap().IsLinkLocalUnicast() || ip.Unmap().IsUnspecified():
		return errors.New("link-local addresses are refused; name the server that has the file")
	case isLoopback(next) && !isLoopback(first):
		return errors.New("it redirects to this machine, which is refused")
	case next.Scheme != "https" && (next.Scheme != "http" || !isLoopback(next)):
		return errors.New("anyone on the way could change such a download; use an https URL")
	}
	return nil
}

func isLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || strings.EqualFold(address.Hostname(), "localhost")
}
