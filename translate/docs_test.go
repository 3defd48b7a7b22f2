package translate

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

const generatedNotice = "<!-- Generated from package translate. To refresh: C4O_UPDATE=1 go test ./translate -->\n"

func TestGeneratedDocsAreCurrent(t *testing.T) {
	for file, want := range map[string]string{"../docs/drift.md": driftPage(), "../docs/compatibility.md": compatibilityPage()} {
		if os.Getenv("C4O_UPDATE") != "" {
			if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(file); string(got) != want {
			t.Errorf("%s is stale; run C4O_UPDATE=1 go test ./translate\n%s", file, udiff.Unified("have", "want", string(got), want))
		}
	}
}

func driftPage() string {
	var page strings.Builder
	page.WriteString(generatedNotice + `# Drift catalogue

Every finding of ` + "`c4o check` and `c4o install` has one of these codes. `c4o explain CODE`" + ` prints its entry.
An **error** is something broken, a **warning** something lost or changed in meaning, and a **note** a harmless
difference. A **general** row holds for most plugins, or cannot be seen in their files, so it is never a finding.
The invariants are in [translation.md](translation.md#invariants), and what each host can do is in
[compatibility.md](compatibility.md).

| Code | Severity | Host | Invariant | Finding |
|---|---|---|---|---|
`)
	hosts := map[Host]string{0: "both", V1: "OpenCode 1", V2: "OpenCode 2"}
	for _, entry := range Catalogue() {
		fmt.Fprintf(&page, "| [%s](#%[1]s) | %s | %s | %s | %s |\n", entry.Code, severity(entry), hosts[entry.Host], entry.Invariant, entry.Summary)
	}
	for _, entry := range Catalogue() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n**Fix:** %s\n", entry.Code, entry.Explanation, entry.Fix)
	}
	return page.String()
}

func severity(entry Entry) string {
	if entry.General {
		return "general"
	}
	return string(entry.Severity)
}

func compatibilityPage() string {
	var page strings.Builder
	page.WriteString(generatedNotice + `# Compatibility

What a Claude Code plugin can do on each host. "Works" means as in Claude Code, and the test in the last column shows it
on the real host ([testing.md](testing.md)). A linked code is the difference's row in the drift catalogue.

| Feature | OpenCode 2 | OpenCode 1 | Test |
|---|---|---|---|
`)
	for _, feature := range Features() {
		var tests []string
		for _, test := range sorted([]string{feature.V2.Test, feature.V1.Test}) {
			if test != "" {
				tests = append(tests, "`"+test+"`")
			}
		}
		fmt.Fprintf(&page, "| %s | %s | %s | %s |\n", feature.Name, cell(feature.V2), cell(feature.V1), strings.Join(tests, ", "))
	}
	return page.String()
}

func cell(support Support) string {
	text := string(support.Level) + optional(": ", support.Note)
	if support.Code != "" {
		text += fmt.Sprintf(" ([%s](drift.md#%[1]s))", support.Code)
	}
	return text
}
