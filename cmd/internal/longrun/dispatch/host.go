package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"c4o/cmd/internal/longrun/refusal"
	"c4o/hooks/process"
)

// queryTimeout covers OpenCode 1's first start, which waits for npm.
const queryTimeout = 3 * time.Minute

// host is OpenCode's command line, in one project.
type host struct {
	binary  string
	project string
	environ []string
	// flags keep OpenCode 2 off its background service, which has another environment and would outlive the turn.
	flags []string
}

func findHost(ctx context.Context, settings Settings, project string, environ []string) (*host, error) {
	name := cmp.Or(settings.HostBinary, "opencode")
	if name != filepath.Base(name) {
		name, _ = filepath.Abs(name) // the host runs in another folder; LookPath reports what is wrong
	}
	binary, err := process.LookPath(name, environ)
	if err != nil {
		return nil, refusal.New("HOST_NOT_FOUND", "OpenCode was not found: %v", err).
			Do("Put `opencode` on PATH, or set LONGRUN_OPENCODE_BIN to its program.")
	}
	h := &host{binary: binary, project: project, environ: append(slices.Clone(environ), "PWD="+project)}
	version, err := h.query(ctx, "--version")
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimLeft(version, "opencode v"), []byte("1.")) {
		h.flags = []string{"--standalone"}
	}
	return h, nil
}

func (h *host) command(args ...string) process.Command {
	return process.Command{Path: h.binary, Args: args, Dir: h.project, Env: h.environ}
}

func (h *host) query(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	command := h.command(args...)
	command.MaxOutput = 64 << 20 // OpenCode 1's config holds every plugin agent's prompt
	result, err := process.Run(ctx, command)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("exit code %d: %s", result.ExitCode, lastLine(result.Stderr))
	}
	if err != nil {
		return nil, h.failure(args, err)
	}
	return result.Stdout, nil
}

func (h *host) failure(args []string, err error) error {
	return refusal.New("HOST_FAILED", "`%s %s` failed: %v", h.binary, strings.Join(args, " "), err).
		Do("Run that command in the project, and fix what it reports.")
}

// selected asks the host for its own reading of its config. A non-empty model beats the config's.
func (h *host) selected(ctx context.Context, model string) (selection, error) {
	args := append([]string{"debug", "config"}, h.flags...)
	out, err := h.query(ctx, args...)
	if err != nil {
		return selection{}, err
	}
	selected, err := parseSelection(out, model)
	if err != nil {
		return selection{}, h.failure(args, fmt.Errorf("its output is not a config: %w", err))
	}
	return selected, nil
}

// turnEnd is how the host left a turn.
type turnEnd struct {
	session  string
	timedOut bool
	failure  string // the host's own error, if any
	said     string // the model's last words
}

// turn sends one prompt, with no input attached, and returns when the host exits or ctx ends.
func (h *host) turn(ctx context.Context, title, session, model, prompt string) (turnEnd, error) {
	args := append([]string{"run", "--format", "json"}, h.flags...)
	if session == "" {
		args = append(args, "--title="+title)
	} else {
		args = append(args, "--session="+session)
	}
	// A continued session, or an agent, could otherwise bring another model than the one that was checked.
	if model != "" {
		args = append(args, "--model="+model)
	}
	command := h.command(append(args, prompt)...)
	command.KeepTail = true
	result, err := process.Run(ctx, command)
	if err != nil && ctx.Err() == nil {
		return turnEnd{}, h.failure(args, err)
	}
	end := readEvents(result.Stdout)
	end.session = cmp.Or(session, end.session)
	end.timedOut = errors.Is(err, context.DeadlineExceeded)
	if err == nil && result.ExitCode != 0 {
		end.failure = cmp.Or(end.failure, lastLine(result.Stderr), fmt.Sprintf("exit code %d", result.ExitCode))
	}
	return end, nil
}

func readEvents(output []byte) (end turnEnd) {
	for line := range bytes.Lines(output) {
		var event struct {
			Type, SessionID string
			Part            struct{ Text string }
			Error           struct {
				Message string
				Data    struct{ Message string }
			}
		}
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		end.session = cmp.Or(end.session, event.SessionID)
		switch event.Type {
		case "text":
			end.said = event.Part.Text
		case "error":
			end.failure = cmp.Or(event.Error.Message, event.Error.Data.Message)
		}
	}
	return end
}

func lastLine(output []byte) string {
	output = bytes.TrimSpace(output)
	return string(output[bytes.LastIndexByte(output, '\n')+1:])
}
