package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"c4o/cmd/internal/longrun/refusal"
)

// modelServer is a server that the test starts, and that counts who asks it.
type modelServer struct {
	*httptest.Server
	asked atomic.Int32
}

func serve(t *testing.T, handler http.HandlerFunc) *modelServer {
	s := &modelServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.asked.Add(1)
		if r.Method != http.MethodGet || r.RequestURI != "/v1/models" || r.Header.Get("Authorization") != "" {
			t.Errorf("asked %s %s with credentials %q", r.Method, r.RequestURI, r.Header.Get("Authorization"))
		}
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func serving(t *testing.T, models ...string) *modelServer {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		data := []map[string]string{}
		for _, id := range models {
			data = append(data, map[string]string{"id": id})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	})
}

func (s *modelServer) of(pid int) Listener {
	return Listener{pid, netip.MustParseAddrPort(s.Listener.Addr().String())}
}

func table(listeners ...Listener) SocketTable {
	return func(context.Context, *regexp.Regexp) ([]Listener, error) { return listeners, nil }
}

// checking runs the model check for a host that has local/m at hostURL.
func checking(t *testing.T, hostURL string, sockets SocketTable, environ ...string) (string, error) {
	t.Helper()
	settings, err := ReadSettings(environ)
	if err != nil {
		return "", err
	}
	if sockets == nil {
		sockets = func(context.Context, *regexp.Regexp) ([]Listener, error) {
			t.Error("the socket table was read")
			return nil, nil
		}
	}
	base, _ := parseBase(hostURL)
	return checkModel(t.Context(), settings, selection{"local/m", base}, sockets)
}

func wantRefusal(t *testing.T, err error, code string, parts ...string) {
	t.Helper()
	if !refusal.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	wantText(t, err.Error(), nil, parts...)
}

func wantText(t *testing.T, text string, err error, parts ...string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

const (
	requireQ   = "LONGRUN_REQUIRED_MODEL=q"
	useMatcher = "LONGRUN_RUNTIME_MATCHER=runtime"
)

func TestNoRequiredModelAsksNobodyAndSaysSo(t *testing.T) {
	server := serving(t, "q")
	record, err := checking(t, server.URL, nil, useMatcher)
	wantText(t, record, err, "local/m", "was not checked")
	if server.asked.Load() != 0 {
		t.Error("the server was asked")
	}
}

func TestHostsModelMustBeTheRequiredOne(t *testing.T) {
	_, err := checking(t, "", nil, "LONGRUN_REQUIRED_PROVIDER_MODEL=local/big")
	wantRefusal(t, err, "HOST_MODEL_MISMATCH", "local/m", "--model local/big")
	record, err := checking(t, "", nil, "LONGRUN_REQUIRED_PROVIDER_MODEL= local/m\r")
	wantText(t, record, err, "local/m, as required")
}

func TestServerMustServeTheRequiredModelAlone(t *testing.T) {
	for _, served := range [][]string{{}, {"other"}, {"q", "other"}} {
		_, err := checking(t, serving(t, served...).URL, nil, requireQ)
		wantRefusal(t, err, "SERVED_MODEL_MISMATCH", fmt.Sprintf("%q", served))
	}
	for _, path := range []string{"", "/", "/v1", "/v1/"} {
		record, err := checking(t, serving(t, "q").URL+path, nil, requireQ)
		wantText(t, record, err, "claims to serve only q", "OpenCode's config")
	}
}

func TestModelBaseComesFirst(t *testing.T) {
	configured, named := serving(t, "other"), serving(t, "q")
	record, err := checking(t, configured.URL, nil, requireQ, useMatcher, "LONGRUN_MODEL_BASE="+named.URL)
	wantText(t, record, err, named.URL, "LONGRUN_MODEL_BASE")
	if configured.asked.Load() != 0 {
		t.Error("the configured server was asked too")
	}
}

func TestThereIsNoDefaultEndpoint(t *testing.T) {
	_, err := checking(t, "", nil, requireQ)
	wantRefusal(t, err, "ENDPOINT_UNKNOWN")
	_, err = checking(t, "", table(), requireQ, useMatcher)
	wantRefusal(t, err, "ENDPOINT_UNKNOWN")
}

func TestCredentialsAreNeitherSentNorRecorded(t *testing.T) {
	url := strings.Replace(serving(t, "q").URL, "//", "//user:hunter2@", 1) + "/v1?key=hunter2"
	if record, err := checking(t, url, nil, requireQ); err != nil || strings.Contains(record, "hunter2") {
		t.Errorf("got %q, %v", record, err)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	target := serving(t, "q")
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, target.URL+"/v1/models", http.StatusFound)
	})
	_, err := checking(t, server.URL, nil, requireQ)
	wantRefusal(t, err, "MODEL_UNREACHABLE", "302")
	if target.asked.Load() != 0 {
		t.Error("the redirect was followed")
	}
}

