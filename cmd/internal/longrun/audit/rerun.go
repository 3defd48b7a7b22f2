package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"c4o/cmd/internal/terminal"
	"c4o/hooks/process"
)

const (
	maxOutput = 256 << 20 // a report on standard output must arrive whole
	tailBytes = 2000
)

// Rerun is the result of running a check again. It is never written to the run's record.
type Rerun struct {
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	Tail   string `json:"tail,omitempty"` // of a check that did not pass
}

func (h *history) rerun(ctx context.Context, options Options, before manifest) error {
	for i := range h.report.Checks {
		check := &h.report.Checks[i]
		if options.Starting != nil {
			options.Starting(check.ID, check.Command)
		}
		result := execute(ctx, options.Checkout, check.ID, h.contract.CheckCatalogue[check.ID])
		if err := ctx.Err(); err != nil {
			return err
		}
		after, err := h.scan(ctx, options.Checkout)
		if err != nil {
			return err
		}
		if changed := before.differences(after); len(changed) > 0 {
			result.Status, result.Reason = statusInvalid, "it changed the source: "+list(changed)
		}
		if check.Rerun, before = &result, after; result.Status != statusPass {
			h.report.find(RerunFailed, 0, "%s does not pass here: %s", check.ID, result.Reason)
		}
	}
	return nil
}

func execute(ctx context.Context, root, id string, declared declaredCheck) Rerun {
	if len(declared.Command) == 0 {
		return Rerun{Status: statusInvalid, Reason: "it has no command"}
	}
	ctx, cancel := context.WithTimeout(ctx, milliseconds(declared.TimeoutMs))
	defer cancel()
	command := process.Command{
		Path: declared.Command[0], Args: declared.Command[1:], Dir: root,
		Env:       append(os.Environ(), "LONGRUN_CHECK="+id, "PWD="+root),
		MaxOutput: maxOutput, KeepTail: true,
	}
	if command.Path != filepath.Base(command.Path) && !filepath.IsAbs(command.Path) {
		command.Path = filepath.Join(root, command.Path)
	}
	leftOver := declared.statReport(root)
	ran, err := process.Run(ctx, command)
	result := Rerun{Status: statusFail}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		result = Rerun{Status: statusTimeout, Reason: fmt.Sprintf("it ran for more than %s", milliseconds(declared.TimeoutMs))}
	case err != nil:
		result = Rerun{Status: statusInvalid, Reason: fmt.Sprintf("it could not start: %v", err)}
	case ran.ExitCode != 0:
		result.Reason = fmt.Sprintf("it exited with %d", ran.ExitCode)
	case declared.Report != nil:
		result.Reason = declared.countTests(root, ran.Stdout, leftOver).fault(declared.MinTests)
	}
	if result.Reason == "" {
		return Rerun{Status: statusPass}
	}
	result.Tail = strings.TrimSpace(tail(ran.Stdout) + "\n" + tail(ran.Stderr))
	return result
}

func (d declaredCheck) statReport(root string) fs.FileInfo {
	if d.Report == nil || !filepath.IsLocal(d.Report.Path) {
		return nil
	}
	info, _ := os.Stat(filepath.Join(root, d.Report.Path)) // nil says that there is none
	return info
}

// countTests returns nil unless this run wrote a report that can be read.
func (d declaredCheck) countTests(root string, text []byte, leftOver fs.FileInfo) *testCounts {
	if d.Report.Path != "" {
		written := d.statReport(root)
		if written == nil || !written.Mode().IsRegular() || (leftOver != nil && leftOver.ModTime().Equal(written.ModTime())) {
			return nil
		}
		var err error
		if text, err = os.ReadFile(filepath.Join(root, d.Report.Path)); err != nil {
			return nil
		}
	}
	return countTests(d.Report.Format, text)
}

func tail(output []byte) string {
	output = bytes.TrimSpace(output[max(0, len(output)-tailBytes):])
	return terminal.Plain(strings.ReplaceAll(string(output), "\r\n", "\n"))
}
