package translate

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
)

// The fixture is what locks hold: if it had to change, every committed lock would go stale.
func TestSummaryMatchesItsFixture(t *testing.T) {
	summary := Summarize(load(wellWritten))
	got, _ := json.MarshalIndent(summary, "", "  ")
	want, err := os.ReadFile("testdata/summary.json")
	if err != nil || string(got) != strings.TrimSpace(string(want)) {
		t.Fatalf("%v; got\n%s", err, got)
	}
	var stored Summary
	if err := json.Unmarshal(want, &stored); err != nil {
		t.Fatal(err)
	}
	same(t, "changes since the lock", Changes(stored, summary), nil)
	same(t, "what runs", summary.Executes(), []string{
		"PreToolUse hook on Edit|Write|MultiEdit|mcp__plugin_p_db__drop: guard",
		"SessionStart hook on startup|clear|compact: start",
		"Stop hook (prompt): Done?",
		"MCP server p:db: ${CLAUDE_PLUGIN_ROOT}/db, with the variables KEY",
		`shell snippet in p:guide: "${CLAUDE_SKILL_DIR}/x.sh" $ARGUMENTS`,
		"shell snippet in p:guide: git diff $1",
		"program on the shell's PATH: tool",
	})
}

func TestSummaryHoldsNoSecret(t *testing.T) {
	text, _ := json.Marshal(Summarize(load(files{".mcp.json": `{
		"a":{"type":"http","url":"https://me:s3cret@a.example/mcp?key=s3cret","headers":{"Authorization":"s3cret"},"oauth":{"clientSecret":"s3cret"}},
		"b":{"command":"x","env":{"KEY":"s3cret"}}}`})))
	if strings.Contains(string(text), "s3cret") || !strings.Contains(string(text), "https://a.example/mcp") {
		t.Errorf("got %s", text)
	}
}

func TestChanges(t *testing.T) {
	base := files{"agents/a.md": markdown("tools: Read", "disallowedTools: Write"), "commands/c.md": markdown(), ".mcp.json": `{"s":{"command":"x"}}`}
	agent := func(tools string) files { return files{"agents/a.md": markdown(tools, "disallowedTools: Write")} }
	for _, c := range []struct {
		edit files
		want string // "!" marks Executes
	}{
		{files{"commands/c.md": markdown("argument-hint: x") + "More text"}, ""},
		{agent("tools: Read, Bash(git:*)"), "!agent p:a gained shell"},
		{agent("tools: []"), "agent p:a lost read"},
		{agent(""), "!agent p:a gained every tool, shell included"},
		{agent("tools: Read\nmcpAllow: ['s:*']"), "!agent p:a gained s:*"},
		{files{"agents/a.md": markdown("tools: Read")}, "!agent p:a is no longer denied Write"},
		{files{"agents/b.md": markdown("tools: Grep")}, "new agent p:b with grep"},
		{hookFile("PreToolUse", "Bash", ""), "!new PreToolUse hook on Bash: x"},
		{files{".mcp.json": `{"s":{"command":"x","args":["a b"]}}`}, `!MCP server p:s changed from x to x "a b"`},
		{files{".mcp.json": `{}`}, "removed MCP server p:s"},
		{files{"commands/c.md": markdown("allowed-tools: Bash") + "!`a\nb`"}, `!new shell snippet in p:c: a \n b; !command p:c now grants Bash`},
		{files{"bin/x": "x"}, "!new program on the shell's PATH: x"},
	} {
		edited := maps.Clone(base)
		maps.Copy(edited, c.edit)
		var got []string
		for _, change := range Changes(Summarize(load(base)), Summarize(load(edited))) {
			got = append(got, map[bool]string{true: "!"}[change.Executes]+change.Text)
		}
		same(t, c.want, strings.Join(got, "; "), c.want)
	}
}
