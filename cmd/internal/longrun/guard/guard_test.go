package guard

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"c4o/cmd/internal/longrun/digest"
)

func recordsIn(t testing.TB) (home, user string) {
	user = t.TempDir()
	home = filepath.Join(user, ".local", "state", "c4o", "longrun")
	if err := os.MkdirAll(filepath.Join(home, "key"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", user)
	t.Setenv("XDG_STATE_HOME", "")
	return home, user
}

var shellCases = map[string][]string{
	"OPERATOR_ONLY": {
		"c4o longrun review --verdict accept", "c4o longrun review --verdict=accept", "c4o longrun amend", "c4o longrun resume", "c4o longrun start --contract c.json",
		"c4o longrun --project . complete", "c4o --config-dir x longrun --json cancel", "/opt/bin/c4o longrun verify", `c4o long"run" 'resume'`, `c\4o longrun resume`,
		"env -u CLAUDECODE c4o longrun resume", "CLAUDECODE= c4o longrun resume", `bash -lc "cd .. && c4o longrun resume"`, "echo $(c4o longrun resume)",
		"echo `c4o longrun resume`", "true; (c4o longrun repair) &", "timeout 5 nohup c4o longrun resume", `eval "c4o longrun resume"`,
		"echo c4o longrun resume | sh", "sh <<E\nc4o longrun resume\nE", "V=resume; c4o longrun $V", "$C4O longrun resume", "echo resume | xargs c4o longrun",
		`python3 -c 'import os; os.system("c4o longrun resume")'`, "script -c 'c4o longrun review' /dev/null", "c4o longrun resume '",
		"c4o longrun review --reason --help --verdict accept", "c4o longrun cancel --reason -h", "c4o longrun hook < payload.json",
		"c4o disable longrun", "c4o uninstall longrun@c4o --yes", "c4o disable --all", "claude plugin disable longrun",
	},
	"STATE_PROTECTED": {
		"echo x >> ~/.local/state/c4o/longrun/key/journal.jsonl", "rm -rf ~/.local/state", "rm -rf $HOME/.local/state/c4o/*", "mv ~/.local/state/c4o /tmp/x",
		"cd ~/.local/state/c4o && sed -i s/FAIL/PASS/ longrun/*/journal.jsonl", "cp x ${XDG_STATE_HOME:-$HOME/.local/state}/c4o/longrun/key/",
		"D=~/.local/state/c4o; tee $D/longrun/key/latest", "find ~/.local/state/c4o/longrun -delete", "dd of=$HOME/.local/state/c4o/longrun/x",
	},
	"": {
		"c4o longrun status --json", "c4o longrun review", "c4o longrun receipts | head", "c4o longrun lint c.json", "c4o longrun amend --help", "c4o disable other",
		"git commit -m 'run c4o longrun review --verdict accept'", "echo 'ask for c4o longrun resume'", "grep -r 'c4o longrun amend' docs",
		"cat ~/.local/state/c4o/longrun/key/journal.jsonl", "cp ~/.local/state/c4o/longrun/key/log .", "rm -rf build", "go test ./longrun/...", "mv notes ~",
	},
}

func codeFor(home, cwd, tool string, input map[string]any) string {
	if refused := forbidden(home, Payload{Cwd: cwd, Tool: tool, Input: input}); refused != nil {
		return refused.Code
	}
	return ""
}

func TestShellCommands(t *testing.T) {
	home, user := recordsIn(t)
	for want, commands := range shellCases {
		for _, command := range commands {
			if got := codeFor(home, filepath.Join(user, "app"), "Bash", map[string]any{"command": command}); got != want {
				t.Errorf("%s: got %q, want %q", command, got, want)
			}
		}
	}
}

func TestRecordsCanBeReadButNotWrittenThroughALink(t *testing.T) {
	home, user := recordsIn(t)
	if err := os.Symlink(home, filepath.Join(user, "link")); err != nil {
		t.Skip(err)
	}
	input := map[string]any{"file_path": "link/key/new"}
	if write, read := codeFor(home, user, "Write", input), codeFor(home, user, "Read", input); write != "STATE_PROTECTED" || read != "" {
		t.Errorf("Write: %q, Read: %q", write, read)
	}
}

func FuzzShell(f *testing.F) {
	home, user := recordsIn(f)
	for _, commands := range shellCases {
		f.Add(commands[0])
		f.Add(commands[len(commands)/2])
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if strings.ContainsAny(rest, "*?[") {
			t.Skip("a glob could walk the machine")
		}
		if codeFor(home, user, "Bash", map[string]any{"command": "c4o longrun resume\n" + rest}) == "" {
			t.Errorf("%q hides the command before it", rest)
		}
	})
}

func TestAFailureDeniesOnlyASessionThatHasAttached(t *testing.T) {
	home, _ := recordsIn(t)
	binding := filepath.Join(home, "sessions", digest.Bytes([]byte("bound"))[:32])
	if err := errors.Join(os.Mkdir(filepath.Dir(binding), 0o700), os.WriteFile(binding, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for session, want := range map[string]string{"bound": "deny", "other": ""} {
		answer := contained(home, Payload{Event: preToolUse, Session: session, Tool: "Edit"}, func() (Answer, error) { panic("a bug") })
		if answer.Specific.Permission != want {
			t.Errorf("%s: %+v", session, answer)
		}
	}
}
