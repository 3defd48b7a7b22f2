//go:build unix

package executor

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
)

func TestResults(t *testing.T) {
	onStdout, inFile := &contract.Report{Format: contract.TAP}, &contract.Report{Format: contract.TAP, Path: "old.tap"}
	for _, c := range []struct {
		command []string
		report  *contract.Report
		want    string
	}{
		{[]string{"test", "$UNSET", "!=", ""}, nil, "PASS "},
		{[]string{"no-such-program"}, nil, "INVALID LAUNCH_FAILED"},
		{[]string{"echo", "not ok 1"}, onStdout, "FAIL REPORTED_FAILURES"},
		{[]string{"echo", "ok 1 # SKIP"}, onStdout, "INVALID TOO_FEW_TESTS"},
		{[]string{"true"}, inFile, "INVALID REPORT_UNREADABLE"},
		{[]string{"sh", "-c", "echo ok 1 again > old.tap"}, inFile, "PASS "},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "old.tap"), []byte("ok 1\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		receipt, log := Run(t.Context(), Job{Launch: core.Launched{TimeoutMs: 60_000}, Dir: dir, Env: os.Environ(), Started: func(int) {},
			Check: contract.Check{Command: c.command, Report: c.report, MinTests: 1}})
		if got := string(receipt.Status) + " " + receipt.Reason; got != c.want {
			t.Errorf("%q: got %s, want %s\n%s", c.command, got, c.want, log)
		}
	}
}

func TestALogIsCappedAndItsCutHidesASecret(t *testing.T) {
	const secret = "s3cr3t-s3cr3t"
	var output capture
	_, _ = output.Write(bytes.Repeat([]byte(secret+"."), 300_000))
	_, _ = output.Write([]byte("the end"))
	log := output.scrubbed(secretsIn([]string{"DATABASE_URL=postgres://me:" + secret + "@localhost/db", "GREETING=the end"}))
	if len(log) > headBytes+endBytes+100 || bytes.ContainsAny(bytes.ReplaceAll(log, []byte("bytes"), nil), "s") || !strings.HasSuffix(tail(log), "the end") {
		t.Errorf("%d bytes, ending in %q", len(log), tail(log))
	}
}

func TestSignature(t *testing.T) {
	sign := func(tail string, failing ...string) string {
		return Signature(&core.Receipt{Status: core.Fail, ExitCode: 1, Tail: tail, Tests: &core.Tests{Failing: failing}}, "/scratch")
	}
	if sign("10:00:01 nil at 0xc000 in /scratch/a1/f (0.12s)") != sign("11:30:59 nil at 0xd123 in /scratch/b2/f (3.40s)") || sign("one", "A") != sign("two", "A") {
		t.Error("noise made one failure look like two")
	}
	if sign("got 4") == sign("got 6") || sign("", "A") == sign("", "B") {
		t.Error("two failures look like one")
	}
}

func TestOnlyTheSameProcessIsKilled(t *testing.T) {
	for _, c := range []struct {
		change func(*Identity)
		want   syscall.Signal
	}{
		{func(i *Identity) { i.Started += "0" }, syscall.SIGTERM},
		{func(i *Identity) { i.Boot += "0" }, syscall.SIGTERM},
		{func(*Identity) {}, syscall.SIGKILL},
	} {
		child := exec.Command("sleep", "60")
		child.SysProcAttr = Detached()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		identity := Identify(child.Process.Pid)
		c.change(&identity)
		identity.KillIfSame()
		_ = child.Process.Signal(syscall.SIGTERM)
		_ = child.Wait()
		if got := child.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != c.want {
			t.Errorf("%+v ended by %v, want %v", identity, got, c.want)
		}
	}
}
