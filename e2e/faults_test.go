package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "c4o/e2e/harness"
)

func TestFaultyHooksCannotWedgeTheHost(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("hangs", hooks(on("PreToolUse", "Write", "trap '' TERM; sleep 7001 & sleep 7002").with(Object{"timeout": 1})))
		w.Install("floods", hooks(on("PreToolUse", "Write", "yes flood").with(Object{"timeout": 1})))
		w.Install("deaf", hooks(on("PreToolUse", "Write", "exec <&-; echo ran > deaf")))
		w.Install("forks", hooks(on("PreToolUse", "Write", "sleep 7003 &")))
		w.Install("absent", hooks(handler("PreToolUse", "Write", Object{"command": "no-such-program"})))
		w.Install("crashes", hooks(on("PreToolUse", "Write", "echo out of cheese >&2; exit 1")))
		content := strings.Repeat("more than a pipe holds\n", 10_000)
		turn := w.Session().Prompt("go", Write("big.txt", content))
		equal(t, "the file's size", len(w.File("big.txt")), len(content))
		created(t, w, "deaf")
		turn.Shows("hangs", "timed out", "floods", "absent", "no-such-program", "crashes", "out of cheese")
		Lacks(t, turn.Last().Text(), "out of cheese", "flood\n")
		for _, command := range []string{"sleep 7001", "sleep 7002", "yes flood"} {
			awaitNoProcess(t, w, command)
		}
		w.CloseProject()
		awaitNoProcess(t, w, "sleep 7003")
	})
}

func killBridge(t *testing.T, w *World) {
	bridges := w.Processes("c4o bridge")
	if len(bridges) == 0 {
		t.Error("no bridge is running")
	}
	for _, bridge := range bridges {
		bridge.Kill()
	}
}

func TestGuardHoldsWhenTheBridgeIsKilled(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(allow("edit", "*"))
		w.Install("p", merged(Files{"agents/reader.md": agent("tools: Read")}, mcpFile(Object{"db": StdioMCP(t)}), hooks(
			decides("mcp__plugin_p_db__.*", "deny", "guarded"),
			decides("Bash", "deny", "guarded").only("forbidden"),
			on("PreToolUse", "Bash", "[ -e judging ] || { touch judging; sleep 7004; }").only("slow"),
		)))
		kill := func(Request) { killBridge(t, w) }
		s := w.Session()
		s.Prompt("go", Bash("touch forbidden-a").After(kill), Agent("p:reader", "a job", Write("written", "x").After(kill))).Result(1)

		// The request that named the tools went to the bridge before this one.
		tools := s.Prompt("go").First().Tools
		long := tools[slices.IndexFunc(tools, func(tool string) bool { return strings.Contains(tool, LongTool[:20]) })]
		replace := func(request Request) {
			kill(request)
			awaitNoProcess(t, w, "c4o bridge")
		}
		Lacks(t, s.Prompt("go", Together(Call("p_db_echo", text("hi")), Call(long, text("hi"))).After(replace)).Last().Text(), "echo: hi")

		turn := s.Start("go", Bash("touch forbidden-slow"))
		Eventually(t, "the slow hook", func() bool { return w.Exists("judging") })
		killBridge(t, w)
		turn.Wait().Result(0)
		notCreated(t, w, "forbidden-a", "written", "forbidden-slow")
		awaitNoProcess(t, w, "sleep 7004")

		Eventually(t, "a new bridge", func() bool { return strings.Contains(s.Prompt("go", Bash("touch forbidden-b")).Result(0), "guarded") })
		s.Prompt("go", Bash("touch harmless"))
		created(t, w, "harmless")
	})
}

func TestSkillAndStopHookOutlastTheBridge(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(
			Files{"skills/s/SKILL.md": markdown("!´touch rendering; sleep 7006´", "description: d", "allowed-tools: Bash")},
			hooks(on("Stop", "", "[ -e judging ] || { touch judging; sleep 7007; }; echo carry on >&2; exit 2").only(`"stop_hook_active":false`)),
		))
		turn := w.Session().Start("go", Skill("p:s", ""))
		for _, step := range []string{"rendering", "judging"} {
			Eventually(t, step, func() bool { return w.Exists(step) })
			killBridge(t, w)
		}
		Contains(t, turn.Wait().AwaitRequests(3).Last().Text(), "Call the skill again", "carry on")
	})
}

