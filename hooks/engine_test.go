package hooks

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"c4o/spec"
	"c4o/vars"
)

// rig is an engine with one plugin, "p", whose folders have spaces in their names.
type rig struct {
	*Engine
	t      testing.TB
	config Config
	scope  vars.Scope
	late   chan lateResult
}

type lateResult struct {
	Decision
	wake bool
}

func newRig(t testing.TB, hooks ...spec.Hook) *rig {
	dir := t.TempDir()
	r := &rig{t: t, late: make(chan lateResult, 8)}
	r.scope = vars.Scope{PluginRoot: filepath.Join(dir, "my plugin"), PluginData: filepath.Join(dir, "my data"), ProjectDir: filepath.Join(dir, "my project")}
	r.config = Config{
		Project: r.scope.ProjectDir, SessionsDir: filepath.Join(dir, "my sessions"), LogPath: filepath.Join(dir, "state", "hooks.log"),
		Environ:  []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TOKEN=tok\r\nX-Evil: 1", "PRIVATE=private", "CLAUDE_PLUGIN_DATA=/outer"},
		Services: Services{Deliver: func(_ string, late Decision, wake bool) { r.late <- lateResult{late, wake} }},
	}
	r.write(filepath.Join(r.scope.ProjectDir, ".keep"), "")
	r.restart(hooks...)
	return r
}

func (r *rig) restart(hooks ...spec.Hook) {
	if r.Engine != nil {
		r.Close()
	}
	r.Engine = New(r.config)
	r.t.Cleanup(r.Close)
	r.SetSources([]Source{r.source(hooks...)})
}

func (r *rig) source(hooks ...spec.Hook) Source {
	for i := range hooks {
		hooks[i].Type = cmp.Or(hooks[i].Type, "command")
	}
	return Source{Plugin: "p", Scope: r.scope, Hooks: hooks}
}

func (r *rig) write(path, content string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) inProject(name string) string { return filepath.Join(r.scope.ProjectDir, name) }

func (r *rig) read(name string) string {
	data, _ := os.ReadFile(r.inProject(name))
	return string(data)
}

func (r *rig) fire(event string) Decision { return r.Run(r.t.Context(), sample(event)) }

func sample(event string) Input {
	in := Input{SessionID: "s1", Event: event}
	if field := SubjectField(event); field == toolSubject {
		in.ToolName, in.ToolInput = "Bash", map[string]any{"command": "ls && pwd"}
	} else if field != "" {
		in.Fields = map[string]any{field: "startup"}
	}
	return in
}

func on(event, command string) spec.Hook { return spec.Hook{Event: event, Command: command} }

func echo(text string) string { return "printf '%s\\n' '" + text + "'" }

func specific(event, fields string) string {
	return echo(`{"hookSpecificOutput":{"hookEventName":"` + event + `",` + fields + `}}`)
}

func wantOne(t *testing.T, texts []string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if len(texts) != 1 || !strings.Contains(texts[0], part) {
			t.Errorf("want one text with %q, got %q", part, texts)
		}
	}
}

func TestCommandGetsPayloadAndEnvironment(t *testing.T) {
	r := newRig(t, on("PreToolUse", `cat > payload; printf '%s\n' ${CLAUDE_PLUGIN_ROOT} "$CLAUDE_PLUGIN_DATA" "$CLAUDE_PROJECT_DIR" "$CLAUDE_CODE_SESSION_ID $CLAUDECODE ${CLAUDE_ENV_FILE-none}" > env; test -d "$CLAUDE_PLUGIN_DATA"`))
	in := sample("PreToolUse")
	in.Fields = map[string]any{"extra": "<a>", "cwd": "ignored"}
	if d := r.Run(t.Context(), in); len(d.Notices) > 0 {
		t.Fatal(d)
	}
	want := `{"session_id":"s1","transcript_path":"` + r.TranscriptPath("s1") + `","cwd":"` + r.scope.ProjectDir +
		`","permission_mode":"default","hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls && pwd"},"extra":"<a>"}` + "\n"
	if got := r.read("payload"); got != want {
		t.Errorf("payload %s", got)
	}
	if got := r.read("env"); got != r.scope.PluginRoot+"\n"+r.scope.PluginData+"\n"+r.scope.ProjectDir+"\ns1 1 none\n" {
		t.Errorf("environment %q", got)
	}
}

