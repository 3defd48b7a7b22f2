package check

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"c4o/spec"
)

func TestTextShowsTheLineAndGroupsRepeats(t *testing.T) {
	const agent = "---\r\ndescription: d\r\ntools: [\"世界\", Grpe]\r\n---\r\n"
	report, view := tree{"agents/a.md": agent, "agents/b.md": strings.Replace(agent, `"世界", `, "", 1), ".mcp.json": ""}.check(t)
	var text strings.Builder
	if err := report.WriteText(&text, view); err != nil {
		t.Fatal(err)
	}
	want := `
    3 | tools: ["世界", Grpe]
      |                 ~~~~
      = Did you mean "Grep"?
        also agents/b.md:3:9

.mcp.json:1: error: the file is empty [empty-file]
      = Fill the file in, or remove it.

p  broken (1 error, 3 warnings)

1 plugin (broken: 1); 1 error, 3 warnings.
`
	if !strings.HasSuffix(text.String(), want) || !strings.Contains(text.String(), "\nagents/a.md:3:19: warning: ") {
		t.Errorf("got:\n%s", text.String())
	}
}

// awkward has text that means something to a terminal, to a workflow runner and to a SARIF viewer.
var awkward = tree{
	spec.MarketplaceFile:                           `{"name": "m", "owner": {}, "plugins": [{"name": "p", "source": "./::warning::a,b %0A#c"}]}`,
	"::warning::a,b %0A#c/agents/x\n::error::y.md": "---\nname: a\n\"\\n::error::z \\e[2J ##[error] [a](b) {0} \u202e\": \x1b[2J\u009b\n---\n",
	"::warning::a,b %0A#c/.mcp.json":               "{\"s\": {\"command\": \"x\", \"\\n::error::z \\u001b[2J ##[error] [a](b) {0} \u202e\": 1}}",
}

func TestS4_PluginTextStaysTextInEveryFormat(t *testing.T) {
	if os.PathSeparator != '/' {
		t.Skip("the file names need a Unix")
	}
	report, view := awkward.check(t)
	var text, annotations strings.Builder
	if report.WriteText(&text, view) != nil || report.WriteGitHub(&annotations, view) != nil || len(report.Findings) < 2 {
		t.Fatalf("findings: %v", report.Findings)
	}
	if strings.ContainsFunc(text.String()+annotations.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Errorf("a control code got through:\n%q\n%q", text.String(), annotations.String())
	}
	if strings.Contains("\n"+text.String(), "\n::") || strings.Contains(text.String(), "##[") {
		t.Errorf("the text holds a workflow command:\n%s", text.String())
	}
	const file = " file=%3A%3Awarning%3A%3Aa%2Cb %250A#c/"
	if commands := strings.Count("\n"+annotations.String(), "\n::"); commands != len(report.Findings) || strings.Count(annotations.String(), file) != commands {
		t.Errorf("want a command for each of %d findings:\n%s", len(report.Findings), annotations.String())
	}
	log := string(validSARIF(t, report, view))
	for _, want := range []string{`"./::warning::a,b%20%250A%23c/.mcp.json"`, `\\[a\\](b) {{0}}`} {
		if !strings.Contains(log, want) {
			t.Errorf("the SARIF log lacks %s:\n%s", want, log)
		}
	}
}

// validSARIF checks a log against the schema that OASIS publishes for SARIF 2.1.0.
func validSARIF(t *testing.T, report *Report, view View) []byte {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	packed, err := os.ReadFile("testdata/sarif-schema-2.1.0.json.gz")
	must(err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	must(err)
	document, err := jsonschema.UnmarshalJSON(unpacked)
	must(err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(compiler.AddResource("sarif.json", document))
	schema, err := compiler.Compile("sarif.json")
	must(err)
	log, err := json.Marshal(report.SARIF(view))
	must(err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(log))
	must(err)
	must(schema.Validate(value))
	return log
}

func TestSARIFIsValid(t *testing.T) {
	clean, view := tree{"commands/c.md": "Hello"}.check(t)
	if log := validSARIF(t, clean, view); !bytes.Contains(log, []byte(`"results":[]`)) {
		t.Errorf("a clean plugin has results: %s", log)
	}
	report, view := tree{"agents/é.md": "---\nmodel: opus\ntools: [\"世界\", Grpe]\n---\n", ".mcp.json": ""}.check(t)
	if log := validSARIF(t, report, view); !bytes.Contains(log, []byte(`{"uri":"agents/%C3%A9.md"},"region":{"endColumn":19,"startColumn":15,"startLine":3}`)) {
		t.Errorf("columns do not count characters: %s", log)
	}
	if log := validSARIF(t, report, View{Base: t.TempDir()}); !bytes.Contains(log, []byte(`"uri":"file:///`)) {
		t.Errorf("a file outside the base has no absolute address: %s", log)
	}
}

func TestBaselineOfVersion1IsRead(t *testing.T) {
	group := func(matcher string) string {
		return `{"matcher" : "` + matcher + `", "hooks": [{"type": "command", "command": "true"}]}`
	}
	report, _ := tree{
		".mcp.json": "", ".lsp.json": "",
		"hooks/hooks.json": `{"hooks": {"PostToolUse": [` + group("Bsah") + ",\n" + group("Raed") + "]}}",
	}.check(t)
	for i := range report.Findings {
		report.Findings[i].Message = "as a later c4o words it"
	}
	if err := report.Accept(filepath.Join("testdata", "baseline-v1.json")); err != nil {
		t.Fatal(err)
	}
	wantFindings(t, "what is left", report, "empty-file .lsp.json:1", "unknown-tool hooks/hooks.json:2")
}