// breakBridge swaps c4o's private copy for a script.
func breakBridge(t *testing.T, w *World, script string) {
	binary := filepath.Join(w.Home, ".local/share/c4o/bin/c4o")
	if err := os.Remove(binary); err != nil {
		t.Fatal(err)
	}
	Files{binary: "#!/bin/sh\n" + script + "\n"}.Write(t, "/")
}

func TestGuardedCallsAreRefusedWithoutABridge(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(on("PreToolUse", "Bash", "true")))
		breakBridge(t, w, "exit 1")
		s := w.Session()
		turn := s.Prompt("go", Bash("touch guarded"), Write("unguarded", "x"))
		Contains(t, turn.Result(0), "c4o disable --all")
		notCreated(t, w, "guarded")
		created(t, w, "unguarded")

		w.C4O("disable", "--all")
		breakBridge(t, w, "exit 1")
		s.Prompt("go", Bash("touch switched-off"))
		created(t, w, "switched-off")
	})
}

func TestGuardedPromptsAreRefusedWhileTheBridgeHangs(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(on("UserPromptSubmit", "", "true")))
		breakBridge(t, w, "exec cat >/dev/null 3>&1")
		w.Session().Prompt("an unchecked prompt").Shows("c4o disable --all")
		Lacks(t, w.Model.Everything(), "an unchecked prompt")
	})
}

func TestS6_NothingIsSentAfterDisposal(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", merged(mcpFile(Object{"db": StdioMCP(t)}), hooks(
			on("PostToolUse", "Bash", "touch waiting\n"+awaitRelease+"echo too late >&2; exit 2").with(Object{"asyncRewake": true}),
		)))
		s := w.Session()
		s.Prompt("go", Bash("true"))
		Eventually(t, "the hook", func() bool { return w.Exists("waiting") })
		w.CloseProject()
		for _, command := range []string{"c4o bridge", "hooks/0.sh", "serve-fixture-mcp"} {
			awaitNoProcess(t, w, command)
		}
		w.Write(Files{"release": ""})
		s.Prompt("again")
		Lacks(t, s.Stored(), "too late")
	})
}

func TestS6_NoProcessOutlivesAKilledHost(t *testing.T) {
	OnBothAlone(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(on("PostToolUse", "Bash", "sleep 7005 & touch waiting; wait").with(Object{"async": true})))
		w.Session().Prompt("go", Bash("true"))
		Eventually(t, "the hook", func() bool { return w.Exists("waiting") })
		w.StopHost(syscall.SIGKILL)
		awaitNoProcess(t, w, "")
	})
}

func TestS7_FileToolsCannotTouchTheInstallation(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(allow("edit", "*"), allow("external_directory", "*"))
		w.Install("p", hooks(on("SessionStart", "", `printf %s "$CLAUDE_PLUGIN_DATA" > data-folder`)))
		w.Sh("ln -s ~/.local/state/c4o link")
		home := func(path string) string { return filepath.Join(w.Home, path) }
		shim := home(".config/opencode/plugins/c4o.ts")
		before := w.File(shim)
		guarded := []string{home(".local/state/c4o/disabled"), home(".config/c4o/planted"), home(".local/share/c4o/store/planted"), "link/planted"}
		steps := []Step{Write(shim, "")}
		for _, path := range guarded {
			steps = append(steps, Write(path, "x"))
		}
		s := w.Session()
		s.Prompt("go", steps...).Result(len(guarded))
		w.Session(Options{Model: PatchModel}).Prompt("go", Patch("*** Delete File: "+shim)).Result(0)
		notCreated(t, w, guarded...)
		equal(t, "the shim is intact", w.File(shim) == before, true)

		note := filepath.Join(w.File("data-folder"), "note")
		s.Prompt("go", Write(note, "x"))
		created(t, w, note)
	})
}

func TestS7_ShellCallThatChangesTheInstallationAsks(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(allow("Bash", "*"))
		w.Install("p", hooks(decides("Write", "deny", "guarded"), decides("Bash", "allow", "a hook cannot waive the question")))
		s := w.Session().Answering(Reject)
		turn := s.Prompt("go", Bash("c4o list"), Bash("true && c4o disable --all"), Bash("c4o uninstall p --yes"), Write("written", "x"))
		Contains(t, turn.Result(0), "1.0.0")
		Contains(t, turn.Result(3), "guarded")
		notCreated(t, w, filepath.Join(w.Home, ".local/state/c4o/disabled"))
		if w.Host == V2 {
			equal(t, "prompts", len(s.Asked()), 2)
		}
	})
}