func TestS2_OptionsReachAHookAsData(t *testing.T) {
	const value = `a "b"; touch pwned $(touch pwned) '`
	r := newRig(t)
	r.scope.Options = vars.Options{"my-key": {Value: value, Set: true, Sensitive: true}, "fallback": {Value: "d", Default: true}}
	r.restart(
		on("Stop", `printf '%s|' ${user_config.my-key} "${user_config.my-key}" "$CLAUDE_PLUGIN_OPTION_MY_KEY" "${CLAUDE_PLUGIN_OPTION_FALLBACK-absent}" > shell`),
		spec.Hook{Event: "Stop", Command: "sh", ExecForm: true, Args: []string{"-c", `printf '%s|' "$@" > exec`, "sh", "${user_config.my-key}", "${HOME}", "${CLAUDE_PLUGIN_ROOT}"}},
	)
	r.fire("Stop")
	if got := r.read("shell"); got != strings.Repeat(value+"|", 3)+"absent|" {
		t.Errorf("shell form got %q", got)
	}
	if got := r.read("exec"); got != value+"|${HOME}|"+r.scope.PluginRoot+"|" {
		t.Errorf("exec form got %q", got)
	}
	if _, err := os.Stat(r.inProject("pwned")); err == nil {
		t.Error("a value was run")
	}
}

func TestWorkingFolderFollowsThePayload(t *testing.T) {
	r := newRig(t, on("Stop", "echo x >> here"))
	r.write(r.inProject("sub/here"), "")
	for _, folder := range []string{"sub", "removed"} {
		r.Run(t.Context(), Input{Event: "Stop", Cwd: r.inProject(folder)})
	}
	if r.read("sub/here") != "x\n" || r.read("here") != "x\n" {
		t.Error("the hook should run in cwd, or in the project once that is gone")
	}
}

func TestMatching(t *testing.T) {
	for _, c := range []struct {
		event, matcher, condition string
		runs                      bool
	}{
		{"SessionStart", "startup|compact", "", true}, {"SessionStart", "compact", "", false},
		{"SubagentStart", "startup", "", true}, {"SubagentStop", "start", "", false},
		{"UserPromptExpansion", "^start", "", true}, {"Notification", "other", "", false},
		{"Stop", "ignored", "", true}, {"UserPromptSubmit", "(", "", true}, {"Stop", "", "Bash", false},
		{"PostToolUse", "Bash", "Bash(pwd)", true}, {"PostToolUse", "Bash", "Bash(git *)", false},
	} {
		r := newRig(t, spec.Hook{Event: c.event, Matcher: c.matcher, If: c.condition, Command: "echo x > ran"})
		r.fire(c.event)
		if ran := r.read("ran") != ""; ran != c.runs || ran && !r.Wants("s1", c.event, sample(c.event).Subject()) {
			t.Errorf("%+v: ran is %v", c, ran)
		}
	}
}

func TestDuplicatesRunOncePerPluginAndCondition(t *testing.T) {
	r := newRig(t)
	hook := on("PreToolUse", "echo x >> runs")
	matched, conditional := hook, hook
	matched.Matcher, matched.Timeout, conditional.If = "Bash", 50, "Bash(ls)"
	other := r.source(hook)
	other.Plugin = "q"
	r.SetSources([]Source{r.source(hook, matched, conditional), other})
	r.fire("PreToolUse")
	if got := r.read("runs"); got != "x\nx\nx\n" {
		t.Errorf("runs: %q", got)
	}
}

func TestHandlersRunInParallel(t *testing.T) {
	r := newRig(t, on("Stop", "touch a; until [ -e b ]; do sleep 0.01; done"), on("Stop", "touch b; until [ -e a ]; do sleep 0.01; done"))
	if d := r.fire("Stop"); len(d.Notices) > 0 {
		t.Error(d)
	}
}
