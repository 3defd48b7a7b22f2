package hooks

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestDirectWordsAreTheShellsOwn(t *testing.T) {
	env := []string{"PATH=/bin:/usr/bin", "HOME=/home/me", "CLAUDE_PLUGIN_ROOT=/my plugin", "CLAUDE_PROJECT_DIR=/project"}
	for _, script := range []string{
		`"${CLAUDE_PLUGIN_ROOT}/a.sh" start`, `python3 "$CLAUDE_PLUGIN_ROOT"/a.py '${CLAUDE_PLUGIN_ROOT}' "" "*" a=b`,
		`${CLAUDE_PROJECT_DIR}/x "$CLAUDE_PLUGIN_DATA" # why`,
	} {
		shell := exec.Command("sh", "-c", `printf '%s|' `+script)
		shell.Env = env
		want, err := shell.Output()
		if got := strings.Join(directWords(script, env), "|") + "|"; err != nil || got != string(want) {
			t.Errorf("%s: got %s, the shell %s (%v)", script, got, want, err)
		}
	}
	for _, script := range []string{
		"", "exit 2", "echo a", "./a; ./b", "./a | ./b", "./a && ./b", "./a &", "! ./a", "./a > f", "A=1 ./a", "A=1", "./a *", "./a ~", "./a {x,y}",
		"./a $HOME", "./a $(b)", `./a b\ c`, "./a $'x'", "$CLAUDE_PLUGIN_ROOT/a", "./a $CLAUDE_PLUGIN_DATA", `./a "${CLAUDE_PLUGIN_ROOT%/*}"`, `./a "`,
	} {
		if words := directWords(script, env); words != nil {
			t.Errorf("%s needs a shell, but became %q", script, words)
		}
	}
}

func TestScriptWithoutInterpreterLineRuns(t *testing.T) {
	r := newRig(t, on("Stop", "${CLAUDE_PLUGIN_ROOT}/a.sh"))
	r.write(filepath.Join(r.scope.PluginRoot, "a.sh"), "exit 2\n")
	if d := r.fire("Stop"); !d.Block {
		t.Error(d)
	}
}
