package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

// awaitVerdict repeats a harmless shell call until its result holds the text.
func awaitVerdict(t *testing.T, s *Session, text string) {
	t.Helper()
	Eventually(t, "a shell result with "+text, func() bool {
		return strings.Contains(s.Prompt("go", Bash("echo unguarded")).Result(0), text)
	})
}

func TestLiveReloadOfHooks(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("first", Files{"commands/c.md": "Body."})
		s := w.Session()
		awaitVerdict(t, s, "unguarded")

		root := w.Install("p", hooks(decides("Bash", "deny", "first edition")))
		awaitVerdict(t, s, "first edition")
		// As editors save: a new file, renamed over the old.
		Files{"hooks/new.tmp": hooks(handler("PreToolUse", "Bash", Object{"command": "echo second edition >&2; exit 2"}))["hooks/hooks.json"]}.Write(t, root)
		w.In(root).Sh("mv hooks/new.tmp hooks/hooks.json")
		awaitVerdict(t, s, "second edition")
		w.C4O("disable", "p")
		awaitVerdict(t, s, "unguarded")
		w.C4O("enable", "p")
		awaitVerdict(t, s, "second edition")
	})
}

func TestLiveReloadOfComponents(t *testing.T) {
	On(t, V2, func(t *testing.T, w *World) {
		root := w.Install("p", Files{"commands/c.md": "Body."})
		s := w.Session()
		s.Type("/p:c")
		merged(mcpFile(Object{"db": StdioMCP(t)}), Files{"commands/new/folder/d.md": "A new command.", "agents/a.md": agent()}).Write(t, root)
		Eventually(t, "the new components", func() bool {
			return w.List(Commands)["p:new:folder:d"] != nil && w.List(Agents)["p:a"] != nil && w.List(Servers)["p:db"] != nil
		})
		turn := s.Type("/p:new:folder:d", Call("p_db_echo", text("hi")))
		Contains(t, turn.First().Text(), "A new command.")
		Contains(t, turn.Result(0), "echo: hi")

		w.C4O("disable", "p")
		Eventually(t, "the components to go", func() bool { return w.List(Commands)["p:c"] == nil && w.List(Agents)["p:a"] == nil })
		awaitNoProcess(t, w, "serve-fixture-mcp")
	})
}

func TestChangeOnOpenCode1AsksForARestart(t *testing.T) {
	On(t, V1, func(t *testing.T, w *World) {
		w.Install("p", Files{"commands/c.md": "Body."})
		s := w.Session()
		turn := s.Start("go", Bash("touch started\n"+awaitRelease+"echo undisturbed"))
		Eventually(t, "the shell call", func() bool { return w.Exists("started") })
		w.Install("q", Files{"commands/c.md": "Body."})
		w.Write(Files{"release": ""})
		Contains(t, turn.Wait().Result(0), "undisturbed")
		Eventually(t, "a notice to restart", func() bool { return strings.Contains(strings.ToLower(w.Shown()), "restart") })
	})
}

func TestHalfSavedFileKeepsTheGuard(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		root := w.Install("p", merged(hooks(decides("Bash", "deny", "refused")), Files{"agents/reader.md": agent("tools: Read")}))
		other := w.Install("other", hooks(on("UserPromptSubmit", "", "true")))
		s := w.Session()
		awaitVerdict(t, s, "refused")
		whole := w.File(filepath.Join(root, "hooks/hooks.json"))
		for i, half := range []Files{
			{"hooks/hooks.json": whole[:len(whole)/2], "agents/reader.md": "---\ndescription: d\ntoo"},
			{"hooks/hooks.json": "", "agents/reader.md": ""},
		} {
			half.Write(t, root)
			// A later edit to another plugin shows when the watcher has caught up.
			marker := "reload " + JSON(i)
			hooks(handler("UserPromptSubmit", "", Object{"command": "echo " + marker})).Write(t, other)
			Eventually(t, marker, func() bool { return strings.Contains(s.Prompt("go").First().Text(), marker) })
			s.Prompt("go", Bash("touch unguarded"), Agent("p:reader", "the job after "+marker, Write("written", "x")))
		}
		w.CloseProject()
		s.Prompt("go", Bash("touch after-a-restart"))
		notCreated(t, w, "unguarded", "written", "after-a-restart")
	})
}

