package hooks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"c4o/spec"
)

// publicPlugin runs a copy of a plugin from the checkouts in C4O_MARKETPLACES, with a throw-away home.
func publicPlugin(t *testing.T, folder string) *rig {
	checkouts := os.Getenv("C4O_MARKETPLACES")
	if checkouts == "" {
		t.Skip("C4O_MARKETPLACES is not set")
	}
	r := newRig(t)
	if err := os.CopyFS(r.scope.PluginRoot, os.DirFS(filepath.Join(checkouts, folder))); err != nil {
		t.Fatal(err)
	}
	r.config.Environ = append(r.config.Environ, "PIP_NO_INDEX=1") // security-guidance installs a package
	r.restart(spec.LoadPlugin(os.DirFS(r.scope.PluginRoot), nil, filepath.Base(folder)).Hooks...)
	return r
}

const official = "claude-plugins-official/plugins/"

func TestPublicHookifyBlocksByItsRule(t *testing.T) {
	r := publicPlugin(t, official+"hookify")
	r.write(r.inProject(".claude/hookify.pwd.local.md"), "---\nname: no-pwd\nenabled: true\nevent: bash\npattern: pwd\naction: block\n---\nNot here.\n")
	d := r.fire("PreToolUse")
	if wantOne(t, d.Notices, "Not here."); d.Permission != Deny {
		t.Error(d)
	}
	if d := r.Run(t.Context(), Input{Event: "PreToolUse", ToolName: "Bash", ToolInput: map[string]any{"command": "ls"}}); d.Block || d.Notices != nil {
		t.Error(d)
	}
}

func TestPublicRalphLoopStopsOnItsPromise(t *testing.T) {
	r := publicPlugin(t, official+"ralph-loop")
	r.write(r.inProject(".claude/ralph-loop.local.md"), "---\niteration: 1\nsession_id: s1\nmax_iterations: 0\ncompletion_promise: \"DONE\"\n---\nKeep going\n")
	transcript := OpenTranscript(r.TranscriptPath("s1"), "s1", r.scope.ProjectDir)
	for _, turn := range [][2]string{{"working", "Stop hook feedback:\nKeep going"}, {"<promise>DONE</promise>", ""}} {
		if err := transcript.Assistant(turn[0]); err != nil {
			t.Fatal(err)
		}
		if d := r.Run(t.Context(), Input{SessionID: "other", Event: "Stop"}); d.Block {
			t.Error("the loop trapped another session")
		}
		if d := r.fire("Stop"); d.Reason != turn[1] {
			t.Errorf("after %q: %+v", turn[0], d)
		}
	}
}

func TestPublicSecurityGuidanceWarnsOnAnEdit(t *testing.T) {
	r := publicPlugin(t, official+"security-guidance")
	if d := r.fire("SessionStart"); d.Notices != nil || d.Context != nil {
		t.Errorf("its set-up runs in the background: %+v", d)
	}
	const code = "import os\nos.system(name)\n"
	r.write(r.inProject("a.py"), code)
	d := r.Run(t.Context(), Input{SessionID: "s1", Event: "PostToolUse", ToolName: "Write", ToolInput: map[string]any{"file_path": r.inProject("a.py"), "content": code}})
	wantOne(t, d.Context, "PostToolUse:Write hook additional context: ", "os.system()")
}

func TestPublicStartTexts(t *testing.T) {
	for folder, want := range map[string]string{"superpowers": "You have superpowers.", official + "explanatory-output-style": "'explanatory' output style"} {
		r := publicPlugin(t, folder)
		for _, source := range []string{"startup", "compact"} {
			d := r.Run(t.Context(), Input{Event: "SessionStart", Fields: map[string]any{"source": source}})
			if wantOne(t, d.Context, want); strings.Contains(strings.Join(d.Context, ""), "persisted-output") {
				t.Errorf("%s was cut", folder)
			}
		}
	}
}
