package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

// TestHookRunOnRecordedMatcherCases installs one plugin with a hook for each
// case that was recorded on Claude Code. Each hook answers with its number.
func TestHookRunOnRecordedMatcherCases(t *testing.T) {
	type object = map[string]any
	home, project, plugin := t.TempDir(), t.TempDir(), t.TempDir()
	must := func(data []byte, err error) []byte {
		t.Helper()
		if err != nil {
			t.Fatalf("%v\n%s", err, data)
		}
		return data
	}
	c4o := func(stdin []byte, args ...string) []byte {
		command := exec.Command("c4o", args...)
		command.Dir, command.Stdin = project, bytes.NewReader(stdin)
		command.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "C4O_KEYRING=off"}
		return must(command.CombinedOutput())
	}
	var cases []struct {
		Matcher, If string
		Tool        string `json:"tool_name"`
		Input       object `json:"tool_input"`
		Fires       bool
	}
	recorded := must(os.ReadFile("../../spec/match/testdata/matcher-cases.json"))
	must(nil, json.Unmarshal(bytes.ReplaceAll(recorded, []byte("/project"), []byte(filepath.ToSlash(project))), &cases))

	var groups []object
	for i, c := range cases {
		groups = append(groups, object{"matcher": c.Matcher, "hooks": []object{{"type": "command", "if": c.If, "command": fmt.Sprintf(`echo '{"systemMessage":"%d"}'`, i)}}})
	}
	manifest := must(json.Marshal(object{"name": "cases", "hooks": object{"PreToolUse": groups}}))
	must(nil, os.Mkdir(filepath.Join(plugin, ".claude-plugin"), 0o700))
	must(nil, os.WriteFile(filepath.Join(plugin, ".claude-plugin", "plugin.json"), manifest, 0o600))
	c4o(nil, "install", plugin, "--yes")

	fired := map[string][]string{} // by payload, which many cases share
	for i, c := range cases {
		payload := must(json.Marshal(object{"tool_name": c.Tool, "tool_input": c.Input}))
		if _, known := fired[string(payload)]; !known {
			var decision struct{ Notices []string }
			must(nil, json.Unmarshal(c4o(payload, "hook", "run", "PreToolUse", "--json"), &decision))
			fired[string(payload)] = decision.Notices
		}
		if slices.Contains(fired[string(payload)], strconv.Itoa(i)) != c.Fires {
			t.Errorf("wrong for %+v", c)
		}
	}
}
