package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

var markdownSeeds = []string{
	"---\nname: a\ndescription: Use when: x\n<example>\nuser: \"y\"\n</example>\ntools: [Read, \"Bash(git:*)\"]\nmaxTurns: 3\n---\nBody\n",
	"\ufeff---\r\ndescription: >\r\n  a\r\n  b\r\nallowed-tools:\r\n\t- Read\r\nhooks:\r\n  Stop: [{hooks: [{type: command, command: x}]}]\r\n---\r\n",
	"---\na: &a {b: 1}\n<<: *a\nargument-hint: [a] [b]\nmodel: 'x'\nuser-invocable: false\n---\n",
}

var jsonSeeds = []string{
	`{"name": "p", "commands": {"c": {"content": "---\nmodel: x\n---\nb"}}, "agents": ["./agents"], "dependencies": ["a@b"],
	  "userConfig": {"k": {"type": "number", "min": -1e3, "default": [true]}}, "settings": {"agent": "a"}} // c`,
	`{"hooks": {"Stop": [{"matcher": "\u00e9\\", "hooks": [{"type": "command", "command": "x", "args": [], "timeout": "5"},]}]}}`,
	`{"name": "m", "metadata": {"pluginRoot": "r"}, "plugins": [{"name": "a",
	  "source": "a"}, {"name": "b", "source": {"source": "github", "repo": "o/r"}}], "mcpServers": {"s": {"command": null}}}`,
}

// holdsFor loads text as every kind of file and checks what must hold whatever it is.
func holdsFor(t *testing.T, text string) {
	files := tree{}
	for _, name := range []string{ManifestFile, hooksFile, ".mcp.json", ".lsp.json", "settings.json", "agents/a.md", "skills/s/SKILL.md"} {
		files[name] = text
	}
	p := files.load()
	if !ValidName(p.Name) {
		t.Errorf("%q gives the name %q", text, p.Name)
	}
	for _, problem := range p.Problems {
		if problem.File == "" || problem.Line < 0 || problem.Column < 0 || problem.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r") {
			t.Errorf("%q gives a problem with no place: %v", text, problem)
		}
	}
	for _, skill := range p.Skills {
		if skill.File == "skills/s/SKILL.md" && skill.Body != Body([]byte(text)) {
			t.Errorf("%q has two bodies", text)
		}
	}
	if m, err := loadMarketplaceFile([]byte(text)); err == nil {
		for _, entry := range m.Entries {
			stored, err := ParseEntry(entry.Raw)
			equal(t, text, []any{stored.Name, stored.Source, err}, []any{entry.Name, entry.Source, nil})
		}
	}
	if utf8.ValidString(text) {
		agreesWithEncodingJSON(t, text)
		agreesWithTheYAMLLibrary(t, splitMarkdown(text).front)
	}
}

func agreesWithEncodingJSON(t *testing.T, text string) {
	root := new(reader).parseJSON(text, Position{})
	if root == nil {
		return
	}
	decode := func(data []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		return value
	}
	equal(t, text, decode(root.json()), decode(StandardJSON([]byte(text))))
}

func agreesWithTheYAMLLibrary(t *testing.T, front string) {
	start := Position{Line: 2}
	if parseSimpleYAML(front, start) == nil {
		return
	}
	full := new(reader).parseFullYAML(front, start)
	if full == nil {
		t.Fatalf("%q is not YAML, but passes for simple YAML", front)
	}
	equal(t, front, new(reader).parseYAML(front, start).all(), append([]member{}, full.members...))
}

func FuzzLoad(f *testing.F) {
	for _, seed := range append(markdownSeeds, jsonSeeds...) {
		f.Add(seed)
	}
	f.Fuzz(holdsFor)
}

func FuzzSimpleYAML(f *testing.F) {
	f.Add("name: a b\r\n\ndescription: \"x: y\"  \nflag: true\nhint: 'é'\n")
	f.Fuzz(agreesWithTheYAMLLibrary)
}

func TestMutatedFilesKeepTheLoadersPromises(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "\n", "\r", "\t", " ", ":", ": ", "#", "\"", "'", "\\", "---", "[", "]", "{", "}", ",", "*", "&", "|", "é", "\xff", "null", "/*", "\ufeff"}
	seeds := append(markdownSeeds, jsonSeeds...)
	for range 1500 {
		text := seeds[random.IntN(len(seeds))]
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(at+random.IntN(4), len(text)):]
		}
		holdsFor(t, text)
	}
}

// An editor may be caught at any byte of its save.
func TestNoPrefixOfAnAgentHasMoreTools(t *testing.T) {
	const file = "---\nname: a\ndescription: d\ntools: Read\n---\nBody\n"
	for end := range len(file) {
		agent, p := loadAgent(t, file[:end])
		if tools := toolNames(agent.Tools); !agent.Tools.Present || tools == nil && p.Damaged() == nil {
			t.Errorf("%q gives the tools %v and the problems %v", file[:end], agent.Tools, p.Problems)
		}
	}
}

func BenchmarkParseMarketplace(b *testing.B) {
	for _, size := range []int{100, 1000} {
		entries := make([]string, size)
		for i := range entries {
			entries[i] = fmt.Sprintf(`{"name": "p%d", "source": "./plugins/p%d", "description": %q, "author": {"name": "a"}}`, i, i, strings.Repeat("word ", 40))
		}
		data := []byte(`{"name": "m", "owner": {}, "plugins": [` + strings.Join(entries, ",\n") + "]}")
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if _, err := loadMarketplaceFile(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
