package e2e

import (
	"testing"

	. "c4o/e2e/harness"
)

func TestMain(m *testing.M) { Main(m) }

// The tests of this file run no c4o. They show that the harness reads the bare hosts rightly.

func TestHarnessDrivesTools(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		turn := w.Session().Prompt("work",
			Write("a.txt", "one\n"), Edit("a.txt", "one", "two"), Together(Read("a.txt"), Bash("echo $E2E_TOKEN")),
			Agent("general", "look around", Bash("echo inside"), Say("child's answer")))
		Contains(t, turn.First().Text("user"), "work")
		Contains(t, turn.Result(2), "two")
		Contains(t, turn.Result(3), Token)
		Contains(t, turn.Result(4), "child's answer")
		Contains(t, turn.Child().Result(0), "inside")

		w.Session(Options{Model: PatchModel}).Prompt("patch", Patch("*** Add File: b.txt\n+three"))
		Contains(t, w.File("b.txt"), "three")
	})
}

func TestHarnessAnswersPrompts(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Permit(Rule{Tool: "Bash", Pattern: "touch *", Effect: "ask"})
		s := w.Session()
		s.Answering(Approve).Prompt("go", Bash("touch yes"))
		Contains(t, s.Answering(Reject).Prompt("go", Bash("touch no")).Result(0), Rejection)
		if len(s.Asked()) != 2 || !w.Exists("yes") || w.Exists("no") {
			t.Errorf("asked %q; the project holds %s", s.Asked(), w.Sh("ls"))
		}
	})
}

func TestHarnessDrivesSessions(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Write(Files{"opencode.json": `{"command": {"hi": {"template": "Greet $ARGUMENTS."}}}`})
		if w.List(Commands)["hi"] == nil || w.List(Agents)["build"] == nil {
			t.Errorf("commands %v, agents %v", w.List(Commands), w.List(Agents))
		}
		s := w.Session(Options{Untitled: true})
		Contains(t, s.Type("/hi the world", Say("greeted")).First().Text(), "Greet the world.")
		Contains(t, s.Stored(), "greeted")
		s.Compact()
		Contains(t, s.Prompt("again").First().Text(), Summary)
		s.Prompt("fail", Fail(400)).Shows("scripted failure")
		s.Delete()
	})
}

func TestHarnessSeesNoticesAndDisposal(t *testing.T) {
	const plugin = `import { writeFileSync } from "node:fs"
export default { id: "probe",
  server: async ({ client, directory }) => ({
    "chat.message": async () => { await client.tui.showToast({ body: { message: "a notice", variant: "info" } }) },
    dispose: async () => writeFileSync(directory + "/disposed", ""),
  }),
  async setup(ctx) {
    if (!ctx.session) return
    await ctx.session.hook("prompt", async ({ sessionID }) => {
      await ctx.session.synthetic({ sessionID, text: "", description: "a notice", resume: false })
    })
    return async () => writeFileSync(ctx.location.directory + "/disposed", "")
  } }`
	OnBoth(t, func(t *testing.T, w *World) {
		w.Sh(`mkdir .opencode && cd ~/.config/opencode && cp -r node_modules package-lock.json "$OLDPWD/.opencode"`)
		w.Write(Files{".opencode/plugins/probe.js": plugin})
		w.Session().Prompt("go").Shows("a notice")
		w.CloseProject()
		Eventually(t, "the plugin's disposal", func() bool { return w.Exists("disposed") })
	})
}

func TestHarnessDrivesRun(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		turn := w.Run([]string{"go"}, Bash("echo from-run"), Say("the answer"))
		Contains(t, turn.Result(0), "from-run")
		turn.Shows("the answer")
		if refused := w.Model.Refused(); len(refused) > 0 {
			t.Errorf("the host tried to reach the network: %q", refused)
		}
	})
}
