// Package draft writes a first contract from a project's own test commands, and lints a contract against its project.
package draft

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/gitcmd"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/hooks/process"
	"c4o/spec"
)

// Project is a root and its source files.
type Project struct {
	Root   string
	Source []string
}

type check struct {
	id      string
	class   contract.Class // none where the command's name does not say
	Command any            `json:"command"`
	Gate    bool           `json:"gate,omitempty"`
	Report  string         `json:"report,omitempty"`
}

func command(id string, class contract.Class, words ...string) check {
	return check{id: id, class: class, Command: words, Gate: class == "STATIC"}
}

type criterion struct {
	ID     string         `json:"id"`
	Checks []string       `json:"checks"`
	Class  contract.Class `json:"evidenceClass,omitempty"`
}

// Contract drafts the text of a contract. Given a command line, it looks for no other.
func (p Project) Contract(request, commandLine string) ([]byte, error) {
	checks := []check{{id: "test", Command: commandLine}}
	if commandLine == "" {
		checks = p.findChecks()
	}
	if len(checks) == 0 {
		return nil, refusal.New("NO_CHECKS_FOUND", "no test command was recognised in %s", p.Root).Do("Name one: `c4o longrun init --command \"./run-tests\"`.")
	}
	drafted := struct {
		Request  string           `json:"request"`
		Criteria []criterion      `json:"criteria"`
		Checks   map[string]check `json:"checkCatalogue"`
		Outputs  []string         `json:"outputs,omitempty"`
		Budgets  contract.Budgets `json:"budgets"`
		Baseline bool             `json:"baseline"`
		Continue bool             `json:"autoContinue"`
	}{Request: request, Checks: map[string]check{}, Budgets: contract.DefaultBudgets, Baseline: true}
	for _, found := range checks {
		for drafted.Checks[found.id].Command != nil {
			found.id += "-too"
		}
		drafted.Checks[found.id] = found
		drafted.Criteria = append(drafted.Criteria, criterion{found.id + "-passes", []string{found.id}, found.class})
		words, _ := found.Command.([]string)
		for _, output := range contract.WrittenBy(append(words, commandLine)) {
			drafted.Outputs = append(drafted.Outputs, strings.Replace(output, "__pycache__", "**/__pycache__", 1))
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(drafted)
	return text.Bytes(), err
}

func (p Project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(p.Source, name) })
}

func (p Project) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.Root, name))
	return string(data)
}

func (p Project) findChecks() []check {
	checks := slices.Concat(p.nodeChecks(), p.pythonChecks())
	if p.has("go.mod") {
		tests := command("go-test", "UNIT", "go", "test", "-json", "./...")
		tests.Report = contract.GoJSON
		checks = append(checks, tests, command("go-vet", "STATIC", "go", "vet", "./..."))
	}
	for _, known := range [][]string{
		{"Cargo.toml", "cargo", "test"}, {"pom.xml", "mvn", "-q", "test"}, {"gradlew", "./gradlew", "test"}, {"mix.exs", "mix", "test"},
		{".rspec", "bundle", "exec", "rspec"}, {"deno.json", "deno", "test"}, {"Package.swift", "swift", "test"},
	} {
		if p.has(known[0]) {
			checks = append(checks, command(path.Base(known[1])+"-test", "", known[1:]...))
		}
	}
	if len(checks) == 0 {
		checks = p.scriptChecks()
	}
	return checks
}

func (p Project) nodeChecks() (checks []check) {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal(spec.StandardJSON([]byte(p.read("package.json"))), &manifest) // one that cannot be read has no scripts
	manager := "npm"
	for _, lock := range [][2]string{{"yarn.lock", "yarn"}, {"pnpm-lock.yaml", "pnpm"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}} {
		if p.has(lock[0]) {
			manager = lock[1]
		}
	}
	if script := manifest.Scripts["test"]; script != "" && !strings.Contains(script, "no test specified") {
		checks = append(checks, command("test", "", manager, "run", "test"))
	}
	for _, name := range []string{"lint", "typecheck"} {
		if script := manifest.Scripts[name]; script != "" && !strings.Contains(script, "--fix") && !strings.Contains(script, "--write") {
			checks = append(checks, command(name, "STATIC", manager, "run", name))
		}
	}
	return checks
}

func (p Project) pythonChecks() []check {
	first := slices.IndexFunc(p.Source, func(name string) bool {
		return strings.HasSuffix(name, "_test.py") || strings.HasPrefix(path.Base(name), "test") && path.Ext(name) == ".py"
	})
	if first < 0 {
		return nil
	}
	python := "python3"
	if p.canRun(".venv/bin/python") {
		python = ".venv/bin/python"
	}
	configured := p.has("pytest.ini", "conftest.py") || strings.Contains(p.read("pyproject.toml")+p.read("setup.cfg")+p.read("tox.ini"), "pytest")
	if configured || !strings.Contains(p.read(p.Source[first]), "unittest") {
		return []check{command("pytest", "", python, "-m", "pytest", "-q")}
	}
	return []check{command("unittest", "", python, "-m", "unittest", "discover", "-s", path.Dir(p.Source[first]), "-p", "*test*.py")}
}

func (p Project) scriptChecks() (checks []check) {
	for _, target := range []string{"test", "check", "lint"} {
		if strings.Contains("\n"+p.read("Makefile"), "\n"+target+":") {
			checks = append(checks, command(target, "", "make", target))
		}
	}
	for _, script := range []string{"test.sh", "check.sh", "run-tests.sh", "run_tests.sh", "scripts/test.sh", "script/test"} {
		if len(checks) == 0 && p.canRun("./"+script) {
			checks = append(checks, command("test", "", "./"+script))
		} else if len(checks) == 0 && p.has(script) {
			checks = append(checks, command("test", "", "sh", script))
		}
	}
	return checks
}

func (p Project) canRun(program string) bool {
	if !strings.ContainsAny(program, `/\`) {
		_, err := process.LookPath(program, os.Environ())
		return err == nil
	}
	if !filepath.IsAbs(program) {
		program = filepath.Join(p.Root, program)
	}
	info, err := os.Stat(program)
	return err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || os.PathSeparator == '\\')
}

// Lint finds what would make a run on the contract misleading, or stuck, in this project.
func (p Project) Lint(ctx context.Context, proposed *contract.Contract) []contract.Finding {
	ignores := func(name string) bool { return gitcmd.Line(ctx, p.Root, "check-ignore", "--", name) != "" }
	return proposed.Lint(contract.Project{Source: p.Source, Ignores: ignores, CanRun: p.canRun})
}
