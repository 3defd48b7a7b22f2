package mcp

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNames(t *testing.T) {
	for got, want := range map[string]string{
		HostToolName("my-p:google calendar", "list.events"):   "my-p_google_calendar_list_events",
		ClaudeToolName("my-p:google calendar", "list.events"): "mcp__plugin_my-p_google_calendar__list_events",
		ClaudeToolName("github", "search"):                    "mcp__github__search",
		ShortTool("p:s", "list.events"):                       "list.events",
		HostServerName("p:s"):                                 "p:s",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestShortNamesFitAndCanBeUndone(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("ab_-.é")), 1, 90, -1)
	for seed := range 500 {
		server, stem := "p:"+name.Example(seed), name.Example(seed+1000)
		tools := []string{stem + "1", stem + "2"}
		for _, tool := range tools {
			short := ShortTool(server, tool)
			if onHost := HostToolName(server, short); len(onHost) > MaxToolName || FullTool(server, short, tools) != tool || ShortTool(server, short) != short {
				t.Fatalf("%q of %q is %q on the host", tool, server, onHost)
			}
			if !Allows([]string{server + ":" + tool}, server, short) || Allows([]string{server + ":" + stem + "3"}, server, short) {
				t.Fatalf("mcpAllow misjudges %q of %q as %q", tool, server, short)
			}
		}
	}
}

func TestG_MCPAllowEntries(t *testing.T) {
	for entry, want := range map[string]string{
		"db:query":        "p:db:query",
		" db : * ":        "p:db:*",
		"github:search":   "github:search",
		"other:srv:query": "other:srv:query",
		"query":           "no server",
		":query":          "no server",
		"*:*":             "no server",
		"mcp__db__query":  "no server",
		"db:":             "no tool",
		"db:get_*":        "inside",
		"db:query(x)":     "(...)",
		"db:query(a:*)":   "(...)",
	} {
		got, err := ParseAllow(entry, "p", []string{"db"})
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("ParseAllow(%q) = %q, %v; want %q", entry, got, err, want)
		}
	}
}
