package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	shell "mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"c4o/cmd/internal/cli"
)

const checkout = "../.."

var (
	// A fenced block, which may be indented in a list, or a hidden setup step.
	exampleBlock = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$|<!-- setup:(.*?)-->")
	codeSpan     = regexp.MustCompile("`[^`\n]*`")
	link         = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// forEachPage gives a test the name and text of the README and of each page of the manual.
func forEachPage(t *testing.T, test func(t *testing.T, file, text string)) {
	files, _ := filepath.Glob(checkout + "/docs/*.md")
	for _, file := range append(files, checkout+"/README.md") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			// From a clone, "go run" is how c4o is started.
			test(t, file, strings.ReplaceAll(string(text), "go run ./cmd/c4o", "c4o"))
		})
	}
}

type example struct{ kind, text string }

func examplesOf(page string) (examples []example) {
	for _, block := range exampleBlock.FindAllStringSubmatch(page, -1) {
		if block[4] != "" {
			examples = append(examples, example{"setup", block[4]})
		} else {
			examples = append(examples, example{block[2], strings.ReplaceAll("\n"+block[3], "\n"+block[1], "\n")[1:]})
		}
	}
	return examples
}

// TestDocsSessions runs each page's console blocks in order, and compares what they print.
func TestDocsSessions(t *testing.T) {
	forEachPage(t, func(t *testing.T, _, page string) {
		examples := slices.DeleteFunc(examplesOf(page), func(e example) bool { return e.kind != "console" && e.kind != "setup" })
		if len(examples) == 0 {
			return
		}
		terminal := newReadersTerminal(t)
		for _, e := range examples {
			if e.kind == "setup" {
				terminal.prepare(t, e.text)
				continue
			}
			for _, step := range strings.Split("\n"+e.text, "\n$ ")[1:] {
				command, shown := cutCommand(step)
				if printed, _ := terminal.run(command); !matchesShown(printed, shown) {
					t.Fatalf("$ %s\nprints:\n%s\nbut the page shows:\n%s", command, printed, shown)
				}
			}
		}
	})
}

func cutCommand(step string) (command, output string) {
	for line := range strings.Lines(step) {
		if command += line; !strings.HasSuffix(line, "\\\n") {
			break
		}
	}
	return strings.TrimSpace(command), step[len(command):]
}

// matchesShown lets "..." stand for any text in its line or, alone on a line, for any lines.
func matchesShown(printed, shown string) bool {
	var pattern, trimmed strings.Builder
	for line := range strings.Lines(strings.Trim(shown, "\n")) {
		if line = strings.TrimRight(line, " \n"); strings.TrimSpace(line) == "..." {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`) + `\n`)
		}
	}
	for line := range strings.Lines(strings.Trim(printed, "\n")) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(trimmed.String())
}

// readersTerminal is a throw-away home, shown as /home/me. Commands start in its
// git repository "app", which holds a copy of docs/example.
type readersTerminal struct{ home string }

func newReadersTerminal(t *testing.T) readersTerminal {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.CopyFS(filepath.Join(home, "app", "docs", "example"), os.DirFS(checkout+"/docs/example"))
	}
	if err != nil {
		t.Fatal(err)
	}
	terminal := readersTerminal{home}
	terminal.prepare(t, "git init -q -b main")
	return terminal
}

func (r readersTerminal) run(script string) (string, error) {
	command := exec.Command("bash", "-c", strings.ReplaceAll(script, "/home/me", r.home))
	command.Dir, command.Env = filepath.Join(r.home, "app"), append(isolatedEnvironment(r.home), "PATH="+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	return strings.ReplaceAll(string(output), r.home, "/home/me"), err
}

func (r readersTerminal) prepare(t *testing.T, script string) {
	if output, err := r.run("set -e\n" + script); err != nil {
		t.Fatalf("setup %s: %v\n%s", script, err, output)
	}
}

func TestDocsShownOutputIsComparedStrictly(t *testing.T) {
	for shown, want := range map[string]bool{
		"a 1 ms\nb\nc": true, "a ... ms\n...\nc": true, "...\nb\n...": true,
		"a 1 ms\nb": false, "a ... c": false, "a . ms\n...": false, "": false,
	} {
		if matchesShown("a 1 ms\nb\nc\n", shown) != want {
			t.Errorf("%q should match: %v", shown, want)
		}
	}
}

// TestDocsCommandLines checks, without running them, the c4o commands of each sh block.
func TestDocsCommandLines(t *testing.T) {
	forEachPage(t, func(t *testing.T, _, page string) {
		for _, e := range examplesOf(page) {
			if e.kind != "sh" {
				continue
			}
			script, err := syntax.NewParser().Parse(strings.NewReader(e.text), "")
			if err != nil {
				t.Fatalf("%v in:\n%s", err, e.text)
			}
			for node := range syntax.Preorder(script) {
				if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "c4o" {
					if err := checkCommandLine(call.Args[1:]); err != nil {
						t.Errorf("%s: %v", e.text[call.Pos().Offset():call.End().Offset()], err)
					}
				}
			}
		}
	})
}

func checkCommandLine(words []*syntax.Word) error {
	args := make([]string, len(words))
	for i, word := range words {
		args[i], _ = shell.Literal(&shell.Config{}, word) // what only a shell can fill in stays empty
	}
	root := cli.Commands()
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	root.InitDefaultVersionFlag()
	command, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	command.InitDefaultHelpFlag()
	if err := command.ParseFlags(rest); err != nil || command.Flags().Changed("help") {
		return err
	}
	return errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}

func TestDocsLinks(t *testing.T) {
	forEachPage(t, func(t *testing.T, file, page string) {
		prose := codeSpan.ReplaceAllString(exampleBlock.ReplaceAllString(page, ""), "")
		for _, found := range link.FindAllStringSubmatch(prose, -1) {
			if err := follow(file, found[1]); err != nil {
				t.Errorf("%s: %v", found[1], err)
			}
		}
	})
}

func follow(from, address string) error {
	if strings.Contains(address, "://") {
		return nil
	}
	target, anchor, _ := strings.Cut(address, "#")
	if target != "" {
		from = filepath.Join(filepath.Dir(from), target)
	}
	if _, err := os.Stat(from); err != nil || anchor == "" {
		return err
	}
	text, err := os.ReadFile(from)
	for _, title := range heading.FindAllStringSubmatch(string(text), -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return nil
		}
	}
	return errors.Join(err, fmt.Errorf("%s has no such heading", from))
}
