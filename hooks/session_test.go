package hooks

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"c4o/spec"
)

func fixture(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSkillHooksLastTheirOwnSession(t *testing.T) {
	r := newRig(t, spec.Hook{Event: "Stop", Once: true, Command: "echo x >> plugin"})
	skill := r.source(
		on("PreToolUse", `echo "${CLAUDE_PLUGIN_DATA-none}" >> skill`),
		spec.Hook{Event: "Stop", Matcher: "*", Once: true, Command: "echo x >> once"},
	)
	for range 2 {
		r.AddSkill("s1", "p:s", skill)
	}
	if r.Wants("s2", "PreToolUse", "Bash") {
		t.Error("another session has the skill's hooks")
	}
	r.fire("Stop")
	r.fire("Stop")
	r.fire("PreToolUse")
	r.restart()
	r.fire("Stop")
	r.fire("PreToolUse")
	if r.read("skill") != "none\nnone\n" || r.read("once") != "x\n" || r.read("plugin") != "x\nx\n" {
		t.Errorf("skill %q, once in a skill %q, once in a plugin %q", r.read("skill"), r.read("once"), r.read("plugin"))
	}
	if r.SetSources(nil); r.Wants("s1", "PreToolUse", "Bash") {
		t.Error("the hooks outlived their plugin")
	}
}

func TestStoredSkills(t *testing.T) {
	r := newRig(t)
	r.write(filepath.Join(r.SessionDir("s1"), "skills.json"), fixture(t, "skills-v1.json"))
	if !r.fire("PreToolUse").Block || r.fire("Stop").Block {
		t.Error("version 1 was misread")
	}
	newer := filepath.Join(r.SessionDir("s2"), "skills.json")
	r.write(newer, `{"version":2,"skills":{}}`)
	r.AddSkill("s2", "p:s", r.source(on("Stop", "true")))
	if data, _ := os.ReadFile(newer); string(data) != `{"version":2,"skills":{}}` {
		t.Errorf("a newer file became %s", data)
	}
}

func TestEnvFileSetsOneSessionsVariablesAndSurvivesARestart(t *testing.T) {
	r := newRig(t,
		on("SessionStart", `printf '%s\n' 'set -eu; echo x | tee -a evaluated' 'export A="two' 'lines" PATH="/first:$PATH"' > "$CLAUDE_ENV_FILE"`),
		on("SessionStart", `echo "B=\"\$A, $CLAUDE_CODE_SESSION_ID\"\$UNSET" > "$CLAUDE_ENV_FILE"`),
		on("Stop", `echo "${A-unseen}" > later`),
	)
	r.fire("SessionStart")
	r.fire("Stop")
	want := map[string]string{"A": "two\nlines", "B": "two\nlines, s1", "PATH": "/first:" + os.Getenv("PATH")}
	for range 3 {
		if got := r.SessionEnv("s1"); !maps.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	}
	if len(r.SessionEnv("s2")) > 0 || r.read("later") != "unseen\n" || r.read("evaluated") != "x\n" {
		t.Errorf("other session %v, later hook %q, evaluations %q", r.SessionEnv("s2"), r.read("later"), r.read("evaluated"))
	}
	if r.restart(); !maps.Equal(r.SessionEnv("s1"), want) {
		t.Error("a restart lost the variables")
	}
}

func TestEnvFileCarriesFunctionsAliasesAndUnsets(t *testing.T) {
	r := newRig(t, on("SessionStart", `cat > "$CLAUDE_ENV_FILE" <<'END'
declare -x DECLARED="a b"
greet() { echo "hello $1"; }
alias hi='greet dear' basename='basename -s .go'
unset PRIVATE
END`))
	r.fire("SessionStart")
	shell := exec.CommandContext(t.Context(), "bash", "-c", `echo "$DECLARED[$PRIVATE]"; greet you; hi; basename a/b.go`)
	shell.Env = slices.Clone(r.config.Environ)
	for name, value := range r.SessionEnv("s1") {
		shell.Env = append(shell.Env, name+"="+value)
	}
	if output, err := shell.CombinedOutput(); string(output) != "a b[]\nhello you\nhello dear\nb\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestSessionIDCannotLeaveTheSessionsFolder(t *testing.T) {
	r := newRig(t)
	for _, id := range []string{"", "..", "../x", "a/b", strings.Repeat("x", 500)} {
		if dir := r.SessionDir(id); filepath.Dir(dir) != r.config.SessionsDir || len(filepath.Base(dir)) > 100 {
			t.Errorf("%q is kept in %s", id, dir)
		}
	}
}

func TestOnlyIdleSessionsArePruned(t *testing.T) {
	r := newRig(t)
	r.Wait()
	old := time.Now().Add(-sessionMaxIdle - time.Hour)
	r.write(r.TranscriptPath("idle"), "")
	r.write(r.TranscriptPath("busy"), "")
	for _, path := range []string{r.TranscriptPath("idle"), r.SessionDir("idle"), r.SessionDir("busy")} {
		if err := os.Chtimes(path, old, old); err != nil {
			t.Fatal(err)
		}
	}
	r.restart()
	r.Wait()
	if left, _ := os.ReadDir(r.config.SessionsDir); len(left) != 1 || left[0].Name() != "busy" {
		t.Errorf("left: %v", left)
	}
}

func TestTranscriptIsCompactChainedAndAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "transcript.jsonl")
	first := OpenTranscript(path, "s1", "/project")
	for _, err := range []error{
		first.User("a <b>"), first.ToolUse("t1", "Bash", map[string]any{"command": "ls"}),
		first.ToolResult("t1", "out", false, map[string]any{"stdout": "out"}), OpenTranscript(path, "s1", "/project").Assistant("done"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	data, _ := os.ReadFile(path)
	lines := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
	previous := ""
	for i, start := range []string{
		`{"type":"user","message":{"role":"user","content":"a <b>"},"sessionId":"s1"`,
		`{"type":"assistant","message":{"role":"assistant","content":[{"type":"tool_use","id":"t1","name":"Bash","input":{"command":"ls"}}]}`,
		`{"type":"user","message":{"role":"user","content":[{"tool_use_id":"t1","type":"tool_result","content":"out","is_error":false}]},"toolUseResult":{"stdout":"out"}`,
		`{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"done"}]}`,
	} {
		var line struct{ UUID, ParentUUID string }
		if err := json.Unmarshal([]byte(lines[i]), &line); err != nil || !strings.HasPrefix(lines[i], start) || line.ParentUUID != previous {
			t.Errorf("line %d: %s (%v)", i, lines[i], err)
		}
		previous = line.UUID
	}
}

func TestLog(t *testing.T) {
	r := newRig(t, on("PreToolUse", "exit 2"))
	r.write(r.config.LogPath, fixture(t, "hooks-v1.log")+"{\"v\":1,\"ti\n")
	r.fire("PreToolUse")
	entries, err := ReadLog(r.config.LogPath)
	if err != nil || len(entries) != 2 || entries[0].Milliseconds != 2.5 || entries[1].Plugin != "p" || entries[1].Decision != "deny" || entries[1].Milliseconds <= 0 {
		t.Fatalf("%+v, %v", entries, err)
	}
	const runs = 10_000
	for i := range runs {
		r.log(LogEntry{Milliseconds: float64(i)})
	}
	if entries, _ = ReadLog(r.config.LogPath); len(entries) > runs/2 || len(entries) < 1000 || entries[len(entries)-1].Milliseconds != runs-1 {
		t.Errorf("%d entries are kept", len(entries))
	}
	r.write(r.config.LogPath, `{"v":2}`)
	if _, err := ReadLog(r.config.LogPath); err == nil {
		t.Error("a newer log was read")
	}
}
