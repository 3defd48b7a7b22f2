package e2e

import (
	"path/filepath"
	"testing"

	. "c4o/e2e/harness"
)

// useExample goes through each component of the installed example plugin.
func useExample(t *testing.T, w *World, root string) {
	w.Write(Files{"draft.txt": "unsaved work"})
	w.Sh("git add draft.txt")
	rules := filepath.Join(root, "skills/commit-message/rules.md")
	turn := w.Session().Type("/git-kit:status",
		Skill("git-kit:commit-message", ""), Read(rules), Bash("git reset --hard"), Bash("git push --force"), Bash("git push --force-with-lease"),
		Agent("git-kit:reviewer", "review the draft", Read("draft.txt"), Write("draft.txt", "")))
	Contains(t, turn.First().Text(), "A  draft.txt", "1 file changed")
	Contains(t, turn.Request(1).Text(), rules)
	Contains(t, turn.Result(1), "Rules for a commit message")
	Contains(t, turn.Result(2), "Use git stash instead.")
	Contains(t, turn.Result(3), "Use --force-with-lease instead.")
	Contains(t, turn.Result(4), "No configured push destination")
	Contains(t, turn.Child().Result(0), "unsaved work")
	equal(t, "the draft", w.File("draft.txt"), "unsaved work")
}

func TestExampleMarketplaceWorks(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		example := filepath.Join(Checkout(t), "docs/example")
		w.C4O("check", "--strict", example)
		Contains(t, w.C4O("install", example, "--yes"), "/git-kit:status")
		useExample(t, w, filepath.Join(example, "git-kit"))
	})
}
