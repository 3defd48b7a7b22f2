// Package executor runs one declared command and says what came of it.
package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/report"
	"c4o/cmd/internal/longrun/stamp"
	"c4o/hooks/process"
)

// How a check ended.
const (
	ByExit      = "exit"
	BySignal    = "signal"
	ByTimeout   = "timeout"
	ByInterrupt = "interrupt"
	NeverRan    = "none"
)

// pipePatience bounds the wait for output once the check's processes are dead.
const pipePatience = 2 * time.Second

// Job is one run of a check.
type Job struct {
	Launch  core.Launched
	Check   contract.Check
	Dir     string
	Env     []string
	Started func(pid int)
}

// Run runs the check with no shell and no input. The receipt lacks what depends on the source and the log's hash.
// A context that ends with context.DeadlineExceeded as its cause is a timeout; any other is an interruption.
func Run(ctx context.Context, job Job) (receipt core.Receipt, log []byte) {
	receipt = core.Receipt{Launched: job.Launch, Platform: runtime.GOOS + "/" + runtime.GOARCH, ExitCode: -1, Termination: NeverRan}
	run := &running{Job: job, receipt: &receipt, began: time.Now()}
	ctx, cancel := context.WithDeadline(ctx, run.began.Add(time.Duration(job.Launch.TimeoutMs)*time.Millisecond))
	defer cancel()
	if err := run.execute(ctx); err != nil {
		fmt.Fprintf(&run.output, "longrun: cannot start %s: %v\n", job.Check.Command[0], err)
	}
	run.judge()

	secrets := secretsIn(job.Env)
	log = run.output.scrubbed(secrets)
	receipt.Tail = tail(log)
	if receipt.Tests != nil {
		for i, name := range receipt.Tests.Failing {
			receipt.Tests.Failing[i] = readable(string(scrub([]byte(name), secrets)))
		}
	}
	return receipt, log
}

type running struct {
	Job
	receipt   *core.Receipt
	began     time.Time
	output    capture
	reportErr error
}

func (r *running) execute(ctx context.Context) error {
	family := process.NewFamily()
	defer family.Close()
	env := append(slices.Clip(r.Env), "PWD="+r.Dir)
	streamed := r.Check.Report != nil && r.Check.Report.Path == ""
	reportBefore := r.reportStamp()
	child, err := process.Start(process.Command{Path: r.Check.Command[0], Args: r.Check.Command[1:], Dir: r.Dir, Env: env, MergeOutput: !streamed, Family: family})
	if err != nil {
		return err
	}
	child.Stdin.Close()
	r.Started(child.PID())
	r.receipt.Executable = resolve(r.Check.Command[0], r.Dir, env)

	var readers sync.WaitGroup
	readers.Go(func() { _, _ = io.Copy(&r.output, child.Stderr) })
	readers.Go(func() {
		if streamed {
			r.receipt.Tests, r.reportErr = report.Read(r.Check.Report.Format, child.Stdout, &r.output)
		}
		_, _ = io.Copy(&r.output, child.Stdout)
	})
	r.await(ctx, child)
	r.receipt.DurationMs = time.Since(r.began).Milliseconds() // cleaning up is longrun's time, not the check's
	child.Release()
	family.Close() // what the check left running dies too, and lets go of the pipes

	closePipes := func() { child.Stdout.Close(); child.Stderr.Close() }
	limit := time.AfterFunc(pipePatience, closePipes)
	readers.Wait()
	limit.Stop()
	closePipes()
	if r.Check.Report != nil && !streamed {
		r.receipt.Tests, r.reportErr = r.readReportFile(reportBefore)
	}
	return nil
}

func (r *running) await(ctx context.Context, child *process.Child) {
	stopped := make(chan struct{})
	keepRunning := context.AfterFunc(ctx, func() { child.Stop(); close(stopped) })
	code := child.Wait()
	if !keepRunning() {
		<-stopped
		if r.receipt.Termination = ByInterrupt; errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			r.receipt.Termination = ByTimeout
		}
		return
	}
	if r.receipt.ExitCode, r.receipt.Termination = code, ByExit; child.Signaled() {
		r.receipt.Termination = BySignal
	}
}

func resolve(program, dir string, env []string) string {
	path, _ := process.LookPath(program, env)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (r *running) reportStamp() (found stamp.Stamp) {
	if r.Check.Report != nil && r.Check.Report.Path != "" {
		found, _ = stamp.Of(filepath.Join(r.Dir, r.Check.Report.Path))
	}
	return found
}

// readReportFile refuses a report that an earlier run left behind.
func (r *running) readReportFile(before stamp.Stamp) (*core.Tests, error) {
	if after := r.reportStamp(); after == before || !after.Mode.IsRegular() {
		return nil, fmt.Errorf("the check did not write %s", r.Check.Report.Path)
	}
	file, err := os.Open(filepath.Join(r.Dir, r.Check.Report.Path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return report.Read(r.Check.Report.Format, file, io.Discard)
}

func (r *running) judge() {
	receipt, tests := r.receipt, r.receipt.Tests
	switch {
	case receipt.Termination == NeverRan:
		receipt.Status, receipt.Reason = core.Invalid, core.LaunchFailed
	case receipt.Termination == ByTimeout:
		receipt.Status = core.Timeout
	case receipt.Termination == ByInterrupt:
		receipt.Status, receipt.Reason = core.Interrupted, core.Stopped
	case receipt.ExitCode != 0:
		receipt.Status = core.Fail
	case tests != nil && tests.Failed > 0:
		receipt.Status, receipt.Reason = core.Fail, core.ReportedFailures
	case r.reportErr != nil:
		receipt.Status, receipt.Reason = core.Invalid, core.ReportUnreadable
		fmt.Fprintf(&r.output, "\nlongrun: cannot use the %s report: %v\n", r.Check.Report.Format, r.reportErr)
	case tests != nil && tests.Total-tests.Skipped < r.Check.MinTests:
		receipt.Status, receipt.Reason = core.Invalid, core.TooFewTests
		fmt.Fprintf(&r.output, "\nlongrun: %d tests ran, and the contract needs %d\n", tests.Total-tests.Skipped, r.Check.MinTests)
	default:
		receipt.Status = core.Pass
	}
}
