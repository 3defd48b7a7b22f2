package hostrules

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t *testing.T, files, env map[string]string) ([]Rule, error) {
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(file), 0o755) != nil || os.WriteFile(file, []byte(text), 0o644) != nil {
			t.Fatalf("cannot write %s", file)
		}
	}
	return Read(filepath.Join(root, "host"), filepath.Join(root, "project", "sub"), env)
}

func TestS1_TheUsersRulesInEitherDialect(t *testing.T) {
	type texts = map[string]string
	for name, c := range map[string]struct {
		files, env texts
		effects    texts // by "action resource"
	}{
		"no config is no grant": {effects: texts{"shell rm x": ""}},
		"version 1, in the order written": {
			files:   texts{"host/opencode.json": `{"permission":{"bash":{"rm *":"allow","*":"ask","git *":"allow","git push ?*":"deny"},"read":{"~/x/*":"deny"},"edit":"deny"}}`},
			env:     texts{"HOME": "/home/a"},
			effects: texts{"shell rm x": "ask", "shell git": "allow", "shell git push o": "deny", "shell git push": "allow", "read /home/a/x/y": "deny", "edit a": "deny"},
		},
		"version 2, as people save it": {
			files: texts{"host/opencode.jsonc": "\ufeff{ // mine\r\n\"permissions\": [7, {\"action\":\"shell\",\"resource\":\"rm *\",\"effect\":\"{env:E}\"},],\r\n}"},
			env:   texts{"E": "deny"}, effects: texts{"shell rm x": "deny", "shell ls": ""},
		},
		"the nearest file wins": {
			files: texts{
				"host/opencode.json": `{"permission":"allow"}`, "project/opencode.json": `{"permission":{"bash":{"a":"deny","b":"deny"}}}`,
				"project/sub/opencode.json": `{"permission":{"bash":{"a":"ask"}}}`, "project/.opencode/opencode.json": `{"tools":{"read":false,"bash":true}}`,
			},
			env:     texts{"OPENCODE_CONFIG_CONTENT": `{"permission":{"bash":{"c":"deny"}}}`, "OPENCODE_PERMISSION": `{"bash":{"d":"ask"}}`},
			effects: texts{"shell a": "ask", "shell b": "deny", "shell c": "deny", "shell d": "ask", "shell e": "allow", "read x": "deny"},
		},
		"a restated allow does not bury a deny": {
			files:   texts{"host/opencode.json": `{"permission":{"bash":{"*":"ask","rm *":"deny"}}}`, "project/opencode.json": `{"permission":{"bash":{"*":"allow"}}}`},
			effects: texts{"shell rm x": "deny", "shell ls": "allow"},
		},
	} {
		rules, err := read(t, c.files, c.env)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for call, want := range c.effects {
			action, resource, _ := strings.Cut(call, " ")
			if got := Decide(rules, action, resource).Effect; got != want {
				t.Errorf("%s: %q is %q, want %q", name, call, got, want)
			}
		}
	}
}

func TestABrokenConfigIsAnError(t *testing.T) {
	if _, err := read(t, map[string]string{"project/opencode.json": `{"permission": {"bash": "deny"`}, nil); err == nil || !strings.Contains(err.Error(), "opencode.json") {
		t.Errorf("got %v", err)
	}
}
