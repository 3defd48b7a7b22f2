package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"c4o/cmd/internal/longrun/refusal"
)

// selection is the model that the host will use.
type selection struct {
	model string   // provider/model; "" if the host is left to choose
	base  *url.URL // nil if the host's config gives its provider no URL
}

// checkModel confirms the required models, and returns what it established, for the journal.
func checkModel(ctx context.Context, settings Settings, selected selection, sockets SocketTable) (string, error) {
	hostModel := cmp.Or(selected.model, "not set")
	if settings.SelectedModel != "" && settings.SelectedModel != selected.model {
		return "", refusal.New("HOST_MODEL_MISMATCH", "OpenCode's model is %s, but %s is required", hostModel, settings.SelectedModel).
			Do("Set \"model\" in OpenCode's config, or add `--model %s`.", settings.SelectedModel)
	}
	record := "OpenCode's model is " + hostModel
	if settings.SelectedModel != "" {
		record += ", as required"
	}
	if settings.ServedModel == "" {
		return record + ". The served model was not checked: LONGRUN_REQUIRED_MODEL is not set.", nil
	}
	base, origin, err := findEndpoint(ctx, settings, selected, sockets)
	if err != nil {
		return "", err
	}
	served, err := servedModels(ctx, base)
	if err != nil {
		return "", refusal.New("MODEL_UNREACHABLE", "%s (%s) did not list its models: %v", base, origin, err).
			Do("Start the model server, or set LONGRUN_MODEL_BASE to a URL that answers without a key or a redirect.")
	}
	if !slices.Equal(served, []string{settings.ServedModel}) {
		return "", wrongModel(base, served, settings.ServedModel)
	}
	return fmt.Sprintf("%s. %s (%s) claims to serve only %s, as required.", record, base, origin, settings.ServedModel), nil
}

func wrongModel(base *url.URL, served []string, required string) error {
	const most = 5
	return refusal.New("SERVED_MODEL_MISMATCH", "%s serves %d model(s) %q, but %q alone is required", base, len(served), served[:min(most, len(served))], required).
		Do("Load that model and no other, or correct LONGRUN_REQUIRED_MODEL.")
}

func findEndpoint(ctx context.Context, settings Settings, selected selection, sockets SocketTable) (base *url.URL, origin string, err error) {
	if base, ok := parseBase(settings.ModelBase); ok {
		return base, "from LONGRUN_MODEL_BASE", nil
	}
	origin = "from OpenCode's config"
	if settings.Matcher != nil {
		found, err := discover(ctx, settings, sockets)
		switch {
		case err != nil:
			return nil, "", err
		case len(found) == 0:
			origin += "; no process that matches LONGRUN_RUNTIME_MATCHER serves models on loopback"
		case slices.ContainsFunc(found, func(l Listener) bool { return l.reachedBy(selected.base) }):
			return selected.base, fmt.Sprintf("process %d", found[0].PID), nil
		default:
			return nil, "", refusal.New("ENDPOINT_NOT_CONFIGURED", "process %d serves the model at %s, which OpenCode is not configured to use", found[0].PID, found[0].base()).
				Do("Set the provider's baseURL to %s in OpenCode's config.", found[0].base())
		}
	}
	if selected.base == nil {
		return nil, "", refusal.New("ENDPOINT_UNKNOWN", "OpenCode's config gives no URL for its model, so there is no server to ask").
			Do("Set \"model\" and the provider's baseURL in OpenCode's config, or set LONGRUN_MODEL_BASE.")
	}
	return selected.base, origin, nil
}

// discover returns the loopback sockets of the one matching server that has the
// required model: two when it listens on both IPv4 and IPv6.
func discover(ctx context.Context, settings Settings, sockets SocketTable) ([]Listener, error) {
	listeners, err := sockets(ctx, settings.Matcher)
	if err != nil {
		return nil, refusal.New("ENDPOINT_UNKNOWN", "the socket table cannot be read: %v", err).Do("Set LONGRUN_MODEL_BASE.")
	}
	var found []Listener
	var mismatch error
	for _, listener := range listeners {
		if !listener.Address.Addr().IsLoopback() {
			continue
		}
		served, err := servedModels(ctx, listener.base())
		switch {
		case err != nil: // a socket of the server's that is for something else
		case slices.Contains(served, settings.ServedModel):
			found = append(found, listener)
		default:
			mismatch = wrongModel(listener.base(), served, settings.ServedModel)
		}
	}
	if len(found) == 0 {
		return nil, mismatch
	}
	return found, oneServer(found)
}

// oneServer allows several sockets only where they are one process's port, or one socket that forked workers share.
func oneServer(found []Listener) error {
	var all []string
	several := false
	for _, l := range found {
		all = append(all, fmt.Sprintf("%s (process %d)", l.base(), l.PID))
		twin := l.PID == found[0].PID && l.Address.Port() == found[0].Address.Port()
		several = several || (!twin && l.Address != found[0].Address)
	}
	if !several {
		return nil
	}
	return refusal.New("ENDPOINT_AMBIGUOUS", "several servers match LONGRUN_RUNTIME_MATCHER: %s", strings.Join(all, ", ")).
		Do("Stop all but one, or set LONGRUN_MODEL_BASE to the one that OpenCode uses.")
}