// projectPlugin puts a plugin inside the project and installs it there.
func projectPlugin(w *World, files Files) {
	inside := Files{"tools/team/.claude-plugin/plugin.json": `{"name": "team"}`}
	for name, content := range files {
		inside["tools/team/"+name] = content
	}
	w.Write(inside)
	w.C4O("install", "./tools/team", "--scope", "project", "--yes")
	w.Sh("git add -A && git commit -qm 'Add the plugin'")
}

func TestProjectPluginAppliesInItsProjectOnly(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		projectPlugin(w, merged(Files{"commands/c.md": "The project's copy."}, hooks(decides("Bash", "deny", "project rules"))))
		worktree := filepath.Join(w.Dir, "worktree")
		w.Sh("mkdir sub && git worktree add -q " + worktree)
		// The project keeps the copy that was accepted; the user's is read in place.
		w.Sh(`rm -r tools/team/hooks && echo "The user's copy." > tools/team/commands/c.md`)
		w.C4O("install", "./tools/team", "--scope", "user", "--yes")
		for _, dir := range []string{w.Project, w.Path("sub"), worktree} {
			turn := w.In(dir).Session().Type("/team:c", Bash("true"))
			Contains(t, turn.First().Text(), "The project's copy.")
			Contains(t, turn.Result(0), "project rules")
		}
		turn := w.NewProject().Session().Type("/team:c", Bash("echo free"))
		Contains(t, turn.First().Text(), "The user's copy.")
		Contains(t, turn.Result(0), "free")
	})
}

func TestS3_ClonedProjectRunsNothingUntilInstalled(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		starts := func(name string) Files { return hooks(on("SessionStart", "", "touch "+name)) }
		projectPlugin(w, starts("first"))
		clone := w.In(filepath.Join(w.Dir, "clone"))
		w.Exec("git", "clone", "-q", w.Project, clone.Project)
		clone.Session().Prompt("go").Shows("c4o install")
		notCreated(t, clone, "first")

		clone.C4O("install", "--frozen", "--yes")
		starts("second").Write(t, clone.Path("tools/team"))
		clone.CloseProject()
		clone.Session().Prompt("go").Shows("c4o install")
		created(t, clone, "first")
		notCreated(t, clone, "second")
	})
}

func TestReported_DoctorShowsWhichHooksAreLive(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("guardian", hooks(decides("Write", "deny", "no writes")))
		doctor := func() string {
			out, _ := w.Command(Binary(t), "doctor", "--live").CombinedOutput() // a finding may set the exit code
			return string(out)
		}
		Lacks(t, doctor(), "has fired")
		Contains(t, w.Session().Prompt("go", Write("a", "x")).Result(0), "no writes")
		Contains(t, doctor(), w.Project, "guardian: PreToolUse has fired")
		Contains(t, w.C4O("hook", "log"), "guardian", "PreToolUse", "deny")

		w.CloseProject()
		awaitNoProcess(t, w, "c4o bridge")
		Lacks(t, doctor(), w.Project)
	})
}

func TestUninstallLeavesTheHostAsItWas(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(hooks(decides("Bash", "deny", "refused")), Files{
			"commands/c.md": markdown("Body.", "description: d"), "agents/editor.md": agent("tools: Edit"),
		}))
		s := w.Session()
		awaitVerdict(t, s, "refused")
		w.C4O("uninstall", "p", "--yes")
		awaitVerdict(t, s, "unguarded")
		if w.Host == V1 { // which still lists them
			Contains(t, s.Prompt("go", Skill("p:c", ""), Agent("p:editor", "a job", Write("written", "x"))).Result(0), "no longer installed")
			notCreated(t, w, "written")
		}
		w.CloseProject()
		equal(t, "the command is listed", w.List(Commands)["p:c"] != nil, false)
		awaitNoProcess(t, w, "c4o bridge")
	})
}
