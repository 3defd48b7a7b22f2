package contract

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Finding is a weakness of a valid contract. None refuses a start.
type Finding struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Vacuous finds the checks that cannot fail, or that hide a failure.
func (c *Contract) Vacuous() (findings []Finding) {
	for _, id := range c.CheckIDs() {
		if why := whyVacuous(c.Checks[id].Command); why != "" {
			findings = append(findings, Finding{"vacuous_check", fmt.Sprintf("check %s %s", id, why), "use a command whose exit code says whether the work is right"})
		}
	}
	return findings
}

var (
	alwaysSucceed = []string{"true", ":", "echo", "printf", "sleep", "pwd", "date", "whoami", "touch"}
	hideFailure   = []string{"tee", "cat", "head", "tail"} // at the end of a pipe
)

// Shells are the programs whose -c argument is shell text.
var Shells = []string{"sh", "bash", "dash", "zsh", "ksh", "ash"}

func whyVacuous(command []string) string {
	program := path.Base(command[0])
	for _, flag := range []string{"--passWithNoTests", "--if-present", "--exit-zero"} {
		if slices.Contains(command, flag) {
			return "passes even when nothing is checked, because of " + flag
		}
	}
	switch {
	case slices.Contains(alwaysSucceed, program) || len(command) == 2 && command[1] == "--version":
		return "cannot fail: it only runs " + CommandLine(command)
	case slices.Contains(Shells, program) && len(command) > 2 && strings.HasPrefix(command[1], "-") && strings.HasSuffix(command[1], "c"):
		script, err := syntax.NewParser().Parse(strings.NewReader(command[2]), "")
		exitsEarly := strings.Contains(command[1], "e") || strings.Contains(command[2], "set -") || strings.Contains(strings.ReplaceAll(command[2], "exit 0", ""), "exit")
		if err == nil && !exitsEarly && (len(script.Stmts) == 0 || succeeds(script.Stmts[len(script.Stmts)-1])) {
			return "cannot fail: its script ends with a command that always succeeds"
		}
	}
	return ""
}

func succeeds(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return !statement.Negated && len(command.Args) > 0 && (command.Args[0].Lit() == "exit" || slices.Contains(alwaysSucceed, command.Args[0].Lit()))
	case *syntax.BinaryCmd:
		if last, ok := command.Y.Cmd.(*syntax.CallExpr); ok && command.Op == syntax.Pipe && len(last.Args) > 0 {
			return slices.Contains(hideFailure, last.Args[0].Lit())
		}
		return succeeds(command.Y) && (command.Op != syntax.AndStmt || succeeds(command.X))
	}
	return false
}

// usualOutputs maps a word of a command to what such a command writes into the project.
var usualOutputs = [][2]string{
	{"pytest", "__pycache__"}, {"unittest", "__pycache__"}, {"cargo", "target"}, {"mvn", "target"}, {"gradlew", "build"}, {"gradle", "build"},
	{"--coverage", "coverage"}, {"c8", "coverage"}, {"nyc", ".nyc_output"}, {"--cov", ".coverage"}, {"playwright", "test-results"},
}

// Project is what Lint needs to know of the place where the checks will run.
type Project struct {
	Source  []string               // its files
	Ignores func(path string) bool // whether git would ignore a new file
	CanRun  func(program string) bool
}

// Lint finds what would make a run on this contract misleading, or stuck.
func (c *Contract) Lint(project Project) []Finding {
	findings := append([]Finding{}, c.Vacuous()...)
	add := func(code, fix, format string, args ...any) {
		findings = append(findings, Finding{code, fmt.Sprintf(format, args...), fix})
	}
	for _, id := range c.CheckIDs() {
		check := c.Checks[id]
		if !project.CanRun(check.Command[0]) {
			add("program_not_found", "install it, or write each word of the command as its own list item", "check %s runs %q, which is not there now", id, check.Command[0])
		}
		for _, output := range WrittenBy(check.Command) {
			if probe := output + "/x.pyc"; !c.Outputs.Cover(output) && !c.Outputs.Cover(probe) && !project.Ignores(output) && !project.Ignores(probe) {
				add("unignored_output", "add it to outputs or to .gitignore, or every result will be INVALID", "check %s seems to write %s, which would count as source", id, output)
			}
		}
		var classes []Class
		mapped := false
		for _, criterion := range c.Criteria {
			if slices.Contains(criterion.Checks, id) {
				mapped, classes = true, append(classes, criterion.Class)
			}
		}
		if !mapped && !check.Gate {
			add("unmapped_check", "list it in a criterion, or make it a gate", "check %s proves no criterion, yet has to pass", id)
		}
		if c.DerivedClass(id) == "" && slices.ContainsFunc(classes, func(class Class) bool { return class != "" }) {
			add("conflicting_classes", "give each class a check of its own", "criteria need different classes of check %s, so it has none unless one is asserted", id)
		}
	}
	for _, pattern := range c.Protected {
		if !slices.ContainsFunc(project.Source, Globs{pattern}.Cover) {
			add("protects_nothing", "write it from the project's root, with ** for any depth", "protected has %q, which matches no file", pattern)
		}
	}
	return findings
}

// WrittenBy guesses the paths that a command writes, from its tools, flags and redirections.
func WrittenBy(command []string) (outputs []string) {
	words := strings.Fields(strings.NewReplacer(">>", " > ", ">", " > ", "=", " ", ";", " ").Replace(strings.Join(command, " ")))
	for i, word := range words {
		for _, usual := range usualOutputs {
			if path.Base(word) == usual[0] && (usual[1] != "__pycache__" || !slices.Contains(words, "-B")) {
				outputs = append(outputs, usual[1])
			}
		}
		takesPath := slices.Contains([]string{">", "tee", "touch", "-coverprofile", "--junitxml", "--junit-xml", "--outputFile", "--output-file", "--outDir"}, word)
		if takesPath && i+1 < len(words) && !strings.ContainsAny(words[i+1][:1], `/&$"'~-`) && !strings.HasPrefix(words[i+1], "..") {
			outputs = append(outputs, path.Clean(words[i+1]))
		}
	}
	slices.Sort(outputs)
	return slices.Compact(outputs)
}
