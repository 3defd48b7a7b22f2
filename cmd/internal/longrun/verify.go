package longrun

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/executor"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/runs"
)

// Verification asks for a declared check to be run.
type Verification struct {
	Actor   core.Actor     `json:"actor"`
	CheckID string         `json:"checkId"` // or core.AllChecks
	Class   contract.Class `json:"class,omitempty"`
	// A negative control has one of these: a copy that holds a defect, or a patch that plants one.
	Fixture string `json:"fixture,omitempty"`
	Patch   string `json:"patch,omitempty"`
}

func (v Verification) isControl() bool { return v.Fixture != "" || v.Patch != "" }

func invalid(message string) error {
	return refusal.New("INVALID_ARGUMENTS", "%s", message).Either("Correct that and verify again.")
}

// InMode checks that the mode asked for, if any, fits the request.
func (v Verification) InMode(mode string) error {
	switch core.Mode(mode) {
	case "":
	case core.Normal:
		if v.isControl() {
			return invalid("a fixture or a patch needs mode negative")
		}
	case core.Negative:
		if !v.isControl() {
			return invalid("mode negative needs a patch or a fixture")
		}
	default:
		return invalid("the mode is normal or negative")
	}
	return nil
}

func (v Verification) validate() error {
	switch {
	case v.Fixture != "" && v.Patch != "":
		return invalid("a control takes a fixture or a patch, not both")
	case v.CheckID == core.AllChecks && (v.isControl() || v.Class != ""):
		return invalid("a control or an evidence class needs one check, not *")
	}
	return nil
}

// Verify runs a check in a worker process, or waits for the attempt of it that is in flight. The
// worker outlives this process, and ctx. There may be receipts beside a refusal.
func (c *Controller) Verify(ctx context.Context, request Verification) ([]core.Receipt, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	state, err := c.Glance()
	if err != nil {
		return nil, err
	}
	if running := state.Attempt; running != nil && state.Lifecycle() == core.Verifying && state.Allows(request.Actor) == nil &&
		(request.CheckID == running.CheckID || request.CheckID == core.AllChecks) && (!request.isControl() || running.Mode != core.Normal) {
		return c.attach(ctx, running.Attempt)
	}
	if err := state.Admissible(request.Actor, request.CheckID); err != nil {
		return nil, err
	}
	if request.Fixture != "" && !filepath.IsAbs(request.Fixture) {
		request.Fixture = filepath.Join(c.Project.Root, request.Fixture)
	}
	output, err := spawnWorker(job{Home: c.Home, Root: c.Project.Root, RunID: c.Run.ID, Request: request}, nil)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { output.Close() })()
	defer output.Close()
	var result outcome
	if json.NewDecoder(output).Decode(&result) != nil {
		return c.afterSilence(ctx, state.Usage.Attempts+1)
	}
	if result.Refusal != nil {
		return result.Receipts, result.Refusal
	}
	return result.Receipts, nil
}

// attach waits for the worker, and returns the receipts from one attempt on.
func (c *Controller) attach(ctx context.Context, attempt int) (receipts []core.Receipt, err error) {
	if err := errors.Join(ctx.Err(), c.awaitWorker(ctx)); err != nil {
		return nil, err
	}
	if _, err := c.Glance(); err != nil {
		return nil, err
	}
	lines, err := c.Run.Receipts("")
	for _, line := range lines {
		receipt, _, err := line.Decode()
		if err != nil || receipt.Attempt < attempt {
			return receipts, err
		}
		receipts = slices.Insert(receipts, 0, receipt)
	}
	return receipts, err
}

// afterSilence finds out from the journal what a worker did before it died.
func (c *Controller) afterSilence(ctx context.Context, attempt int) ([]core.Receipt, error) {
	receipts, err := c.attach(ctx, attempt)
	if err == nil && len(receipts) == 0 {
		err = refusal.New(core.WorkerDied, "the worker ended before it launched the check").Either("Verify again.")
	}
	return receipts, err
}

type job struct {
	Home     string       `json:"home"`
	Root     string       `json:"root"`
	RunID    string       `json:"runId"`
	Request  Verification `json:"request"`
	Orphaned bool         `json:"orphaned"`
}

type outcome struct {
	Receipts []core.Receipt   `json:"receipts"`
	Refusal  *refusal.Refusal `json:"refusal,omitempty"`
}

// spawnWorker starts "c4o longrun worker". Its outcome goes to stdout, or if that is nil to the pipe returned.
func spawnWorker(work job, stdout *os.File) (output *os.File, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if stdout == nil {
		if output, stdout, err = os.Pipe(); err != nil {
			return nil, err
		}
		defer stdout.Close()
	}
	input, feed, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	defer feed.Close()
	command := exec.Command(self, "longrun", "worker")
	command.Stdin, command.Stdout, command.SysProcAttr = input, stdout, executor.Detached()
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		// A hook engine kills whatever carries its C4O_PARENT_ mark.
		return slices.Contains(markers, name) || strings.HasPrefix(name, "C4O_PARENT_")
	})
	err = command.Start()
	input.Close()
	if err != nil {
		output.Close()
		return nil, err
	}
	go func() { _ = command.Wait() }()
	// A worker that is dead already shows as one that gave no outcome.
	_, _ = io.Copy(feed, bytes.NewReader(digest.Compact(work)))
	return output, nil
}

// ServeWorker is "c4o longrun worker". It first starts a copy of itself and exits:
// a host that shuts down kills its servers' descendants, and an orphan is not one.
func ServeWorker(ctx context.Context, stdin io.Reader, stdout *os.File) error {
	var work job
	if err := json.NewDecoder(stdin).Decode(&work); err != nil {
		return refusal.New("INVALID_ARGUMENTS", "the worker got no job: %v", err).Do("Use `c4o longrun verify`.")
	}
	if !work.Orphaned {
		work.Orphaned = true
		_, err := spawnWorker(work, stdout)
		return err
	}
	// Whoever asked may be gone when the outcome is written. Ignoring the signal would be inherited by the checks.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var result outcome
	controller, err := Workspace{Home: work.Home, Project: runs.At(work.Home, work.Root)}.Open(work.RunID)
	if err == nil {
		result.Receipts, err = controller.work(ctx, work.Request)
	}
	result.Refusal = refusal.From(err)
	_, _ = stdout.Write(digest.Compact(result))
	return nil
}
