package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "c4o/e2e/harness"
)

// These tests run public plugins, unmodified, from the checkouts in C4O_MARKETPLACES.

const official = "claude-plugins-official"

func checkout(t testing.TB, name string) string {
	folder := os.Getenv("C4O_MARKETPLACES")
	if folder == "" {
		t.Skip("set C4O_MARKETPLACES to a folder of marketplace checkouts")
	}
	return filepath.Join(folder, name)
}

func withPublic(t *testing.T, market, plugin string, scenario func(*testing.T, *World)) {
	source := checkout(t, market)
	OnBoth(t, func(t *testing.T, w *World) {
		w.C4O("install", source, plugin, "--yes")
		scenario(t, w)
	})
}

func readJSON(t testing.TB, path string, value any) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, value)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func localEntries(t testing.TB, market string) (names []string) {
	var catalogue struct{ Plugins []Object }
	readJSON(t, filepath.Join(market, ".claude-plugin/marketplace.json"), &catalogue)
	for _, entry := range catalogue.Plugins {
		if Text(entry, "source") != "" {
			names = append(names, Text(entry, "name"))
		}
	}
	return names
}

// withoutServers copies a marketplace, less the MCP servers that a host would start or dial.
func withoutServers(t *testing.T, w *World, market string) string {
	copied := filepath.Join(w.Dir, "market")
	w.Exec("cp", "-R", market, copied)
	w.Exec("chmod", "-R", "u+w", copied)
	err := filepath.WalkDir(copied, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".mcp.json":
			return os.Remove(path)
		case filepath.Base(filepath.Dir(path)) == ".claude-plugin" && entry.Name() == "plugin.json":
			var manifest Object
			if json.Unmarshal([]byte(w.File(path)), &manifest) == nil && manifest["mcpServers"] != nil {
				delete(manifest, "mcpServers")
				return os.WriteFile(path, []byte(JSON(manifest)), 0o644)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return copied
}

func TestPublicInventoryIsListed(t *testing.T) {
	var inventory map[string]struct{ Invocable, Agents []string }
	readJSON(t, "../spec/testdata/inventory.json", &inventory)
	for name, want := range inventory {
		t.Run(name, func(t *testing.T) {
			source := checkout(t, name)
			OnBoth(t, func(t *testing.T, w *World) {
				market := withoutServers(t, w, source)
				w.C4O(slices.Concat([]string{"install", market, "--yes"}, localEntries(t, market))...)
				for _, plugin := range installed(t, w, Binary(t)) {
					if len(plugin.MCPServers) > 0 {
						t.Fatalf("%s would start %q", plugin.Name, plugin.MCPServers)
					}
				}
				lists(t, w, Commands, want.Invocable...)
				lists(t, w, Agents, want.Agents...)
			})
		})
	}
}

func TestPublicCommitCommands(t *testing.T) {
	withPublic(t, official, "commit-commands", func(t *testing.T, w *World) {
		w.Permit(ask("Bash", "*"))
		w.Sh("echo old > a.txt && git add a.txt && git commit -qm 'Add a file' && echo new > a.txt")
		s := w.Session()
		turn := s.Type("/commit-commands:commit", Bash("git add a.txt && git commit -m 'Renew the file'"))
		Contains(t, turn.First().Text(), "modified:   a.txt", "-old\n+new", "Current branch: main", "Add a file")
		Contains(t, w.Sh("git log -1"), "Renew the file")
		equal(t, "prompts", len(s.Asked()), 0)
	})
}

func TestPublicPRReviewToolkit(t *testing.T) {
	withPublic(t, official, "pr-review-toolkit", func(t *testing.T, w *World) {
		s := w.Session()
		for name, prompt := range map[string]string{
			"code-reviewer": "expert code reviewer", "code-simplifier": "code simplification specialist", "comment-analyzer": "code comment analyzer",
			"pr-test-analyzer": "test coverage analyst", "silent-failure-hunter": "error handling auditor", "type-design-analyzer": "type design expert",
		} {
			turn := s.Prompt("go", Agent("pr-review-toolkit:"+name, "a job for "+name, Bash("git log"), Say("report of "+name)))
			Contains(t, turn.Child().First().Text("system"), prompt)
			Contains(t, turn.Child().Result(0), "Start the project")
			Contains(t, turn.Result(0), "report of "+name)
		}
	})
}

func TestPublicHookify(t *testing.T) {
	withPublic(t, official, "hookify", func(t *testing.T, w *World) {
		rule := w.File(filepath.Join(checkout(t, official), "plugins/hookify/examples/dangerous-rm.local.md"))
		w.Write(Files{".claude/hookify.rm.local.md": rule, "keep/a.txt": "x"})
		w.Session().Prompt("go", Bash("rm -rf keep"), Bash("touch harmless")).Shows("Dangerous rm command detected")
		created(t, w, "keep/a.txt", "harmless")
	})
}

func TestPublicRalphLoop(t *testing.T) {
	withPublic(t, official, "ralph-loop", func(t *testing.T, w *World) {
		s, bystander := w.Session(), w.Session()
		var aside *Turn
		turn := s.Type(`/ralph-loop:ralph-loop Fix the user's "big" bug --completion-promise "ALL DONE"`,
			Say("not yet"),
			Say("still not").After(func(Request) { aside = bystander.Prompt("something else") }),
			Say("<promise>ALL DONE</promise>")).AwaitRequests(3)
		Contains(t, turn.Request(1).Text("user"), "Stop hook feedback:", "Fix the user's big bug")
		turn.Shows("Ralph iteration 3")
		Eventually(t, "the loop's end", func() bool { return !w.Exists(".claude/ralph-loop.local.md") })
		endsAfter(t, s, turn, 3)
		equal(t, "requests in another session", len(aside.Requests()), 1)
	})
}

// security-guidance installs this module with pip unless it finds one. With no API key it never uses it.
func spareThePipInstall(t *testing.T, w *World) {
	Files{"claude_agent_sdk.py": ""}.Write(t, w.Dir)
	w.Setenv("PYTHONPATH", w.Dir)
}

func TestPublicSecurityGuidance(t *testing.T) {
	source := checkout(t, official)
	OnBothAlone(t, func(t *testing.T, w *World) {
		spareThePipInstall(t, w)
		w.C4O("install", source, "security-guidance", "--yes")
		w.Write(Files{"a.js": "run(input)\n"})
		turn := w.Session().Prompt("go", Edit("a.js", "run(", "eval("))
		Contains(t, turn.Request(1).Text(), "eval() executes arbitrary code")
		patched := w.Session(Options{Model: PatchModel}).Prompt("go", Patch("*** Add File: b.js\n+eval(input)"))
		Contains(t, patched.Request(1).Text(), "eval() executes arbitrary code")
	})
}

func TestPublicSuperpowers(t *testing.T) {
	withPublic(t, "superpowers", "superpowers", func(t *testing.T, w *World) {
		s := w.Session()
		turn := s.Prompt("go", Skill("superpowers:brainstorming", ""))
		Contains(t, turn.First().Text(), "You have superpowers.")
		Contains(t, turn.Last().Text(), "# Brainstorming")
		s.Compact()
		Contains(t, s.Prompt("again").First().Text(), Summary, "You have superpowers.")
	})
}

func TestPublicExplanatoryOutputStyle(t *testing.T) {
	withPublic(t, official, "explanatory-output-style", func(t *testing.T, w *World) {
		Contains(t, w.Session().Prompt("go").First().Text(), "You are in 'explanatory' output style mode")
	})
}

func TestPublicHookPluginsUnderRun(t *testing.T) {
	source := checkout(t, official)
	OnBothAlone(t, func(t *testing.T, w *World) {
		spareThePipInstall(t, w)
		w.C4O("install", source, "hookify", "ralph-loop", "security-guidance", "explanatory-output-style", "--yes")
		w.C4O("install", checkout(t, "superpowers"), "--yes")
		rule := w.File(filepath.Join(source, "plugins/hookify/examples/dangerous-rm.local.md"))
		w.Write(Files{".claude/hookify.rm.local.md": rule, "keep/a.txt": "x", "a.js": "run(input)\n"})
		turn := w.Run([]string{"--", "/ralph-loop:ralph-loop", "Fix", "it", "--completion-promise", "DONE"},
			Bash("rm -rf keep"), Edit("a.js", "run(", "eval("), Say("not yet"),
			Bash("true").FillingTheContext(), Summarize(), Say("<promise>DONE</promise>"))
		Contains(t, turn.First().Text(), "You have superpowers.", "You are in 'explanatory' output style mode")
		created(t, w, "keep/a.txt")
		Contains(t, turn.Request(2).Text(), "eval() executes arbitrary code")
		Contains(t, turn.Request(3).Text("user"), "Stop hook feedback:")
		Contains(t, turn.Request(5).Text(), Summary, "You have superpowers.")
		notCreated(t, w, ".claude/ralph-loop.local.md")
		equal(t, "requests", len(turn.Requests()), 6)
	})
}

func TestPublicGoplsLSP(t *testing.T) {
	source := checkout(t, official)
	OnBothAlone(t, func(t *testing.T, w *World) {
		withGopls(t, w)
		w.C4O("install", source, "gopls-lsp", "--yes")
		hearsOfATypeError(t, w)
	})
}
