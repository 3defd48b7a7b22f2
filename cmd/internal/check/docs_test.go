package check

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func docsPage(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/check.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestDocsWorkflowPassesActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("CI") == "" {
		t.Skip("actionlint is not on PATH")
	}
	_, workflow, _ := strings.Cut(docsPage(t), "```yaml\n")
	workflow, _, _ = strings.Cut(workflow, "```")
	lint := exec.CommandContext(t.Context(), "actionlint", "-")
	lint.Stdin = strings.NewReader(workflow)
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestDocsExampleIsRealOutput(t *testing.T) {
	report, view := tree{
		".claude-plugin/plugin.json": `{"name": "review"}`,
		"agents/reviewer.md":         "---\ndescription: d\ntools: Read, Grpe\n---\n",
	}.check(t)
	var text strings.Builder
	if err := report.WriteText(&text, view); err != nil {
		t.Fatal(err)
	}
	if shown, _, _ := strings.Cut(text.String(), "\n1 plugin"); !strings.Contains(docsPage(t), shown) {
		t.Errorf("the page should show:\n%s", shown)
	}
}
