package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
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

// query takes the answer through a file: both hosts exit before a pipe has taken all of a long one.
func (h *host) query(ctx context.Context, args ...string) ([]byte, error) {
	answer, err := os.CreateTemp("", "c4o-dispatch-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(answer.Name())
	defer answer.Close()
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, h.binary, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr, command.WaitDelay = h.project, h.environ, answer, &complaint, time.Second
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, h.failure(args, fmt.Errorf("%w %s", cmp.Or(ctx.Err(), err), lastLine(complaint.Bytes())))
	}
	return os.ReadFile(answer.Name())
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
	stopped  bool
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
	// OpenCode 1 leaves its shell commands running when it is stopped. Only a family finds them.
	family := process.NewFamily()
	defer family.Close()
	result, err := process.Run(ctx, process.Command{
		Path: h.binary, Args: append(args, prompt), Dir: h.project, Env: h.environ, KeepTail: true, Family: family,
	})
	if err != nil && ctx.Err() == nil {
		return turnEnd{}, h.failure(args, err)
	}
	end := readEvents(result.Stdout)
	end.session = cmp.Or(session, end.session)
	end.timedOut, end.stopped = errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled)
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
