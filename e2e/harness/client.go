package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

// dialect is all that differs between the hosts' config files, command lines and HTTP APIs.
type dialect interface {
	config(modelURL string) Object
	permissions([]Rule) string
	logFlags() []string
	runFlags() []string
	eventPath() string
	event(raw Object) event

	list(c client, kind Kind) (map[string]Object, error)
	closeProject(c client) error
	loginURL(c client, server string) (string, error)
	create(c client, options Options) (id string, err error)
	prompt(s *Session, text string) error
	command(s *Session, name, arguments string) error
	compact(s *Session) error
	undo(s *Session) error
	wait(s *Session) error
	interrupt(s *Session) error
	reply(c client, asked event, decision Decision) error
	sessionPath(id string) string
}

// client talks to a server about one project.
type client struct {
	server  *server
	project string
}

// refusal is an error answer of the host's, which a client would show to the user.
type refusal struct{ text string }

func (r refusal) Error() string { return r.text }

var loopback = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (c client) send(ctx context.Context, method, path string, body Object) (*http.Response, error) {
	var content io.Reader
	if body != nil {
		content = strings.NewReader(JSON(body))
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server.url+path, content)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth("opencode", password)
	request.Header.Set("Content-Type", "application/json")
	if c.project != "" {
		request.Header.Set("x-opencode-directory", c.project)
	}
	return loopback.Do(request)
}

// do decodes the answer into result, unless that is nil.
func (c client) do(method, path string, body Object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	response, err := c.send(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= 300:
		return refusal{fmt.Sprintf("%s: %s", response.Status, answer)}
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer, result)
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Kind is a kind of thing that a host lists.
type Kind string

// What a host lists.
const (
	Agents   Kind = "agent"
	Commands Kind = "command"
	Skills   Kind = "skill"
	Servers  Kind = "mcp"
)

// List returns the host's own entries by name. A server's has a string "status".
func (w *World) List(kind Kind) map[string]Object {
	w.t.Helper()
	s := w.server()
	entries, err := s.dialect.list(client{s, w.Project}, kind)
	must(w.t, err)
	return entries
}

// LoginURL starts an MCP server's OAuth login and returns where the user's browser would go.
func (w *World) LoginURL(server string) string {
	w.t.Helper()
	address, err := w.Host.dialect.loginURL(client{w.server(), w.Project}, server)
	must(w.t, err)
	return address
}

// Get decodes the answer of a route that only one host has.
func (w *World) Get(path string) (answer any) {
	w.t.Helper()
	must(w.t, client{w.server(), w.Project}.do("GET", path, nil, &answer))
	return answer
}
