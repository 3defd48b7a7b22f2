package hooks

import (
	"context"
	"os"
	"strings"
	"testing"

	"c4o/hooks/process/processtest"
	"c4o/spec"
	"c4o/vars"
)

const forksAndHangs = "sleep 600 & echo $! > pid; wait"

func TestTimeoutLetsTheActionGoOnAndSaysSo(t *testing.T) {
	r := newRig(t)
	stuck := make(chan struct{})
	defer close(stuck)
	r.config.Services.Ask = func(context.Context, Question) (string, error) { <-stuck; return "", nil }
	for label, hook := range map[string]spec.Hook{"sleep": {Command: "sleep 600; exit 2"}, "prompt": {Type: "prompt"}} {
		hook.Event, hook.Timeout = "PreToolUse", 0.05
		r.restart(hook)
		d := r.fire("PreToolUse")
		if wantOne(t, d.Notices, "p: PreToolUse:Bash hook ("+label+") failed: it timed out after 50ms"); d.Block {
			t.Error(d)
		}
	}
}

func TestSessionEndIsCutShortWhateverItsTimeout(t *testing.T) {
	r := newRig(t, spec.Hook{Event: "SessionEnd", Command: "sleep 600", Timeout: 1e30})
	wantOne(t, r.fire("SessionEnd").Notices, "timed out after 1.5s")
}

func TestBrokenHookCostsOnlyItself(t *testing.T) {
	for why, broken := range map[string]spec.Hook{
		"flooded":           {Command: "yes"},
		"exit 127":          {Command: "no-such-program"},
		"not found":         {Command: "no-such-program", ExecForm: true},
		"exit 126":          {Command: "./plain.txt"},
		"permission denied": {Command: "./plain.txt", ExecForm: true},
		"exit 137":          {Command: "kill -9 $$"},
	} {
		broken.Event = "PreToolUse"
		r := newRig(t, broken, on("PreToolUse", "exit 2"))
		if err := os.WriteFile(r.inProject("plain.txt"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		in := sample("PreToolUse")
		in.ToolInput["unread"] = strings.Repeat("x", 1<<20)
		d := r.Run(t.Context(), in)
		if wantOne(t, d.Notices, "p: PreToolUse:Bash hook", why); d.Permission != Deny {
			t.Errorf("%s: the other hook's refusal was lost", why)
		}
	}
}

func TestGuardHoldsAfterLongOutput(t *testing.T) {
	d := newRig(t, on("PreToolUse", "head -c 20000000 /dev/zero; yes | head -c 20000000 >&2; exit 2")).fire("PreToolUse")
	if d.Permission != Deny || len(d.Reason) > maxReason {
		t.Error(d.Permission, d.Notices, len(d.Reason))
	}
}

func TestWindowsLineEndingsAreNamed(t *testing.T) {
	for _, execForm := range []bool{false, true} {
		r := newRig(t, spec.Hook{Event: "Stop", Command: "${CLAUDE_PLUGIN_ROOT}/a.sh", ExecForm: execForm})
		r.write(r.scope.PluginRoot+"/a.sh", "#!/bin/sh\r\nexit 0\r\n")
		wantOne(t, r.fire("Stop").Notices, "Windows line endings")
	}
}

func TestS6_InterruptedGuardRefusesAndLeavesNothing(t *testing.T) {
	for _, how := range []string{"cancel", "end", "close"} {
		r := newRig(t, on("PreToolUse", forksAndHangs))
		ctx, cancel := context.WithCancel(t.Context())
		decided := make(chan Decision)
		go func() { decided <- r.Run(ctx, sample("PreToolUse")) }()
		pid := processtest.ReadPid(t, r.inProject("pid"))
		map[string]func(){"cancel": cancel, "end": func() { r.EndSession("s1") }, "close": r.Close}[how]()
		if d := <-decided; d.Permission != Deny {
			t.Errorf("%s: %+v", how, d)
		}
		processtest.WaitGone(t, pid)
		cancel()
	}
}

func TestS6_NothingRunsOrIsDeliveredAfterClose(t *testing.T) {
	r := newRig(t, spec.Hook{Event: "Stop", AsyncRewake: true, Command: "trap 'echo late >&2; exit 2' TERM; " + forksAndHangs}, on("PreToolUse", "echo x > ran"))
	r.fire("Stop")
	pid := processtest.ReadPid(t, r.inProject("pid"))
	r.Close()
	processtest.WaitGone(t, pid)
	if d := r.fire("PreToolUse"); len(r.late) > 0 || d.Permission != Deny || r.read("ran") != "" {
		t.Errorf("%d deliveries; %+v", len(r.late), d)
	}
}

func TestS6_BackgroundChildLivesUntilClose(t *testing.T) {
	r := newRig(t, on("SessionStart", "(until [ -e go ]; do sleep 0.01; done; echo still here; echo x > wrote; sleep 600) & echo $! > pid; echo ready"))
	wantOne(t, r.fire("SessionStart").Context, "hook success: ready")
	r.write(r.inProject("go"), "")
	processtest.WaitFor(t, "the child to write to its old stdout and live", func() bool { return r.read("wrote") != "" })
	r.Close()
	processtest.WaitGone(t, processtest.ReadPid(t, r.inProject("pid")))
}

func TestNoticeAndLogHoldNoSecret(t *testing.T) {
	r := newRig(t)
	r.scope.Options = vars.Options{"key": {Value: "hunter2", Set: true, Sensitive: true}}
	r.restart(on("PreToolUse", "KEY=literal echo ${user_config.key} literal >&2; exit 1"))
	wantOne(t, r.fire("PreToolUse").Notices, "exit 1: [sensitive option 'key']")
	r.restart(on("Stop", `sh -c "${CLAUDE_PLUGIN_ROOT}/a.sh --token=literal"`))
	wantOne(t, r.fire("Stop").Notices, "hook (a.sh) failed")
	logged, err := os.ReadFile(r.config.LogPath)
	for _, secret := range []string{"hunter2", "literal", "ls && pwd"} {
		if err != nil || strings.Contains(string(logged), secret) {
			t.Errorf("%v; log: %s", err, logged)
		}
	}
}
