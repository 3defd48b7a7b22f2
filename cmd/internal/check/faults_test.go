//go:build unix

package check

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
)

var scripts = tree{
	"ok.sh*": "#!/bin/sh\n", "my dir/ok.sh*": "#!/bin/sh\n", "plain.sh": "#!/bin/sh\n", "crlf.sh*": "#!/bin/sh\r\n",
	"scripts/tool.py": "", "server.js": "", "package.json": "{}",
}

func (files tree) with(name, text string) tree {
	all := maps.Clone(files)
	all[name] = strings.ReplaceAll(text, "ROOT/", "${CLAUDE_PLUGIN_ROOT}/")
	return all
}

func placed(code, place string) []string {
	if code == "" {
		return nil
	}
	return []string{code + " " + place}
}

func TestHookCommands(t *testing.T) {
	for command, code := range map[string]string{
		`ROOT/ok.sh`:                                    "",
		`"ROOT/my dir/ok.sh" --flag`:                    "",
		`bash "ROOT/plain.sh"`:                          "",
		`node ROOT/server`:                              "",
		`ROOT/node_modules/.bin/tool`:                   "",
		`not-on-any-path --flag`:                        "",
		`[ -x ROOT/maybe ] && ROOT/maybe`:               "",
		`ROOT/bin/$(uname)/tool`:                        "",
		`ROOT/ok.sh > ROOT/log.txt`:                     "",
		`./scripts/of-the-project.sh`:                   "",
		`cd "$CLAUDE_PLUGIN_ROOT" && ./ok.sh`:           "",
		`ROOT/gone.sh`:                                  "missing-script",
		`"$CLAUDE_PLUGIN_ROOT"/OK.sh`:                   "missing-script",
		`A=1 timeout 5s python3.12 -u ROOT/no`:          "missing-script",
		`cat | uv run ROOT/gone.py || true`:             "missing-script",
		`sh ROOT/../common/x.sh`:                        "missing-script",
		`ROOT/ok.sh --config=ROOT/gone.json`:            "missing-file",
		`ROOT/plain.sh`:                                 "not-executable",
		`exec env A=1 ROOT/plain.sh`:                    "not-executable",
		`ROOT/scripts`:                                  "not-executable",
		`ROOT/crlf.sh`:                                  "not-executable",
		`./ok.sh`:                                       "relative-script",
		`python3 scripts/tool.py`:                       "relative-script",
		`bash -c 'ROOT/ok.sh --flag'`:                   "",
		`bash -c '[[ -n $A ]] && source ROOT/plain.sh'`: "",
		`echo 'ROOT/ok.sh'`:                             "",
		`bash -ec "ROOT/gone.sh --flag"`:                "missing-script",
		`python3 'ROOT/scripts/tool.py'`:                "missing-script",
		`[[ -n $A ]] || exit 2`:                         "needs-bash",
		`source ROOT/plain.sh`:                          "needs-bash",
		`grep -q a <<< "$A"`:                            "needs-bash",
		`echo "unclosed`:                                "shell-syntax",
	} {
		quoted, _ := json.Marshal(command)
		report, _ := scripts.with("hooks/hooks.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command",`+"\n"+`"command": `+string(quoted)+`}]}]}}`).check(t)
		wantFindings(t, command, report, placed(code, "hooks/hooks.json:2")...)
	}
}

func TestProgramsOutsideAShell(t *testing.T) {
	report, _ := scripts.
		with("hooks/hooks.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "ROOT/plain.sh", "args": ["it's"]}]}]}}`).
		with(".mcp.json", `{
			"fine": {"command": "bun", "args": ["run", "--cwd", "${CLAUDE_PLUGIN_ROOT}", "server.js"]},
			"gone": {"command": "node", "args": [
				"ROOT/dist/server.js"]},
			"relative": {"command": "node", "args": ["./server.js"]},
			"helped": {"type": "http", "url": "https://example.com", "headersHelper": "ROOT/gone.sh"}}`).
		with(".lsp.json", `{"x": {"command": "ROOT/gone", "extensionToLanguage": {".x": "x"}}}`).
		with("bin/tool", "#!/bin/sh\n").with("bin/README", "text").check(t)
	wantFindings(t, "programs", report, "missing-script .lsp.json:1", "missing-script .mcp.json:4", "relative-script .mcp.json:5",
		"missing-script .mcp.json:6", "not-executable bin/tool:1", "not-executable hooks/hooks.json:1")
}