func TestDiscovery(t *testing.T) {
	server, second, bystander := serving(t, "q"), serving(t, "q"), serving(t, "q")
	metrics := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "uptime 1") })
	// Connecting to this address would reach the bystander, which shows that it is never tried.
	everywhere := Listener{7, netip.AddrPortFrom(netip.IPv4Unspecified(), bystander.of(7).Address.Port())}

	record, err := checking(t, server.URL, table(metrics.of(7), everywhere, server.of(7)), requireQ, useMatcher)
	wantText(t, record, err, "process 7")

	record, err = checking(t, server.URL, table(server.of(7), server.of(8)), requireQ, useMatcher)
	wantText(t, record, err, "process 7")

	record, err = checking(t, server.URL, table(), requireQ, useMatcher)
	wantText(t, record, err, "no process that matches")

	_, err = checking(t, server.URL, table(server.of(7), second.of(8)), requireQ, useMatcher)
	wantRefusal(t, err, "ENDPOINT_AMBIGUOUS", server.URL, second.URL, "LONGRUN_MODEL_BASE")

	_, err = checking(t, bystander.URL, table(server.of(7)), requireQ, useMatcher)
	wantRefusal(t, err, "ENDPOINT_NOT_CONFIGURED", "baseURL to "+server.URL+"/v1")

	_, err = checking(t, bystander.URL, table(serving(t, "other").of(7)), requireQ, useMatcher)
	wantRefusal(t, err, "SERVED_MODEL_MISMATCH", "other")

	if bystander.asked.Load() != 0 {
		t.Error("a listener that was not a loopback match was contacted")
	}
}

func TestLocalhostReachesALoopbackListener(t *testing.T) {
	listener := Listener{Address: netip.MustParseAddrPort("127.0.0.1:80")}
	for url, want := range map[string]bool{
		"http://localhost/v1": true, "http://127.0.0.1:80": true, "http://127.0.0.1:81": false, "http://models.invalid:80": false,
	} {
		if base, _ := parseBase(url); listener.reachedBy(base) != want {
			t.Errorf("%s: want %v", url, want)
		}
	}
}

func TestBadSettingsNameThemselves(t *testing.T) {
	for _, setting := range []string{"LONGRUN_MODEL_BASE=models:8080", "LONGRUN_RUNTIME_MATCHER=("} {
		_, err := ReadSettings([]string{setting})
		wantRefusal(t, err, "BAD_SETTING", strings.Split(setting, "=")[0])
	}
}

func TestSelectionIsReadInBothDialects(t *testing.T) {
	const v1 = `{"model":"local/org/m","provider":{"local":{"options":{"baseURL":"http://a.invalid/v1"}},"far":{"api":"https://b.invalid/api"}}}`
	const v2 = `[{"type":"document","info":{"model":{"providerID":"far","model":"x"},"providers":{"local":{"settings":{"baseURL":"http://old.invalid"}}}}},
		{"type":"directory"},
		{"type":"document","info":{"model":{"providerID":"local","model":"m"},
			"providers":{"local":{"settings":{"baseURL":"http://a.invalid/v1"},"models":{"own":{"settings":{"baseURL":"http://c.invalid"}}}}}}}]`
	for _, c := range []struct{ config, flag, want string }{
		{v1, "", "local/org/m http://a.invalid/v1"},
		{v1, "far/x", "far/x https://b.invalid/api"},
		{v2, "", "local/m http://a.invalid/v1"},
		{v2, "local/own#high", "local/own#high http://c.invalid/v1"},
		{v2, "far/x", "far/x <nil>"},
		{"{}", "", " <nil>"},
	} {
		selected, err := parseSelection([]byte(c.config), c.flag)
		if got := fmt.Sprintf("%s %v", selected.model, selected.base); err != nil || got != c.want {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}
