package draft

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"c4o/cmd/internal/longrun/contract"
)

func TestADraftUsesTheProjectsOwnCommands(t *testing.T) {
	for _, c := range []struct {
		files map[string]string
		want  string
	}{
		{map[string]string{"go.mod": ""}, "go test -json ./...; go vet ./..."},
		{map[string]string{"package.json": "\ufeff" + `{"scripts": {"test": "vitest", "lint": "eslint --fix ."}}`, "pnpm-lock.yaml": ""}, "pnpm run test"},
		{map[string]string{"test_a.py": "def test_a(): pass"}, "python3 -m pytest -q"},
		{map[string]string{"Cargo.toml": ""}, "cargo test"},
		{map[string]string{"Makefile": "all:\ntest: all\n"}, "make test"},
		{map[string]string{"package.json": `{"scripts": {"test": "echo no test specified"}}`}, "NO_CHECKS_FOUND"},
	} {
		project := Project{Root: t.TempDir()}
		for name, content := range c.files {
			project.Source = append(project.Source, name)
			if err := os.WriteFile(filepath.Join(project.Root, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		text, err := project.Contract("Fix it", "")
		if err != nil && strings.HasPrefix(err.Error(), c.want) {
			continue
		}
		drafted, err := contract.Parse(text)
		if err != nil {
			t.Fatalf("%v: %v", c.files, err)
		}
		var commands []string
		for _, id := range drafted.CheckIDs() {
			commands = append(commands, contract.CommandLine(drafted.Checks[id].Command))
		}
		if got := strings.Join(commands, "; "); got != c.want {
			t.Errorf("%v: %s", c.files, got)
		}
		for _, finding := range project.Lint(t.Context(), drafted) {
			if finding.Code != "program_not_found" {
				t.Errorf("%v: %+v", c.files, finding)
			}
		}
	}
}
