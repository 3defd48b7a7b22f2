package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// newClient follows a redirect only within the same origin: the headers and
// the payload are meant for the server that the hook names (I-5).
func newClient() *http.Client {
	return &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) >= 10 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

func (r *run) post(ctx context.Context) reply {
	hook := r.handler
	env := map[string]string{}
	for _, entry := range r.engine.environ {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(hook.AllowedEnvVars, name) {
			env[name] = value
		}
	}
	expand := func(text string) string { return hook.scope.WithAllowed(text, env, hook.AllowedEnvVars) }
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(expand(hook.URL)), bytes.NewReader(r.payload))
	if err != nil {
		return reply{err: errors.New("its url is not valid")}
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range hook.Headers {
		request.Header.Set(name, headerText(expand(value)))
	}
	response, err := r.engine.client().Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the wrapper quotes the URL, which may hold a secret
	}
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return reply{err: statusError(response.StatusCode)}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxOutput))
	return reply{stdout: string(body), truncated: len(body) == maxOutput, err: err}
}

type statusError int

func (code statusError) Error() string {
	if code/100 == 3 {
		return fmt.Sprintf("HTTP %d, a redirect that is not followed; give the hook the final url", int(code))
	}
	return fmt.Sprintf("HTTP %d %s", int(code), http.StatusText(int(code)))
}

// headerText keeps a value on its one line.
func headerText(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return -1
		}
		return r
	}, value)
}
