package contract

import (
	"slices"
	"strings"
	"testing"

	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/refusal"
)

const plain = `{
  "request": "Fix it",
  "criteria": [{"id": "works", "checks": ["unit"], "evidenceClass": "UNIT"}],
  "checkCatalogue": {"unit": {"command": ["go", "test", "a b"]}}
}`

func edited(old, replacement string) string { return strings.Replace(plain, old, replacement, 1) }

func mustParse(t *testing.T, text string) *Contract {
	t.Helper()
	parsed, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestDefaults(t *testing.T) {
	const want = `{"autoContinue":false,"budgets":{"candidateBudget":40,"commandAttempts":400,"deadlineHours":24,"noProgressLimit":5,` +
		`"sameFailureLimit":3,"timeBudgetHours":4,"turnLimit":25},"checkCatalogue":{"unit":{"command":["go","test","a b"],"kind":"cmd","timeoutMs":600000}},` +
		`"criteria":[{"checks":["unit"],"evidenceClass":"UNIT","id":"works","required":true,"weight":1}],"request":"Fix it"}`
	if got := string(digest.Canonical(mustParse(t, plain))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAContractAsPeopleSaveItHasTheSameHash(t *testing.T) {
	for name, text := range map[string]string{
		"Windows":         "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"comments":        "// mine\n" + edited(`"request"`, `/* why */ "request"`) + "\n// the end",
		"trailing commas": edited(`"a b"]}}`, `"a b",],},},`),
		"one line":        edited(`["go", "test", "a b"]`, `"go test 'a b'"`),
		"lower case":      edited("UNIT", " unit"),
		"nulls":           edited(`"request"`, `"budgets": null, "outputs": null, "request"`),
		"whole numbers":   edited(`"request"`, `"budgets": {"candidateBudget": 40.0, "commandAttempts": 4e2}, "request"`),
	} {
		if parsed, err := Parse([]byte(text)); err != nil || parsed.Hash() != mustParse(t, plain).Hash() {
			t.Errorf("%s: %s, %v", name, digest.Compact(parsed), err)
		}
	}
}

func TestAFaultIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "is empty",
		"[]":                                      "must be an object",
		edited(`"Fix it",`, `"Fix it"`):           "line 3",
		edited("Fix it", " "):                     "request is empty",
		edited("criteria", "criterias"):           `did you mean "criteria"`,
		edited(`["unit"]`, `["unti"]`):            "not in checkCatalogue",
		edited(`["unit"]`, `[]`):                  "no check that could satisfy it",
		edited("UNIT", "FAST"):                    "is not one of",
		edited(`"id"`, `"weight": 0, "id"`):       "weight is 0",
		edited(`"id"`, `"required": false, "id"`): "no criterion is required",
		edited(`[{`, `[{"id": "works", "checks": ["unit"]}, {`):              "duplicate",
		edited(`{"unit"`, `{"unit": {"command": "true"}, "unit"`):            `line 4 has a duplicate "unit"`,
		edited(`["go", "test", "a b"]`, `"make && make test"`):               "needs a shell",
		edited(`["go", "test", "a b"]`, `[]`):                                "command is empty",
		edited(`"command"`, `"timeoutMs": 1.5, "command"`):                   "a whole number",
		edited(`"command"`, `"minTests": 2, "command"`):                      "needs a report",
		edited(`"command"`, `"kind": "manual", "command"`):                   "the only kind",
		edited(`"request"`, `"outputs": ["../x"], "request"`):                "from the project's root",
		edited(`"request"`, `"budgets": {"candidateBudget": -1}, "request"`): "above 0",
	} {
		if _, err := Parse([]byte(text)); !refusal.Is(err, "INVALID_CONTRACT") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\nwant %q, got %v", text, want, err)
		}
	}
}

// What a model proposes is saved and parsed again, so parsing must not change a parsed contract.
func FuzzParse(f *testing.F) {
	f.Add(plain)
	f.Add(edited(`"command"`, `"report": {"format": "JUnit", "path": "./out/r.xml"}, "inputs": ["t/"], "command"`))
	f.Add(edited(`["go", "test", "a b"]`, `"sh -c 'a | tee b'"`))
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse([]byte(text))
		if err != nil {
			return
		}
		parsed.Lint(Project{Ignores: func(string) bool { return false }, CanRun: func(string) bool { return true }})
		if again, err := Parse(digest.Compact(parsed)); err != nil || again.Hash() != parsed.Hash() {
			t.Errorf("%s\nparses again as %s, %v", digest.Compact(parsed), digest.Compact(again), err)
		}
	})
}

func TestLint(t *testing.T) {
	project := Project{Ignores: func(path string) bool { return path == "ignored.log" }, CanRun: func(program string) bool { return program != "absent" }}
	for command, want := range map[string]string{
		`["go", "test"]`:                          "",
		`["true"]`:                                "vacuous_check",
		`["jest", "--passWithNoTests"]`:           "vacuous_check",
		`["sh", "-c", "make test || true"]`:       "vacuous_check",
		`["sh", "-c", "make test; exit 0"]`:       "vacuous_check",
		`["sh", "-c", "make test | tail"]`:        "vacuous_check",
		`["sh", "-c", "make test && echo fine"]`:  "",
		`["sh", "-c", "make test > ignored.log"]`: "",
		`["sh", "-c", "make test > out.log"]`:     "unignored_output",
		`["cargo", "test"]`:                       "unignored_output",
		`["absent"]`:                              "program_not_found",
	} {
		var codes []string
		for _, finding := range mustParse(t, edited(`["go", "test", "a b"]`, command)).Lint(project) {
			codes = append(codes, finding.Code)
		}
		if !slices.Equal(codes, strings.Fields(want)) {
			t.Errorf("%s: got %v, want %q", command, codes, want)
		}
	}
}

func TestDefaultInputs(t *testing.T) {
	check := Check{Command: []string{"sh", "-c", "./tools/run --config=ci.yml"}}
	for path, want := range map[string]bool{
		"tools/run": true, "ci.yml": true, "web/package.json": true, ".gitignore": true, "a/b_test.go": true, "tests/data.txt": true, "vitest.config.ts": true,
		"main.go": false, "src/latest.js": false, "README.md": false,
	} {
		if check.HasInput("/app", path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}
