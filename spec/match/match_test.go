package match

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestRecordedCases(t *testing.T) {
	data, err := os.ReadFile("testdata/matcher-cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Matcher, If string
		Tool        string         `json:"tool_name"`
		Input       map[string]any `json:"tool_input"`
		Fires       bool
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) != 163 {
		t.Fatalf("%d cases, %v", len(cases), err)
	}
	for _, c := range cases {
		matcher, _ := Matcher(c.Matcher)
		if got := matcher.Matches(c.Tool) && (c.If == "" || ParseRule(c.If).Fires(c.Tool, c.Input, "/project")); got != c.Fires {
			t.Errorf("%+v: fires is %v", c, got)
		}
	}
}

func TestBacktrackingMatcherEndsAndFires(t *testing.T) {
	matcher, err := Matcher("^(a+)+$")
	if err != nil || !matcher.Matches(strings.Repeat("a", 60)+"b") {
		t.Fatalf("the guard lapsed (%v)", err)
	}
}

func bash(command string) map[string]any { return map[string]any{"command": command} }

func TestS1_GrantsCoversEveryPart(t *testing.T) {
	var rules []Rule
	for _, text := range []string{"Bash(git status:*)", "Bash(echo *)", "Bash(/my plugin/run.sh:*)", `Bash("/q/a b.sh" *)`,
		"Bash(scripts/*)", "Bash(rm a.txt)", "Bash(CI=1 npm test)", "Bash(date > now)", "Bash(* --version)", "Bash(test:*)", "Read"} {
		rules = append(rules, ParseRule(text))
	}
	for want, commands := range map[bool][]string{
		true: {
			"git status", "git  'status' -s && echo ok", `"/my plugin/run.sh" "$1"`, `"/q/a b.sh" x`, "echo $(git status)",
			"git status 2>&1 >/dev/null", "rm a.txt", "CI=1 npm test", "date > now", "scripts/a.sh", "echo $((1+2)) ${a[0]} ${b:-c}",
			"echo <<EOF\ntext\nEOF", "if git status; then echo a; fi", `echo "${a[@]}"`,
		},
		false: {
			"", "# nothing", "git push", "git status; rm x", "git status | sh", "git status > f", "git status >> f", "git status >& f",
			"git status &> f", "git status <> f", "{ git status; } > f", "> f", "echo $(rm x)", "echo `rm x`", "echo <(rm x)",
			"echo <<EOF\n$(rm x)\nEOF", "echo ${a:-$(rm x)}", "git $X", "$X status", "git status$X", "sudo git status",
			"PATH=/x git status", "PATH=/x; git status", "export PATH=/x; git status", "for PATH in /x; do git status; done",
			"LD_PRELOAD=x node --version", "echo $((x))", "echo ${a[x]}", "echo ${!x}", "echo ${x@P}", "echo ${PATH:=x}",
			"echo a < /dev/tcp/localhost/1", "scripts/../../bin/rm x", "rm a.txt b.txt", "rm a.txt $X", `echo "open`,
			"git() { rm x; }; git status", "[[ -v x ]]", "git status-all", "test -v 'a[$(rm x)]'",
		},
	} {
		for _, command := range commands {
			if Grants(rules, "Bash", bash(command), "/project") != want {
				t.Errorf("%q: granted should be %v", command, want)
			}
		}
	}
	if !Grants([]Rule{ParseRule("Bash")}, "Bash", bash("x > f"), "/project") {
		t.Error("a rule with no pattern grants the whole tool")
	}
}

func TestFiresWhenUnsure(t *testing.T) {
	for _, command := range []string{"$X push", "sudo -u me git push", `g\it push`, `$'\x67it' push`, "env A=1 git push", "time git push", "cat <<E\n$(git push)\nE"} {
		if !ParseRule("Bash(git *)").Fires("Bash", bash(command), "/project") {
			t.Errorf("%q did not fire", command)
		}
	}
}

func TestRulesOnOtherTools(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for _, c := range []struct {
		rule, tool, key, value string
		grants, denies         bool
	}{
		{"Read(*.md)", "Read", "file_path", "/project/docs/a.md", true, true},
		{"Read(*.md)", "Read", "file_path", "/project/A.MD", false, true},
		{"Read(*.md)", "Read", "file_path", "/project/../other/a.md", false, true},
		{"Read(docs)", "Read", "file_path", "/project/docs/a.md", true, true},
		{"Read(docs/**)", "Read", "file_path", "/project-two/docs/a.md", false, false},
		{"Read(docs/**)", "Read", "file_path", "docs/a.md", true, true},
		{"Read(//etc/**)", "Read", "file_path", "/etc/hosts", true, true},
		{"Read(~/.ssh/*)", "Read", "file_path", "/home/me/.ssh/config", true, true},
		{"Read(a)", "Read", "other", "a", false, true},
		{"Edit(src/**)", "Write", "file_path", "/project/src/a", true, true},
		{"Skill(p:s)", "Skill", "skill", "p:s", true, true},
		{"Skill(p:*)", "Skill", "skill", "p:s", true, true},
		{"Task(Explore)", "Agent", "subagent_type", "Plan", false, false},
		{"WebFetch(domain:example.com)", "WebFetch", "url", "https://EXAMPLE.com:8/a", true, true},
		{"WebFetch(domain:example.com)", "WebFetch", "url", "https://example.com@other.test/", false, false},
		{"mcp__db", "mcp__db__query", "", "", true, true},
		{"mcp__db__*", "mcp__db__query", "", "", true, true},
		{"mcp__db", "mcp__db2__query", "", "", false, false},
	} {
		rule, input := ParseRule(c.rule), map[string]any{c.key: c.value}
		if Grants([]Rule{rule}, c.tool, input, "/project") != c.grants || rule.Denies(c.tool, input, "/project") != c.denies {
			t.Errorf("wrong answer for %+v", c)
		}
	}
}

func FuzzShellRules(f *testing.F) {
	f.Add("git status && echo \"`a \\`b\\``\" ${a[1]:2:3} <<E\n$(x)\nE")
	f.Add("declare -a x=(1 2); [[ a < b ]] >&2; echo $'\\x41' $(())")
	rule := ParseRule("Bash(git status:*)")
	f.Fuzz(func(t *testing.T, command string) {
		if Grants([]Rule{rule}, "Bash", bash(command), "/p") && !rule.Fires("Bash", bash(command), "/p") {
			t.Errorf("%q is granted by a rule that does not fire on it", command)
		}
	})
}
