package e2e

import (
	"testing"

	. "c4o/e2e/harness"
)

func TestTUICompletesCommandsAndShowsReasons(t *testing.T) {
	OnBothAlone(t, func(t *testing.T, w *World) {
		w.Install("p", merged(Files{"skills/greet/SKILL.md": markdown("Greet $0.", "description: Greets somebody")}, hooks(
			on("PostToolUse", "Bash", prints(Object{"systemMessage": "a word for the user"})),
			on("PreToolUse", "", "echo stray output; echo stray error >&2"),
			decides("Write", "deny", "that file is generated"),
			blocksFirstStop("Stop", "say it again"),
			blocks("UserPromptSubmit", "", "that looks like a key").only("sk-12345"),
		)))
		w.Model.When("Greet apples.", Bash("true"), Write("a.txt", "x"), Say("first answer"), Say("continued answer"))
		tui := w.TUI()
		tui.Type("/p:gre")
		tui.Shows("Greets somebody")
		tui.Press("Tab")
		tui.Type(" apples")
		tui.Press("Enter")
		tui.Shows("a word for the user")
		tui.Shows("is generated")
		tui.Shows("continued answer")

		tui.Type("my key is sk-12345")
		tui.Press("Enter")
		tui.Shows("that looks like a key")
		Lacks(t, tui.Screen(), "stray")
		Lacks(t, w.Model.Everything(), "sk-12345")
	})
}