func TestReferencesInASkill(t *testing.T) {
	for text, code := range map[string]string{
		"Run ROOT/scripts/tool.py.":                               "",
		"Run `ROOT/my dir/ok.sh`":                                 "",
		"See [the tool](../../scripts/tool.py#top)":               "",
		"See [it](../../my%20dir/ok.sh)":                          "",
		"See [a site](https://example.com/a.md)":                  "",
		"Write `[title](page.md)`":                                "",
		"Read ROOT/notes/<topic>.md or ROOT/*.md":                 "",
		"```json\n{\"command\": \"ROOT/example.sh\"}\n```":        "",
		"```json\n\"ROOT/a.sh\"\n```\n```bash\nsh ROOT/b.sh\n```": "",
		"Save the report to ROOT/report.md":                       "",
		"Logs go under ROOT/logs/.":                               "",
		"Steps.\n## Output\n- ROOT/report.md":                     "",
		"Generate it with ROOT/scripts/gone.py":                   "missing-file",
		"Read ROOT/gone.md, then ROOT/gone.md again":              "missing-file",
		"Read @${CLAUDE_SKILL_DIR}/gone.md":                       "missing-file",
		"See [more](references/gone.md)":                          "missing-file",
		"Now: !`${CLAUDE_SKILL_DIR}/gone.sh`":                     "missing-script",
	} {
		report, _ := scripts.with("skills/s/SKILL.md", "---\ndescription: d\nallowed-tools: Bash\n---\n"+text).check(t)
		wantFindings(t, text, report, placed(code, "skills/s/SKILL.md:5")...)
	}
	report, _ := scripts.with("agents/a.md", "Run:\n```bash\nsh ROOT/gone.sh\n```").check(t)
	wantFindings(t, "a command to run", report, "missing-file agents/a.md:3")
}

func TestSkillsWhereNothingLooksAreReported(t *testing.T) {
	const skill = "---\ndescription: d\n---\n"
	sorted := tree{"skills/web/a/SKILL.md": skill, "skills/web/b/SKILL.md": skill, "skills/c/SKILL.md": skill, "skills/c/sample/SKILL.md": skill}
	report, _ := sorted.check(t)
	wantFindings(t, "sorted into folders", report, "ignored-file skills/web/a/SKILL.md:1")
	report, _ = sorted.with(".claude-plugin/plugin.json", `{"name": "p", "skills": "./skills/web"}`).check(t)
	wantFindings(t, "listed", report)
	report, _ = tree{"skills/SKILL.md": skill, "skills/a/SKILL.md": skill}.check(t)
	wantFindings(t, "hidden", report, "ignored-file skills/a/SKILL.md:1")
}

func TestEntriesThatShareAManifestNameAreReported(t *testing.T) {
	report, _ := tree{
		".claude-plugin/marketplace.json": `{"name": "m", "owner": {}, "plugins": [
			{"name": "a", "source": "./a"}, {"name": "x", "source": {"source": "github", "repo": "o/x"}},
			{"name": "b", "source": "./b"}, {"name": "y", "source": {"source": "github", "repo": "o/y"}}]}`,
		"a/commands/c.md": "x", "b/.claude-plugin/plugin.json": `{"name": "a"}`,
	}.check(t)
	wantFindings(t, "two entries", report, "duplicate-name .claude-plugin/marketplace.json:3")
}
