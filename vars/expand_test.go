package vars

import (
	"slices"
	"strings"
	"testing"
)

var scope = Scope{
	PluginRoot: "/my plugins/p", PluginData: "/data/p", ProjectDir: "/project",
	Options: Options{
		"name":     {Value: "Ada", Set: true},
		"token":    {Value: "s3cret", Set: true, Sensitive: true},
		"level":    {Value: "2", Default: true},
		"optional": {},
		"needed":   {Required: true},
		"tricky":   {Value: "${CLAUDE_PLUGIN_ROOT} ${HOME} $0", Set: true},
	},
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func bodyText(t *testing.T, body, typed string, names ...string) string {
	t.Helper()
	pieces, err := scope.Body(body, typed, names)
	if err != nil || len(pieces) != 1 {
		t.Fatalf("Body(%q) = %v, %v; want one piece of text", body, pieces, err)
	}
	return pieces[0].Text
}

func TestI1_HostPlaceholdersPassThrough(t *testing.T) {
	const text = "{env:HOME} ${env:HOME} {file:/etc/hostname}"
	env := map[string]string{"HOME": "/home", "env": "x"}
	withEnv, unset := scope.WithEnv(text, env)
	script, _ := scope.Shell(text)
	for _, got := range []string{scope.Text(text), scope.Plain(text), withEnv, script, scope.WithAllowed(text, env, []string{"HOME"}), bodyText(t, text, "")} {
		equal(t, got, text)
	}
	if len(unset) > 0 {
		t.Errorf("unset = %v", unset)
	}
}

func TestI2_PlainSubstitution(t *testing.T) {
	t.Setenv("FROM_PROCESS", "leak")
	const text = "${CLAUDE_PLUGIN_ROOT}|${CLAUDE_PLUGIN_DATA}|${CLAUDE_PROJECT_DIR}|${user_config.name}|${user_config.level}|${user_config.optional}|${FROM_PROCESS}|${CLAUDE_SKILL_DIR}"
	equal(t, scope.Text(text), "/my plugins/p|/data/p|/project|Ada|2|${user_config.optional}|${FROM_PROCESS}|${CLAUDE_SKILL_DIR}")
	equal(t, scope.Plain(text), "/my plugins/p|/data/p|/project|Ada|2||${FROM_PROCESS}|${CLAUDE_SKILL_DIR}")
	inSkill := Scope{SkillDir: "/s", SessionID: "id"}
	equal(t, inSkill.Text("${CLAUDE_SKILL_DIR} ${CLAUDE_SESSION_ID} ${CLAUDE_EFFORT}"), "/s id medium")
}

func TestI3_SubstitutionWithAnEnvironment(t *testing.T) {
	t.Setenv("FROM_PROCESS", "leak")
	env := map[string]string{"SET": "v", "EMPTY": "", "CLAUDE_PLUGIN_ROOT": "/another"}
	for _, c := range []struct{ text, want, unset string }{
		{"${SET} ${SET:-d} $SET", "v v $SET", ""},
		{"[${EMPTY}] [${EMPTY:-d}]", "[] []", ""},
		{"${NO:-d} ${NO:-} ${NO:-a:-b}", "d  a:-b", ""},
		{"${NO:-${CLAUDE_PLUGIN_ROOT}/x} ${NO:-${SET}}", "/my plugins/p/x v", ""},
		{`${NO:-{"a":1}}`, `{"a":1}`, ""},
		{"${NO} ${FROM_PROCESS} ${NO}", "${NO} ${FROM_PROCESS} ${NO}", "FROM_PROCESS NO"},
		{"${user_config.token} [${user_config.optional}] ${user_config.optional:-d}", "s3cret [] d", ""},
		{"[${user_config.needed}] ${user_config.undeclared}", "[] ${user_config.undeclared}", "user_config.needed"},
		{"${ ${SET ${1} ${}", "${ ${SET ${1} ${}", ""},
	} {
		got, unset := scope.WithEnv(c.text, env)
		equal(t, got, c.want)
		equal(t, strings.Join(unset, " "), c.unset)
	}
}

func TestI5_OnlyAllowedVariablesAreSeen(t *testing.T) {
	env := map[string]string{"TOKEN": "t", "SECRET": "s"}
	got := scope.WithAllowed("${TOKEN} $TOKEN $TOKENS ${SECRET} $SECRET ${SECRET:-d} ${UNSET:-${SECRET}} ${UNSET}", env, []string{"TOKEN", "UNSET"})
	equal(t, got, "t t $TOKENS ${SECRET} $SECRET ${SECRET:-d} ${SECRET} ${UNSET}")
}

func TestI6_NoSensitiveOptionReachesTheModel(t *testing.T) {
	const remark = "[sensitive option 'token' not available in skill content]"
	equal(t, scope.Text("${user_config.token}"), remark)
	equal(t, bodyText(t, "${user_config.token}", ""), remark)
	equal(t, runSnippet(t, "echo ${user_config.token}", ""), remark+"\n")
}

func TestI7_InsertedValuesAreNeverScanned(t *testing.T) {
	const tricky = "${CLAUDE_PLUGIN_ROOT} ${HOME} $0"
	withEnv, _ := scope.WithEnv("${user_config.tricky}|${A}", map[string]string{"HOME": "/home", "A": "${HOME}"})
	equal(t, withEnv, tricky+"|${HOME}")
	equal(t, bodyText(t, "${user_config.tricky}|$0|${NOPE}", "${user_config.name}"), tricky+"|${user_config.name}|${NOPE}")
	equal(t, bodyText(t, "$0`echo hi` $$1", "! {CLAUDE_PLUGIN_ROOT}"), "!`echo hi` ${CLAUDE_PLUGIN_ROOT}")
}

func TestF_EnvironHoldsThePaths(t *testing.T) {
	equal(t, strings.Join(scope.Environ(), "|"), "CLAUDE_PLUGIN_ROOT=/my plugins/p|CLAUDE_PLUGIN_DATA=/data/p|CLAUDE_PROJECT_DIR=/project")
}

// The expected values below were recorded from Claude Code 2.1.358.

func TestSplitArguments(t *testing.T) {
	for text, want := range map[string][]string{
		`a"b"c k="v" ("a") 'a'b "a":"b" a""`: {"abc", "k=v", "(a)", "ab", "a:b", "a"},
		`{"a":"b"} ["x","y"] {"a b"} x{"a"}`: {`{"a":"b"}`, `["x","y"]`, `{"a b"}`, `x{"a"}`},
		`a\"b a\$b a\*b a\_b a\1b {a\ b}`:    {`a"b`, "a$b", "a*b", `a\_b`, `a\1b`, "{a b}"},
		`"a\\" 'a\' "x\ny"`:                  {`a\\`, `a\`, `x\ny`},
		"“a b” c\u00a0d e\u3000f":            {"“a", "b”", "c\u00a0d", "e\u3000f"},
	} {
		if got := SplitArguments(text); !slices.Equal(got, want) {
			t.Errorf("SplitArguments(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPositionsThatAreLeftAlone(t *testing.T) {
	for body, want := range map[string]string{
		"awk '{ print $1, $2 }' $1":                          "awk '{ print $1, $2 }' b",
		"gawk -F' ' '{print $1}' $1":                         "gawk -F' ' '{print $1}' b",
		`awk '{print $1 " " $2}'`:                            `awk '{print b " " c}'`,
		"awk -v a=$1 '{print $2}'":                           "awk -v a=b '{print c}'",
		"awk '/x/ {print $1}'":                               "awk '/x/ {print b}'",
		`$1,0000 $1.5x \$10 $1é`:                             `b,0000 $1.5x $10 bé`,
		`\$ARGUMENTS[0] $ARGUMENTS[99999999999999999999] $0`: `$ARGUMENTS[0] $ARGUMENTS[99999999999999999999] a`,
	} {
		equal(t, bodyText(t, body, "a b c"), want)
	}
}

func FuzzBody(f *testing.F) {
	for _, seed := range []string{"$0 $ARGUMENTS[1] \\$a ${user_config.name}", "!`echo '$1' \"$a\" $(( $0 ))`", "```!\ncat <<'E'\n$0\nE\n```", "!`sh -c \"x $0 $HOME\"`"} {
		f.Add(seed, `1 "b c" it's`)
	}
	f.Fuzz(func(t *testing.T, body, typed string) {
		pieces, err := scope.Body(body, typed, []string{"a"})
		if err == nil && len(pieces) != 2*len(FindSnippets(body))+1 {
			t.Errorf("%d pieces for %d snippets", len(pieces), len(FindSnippets(body)))
		}
		if text := scope.Text(body); strings.Contains(text, "s3cret") && !strings.Contains(body, "s3cret") {
			t.Errorf("a secret reached %q", text)
		}
		scope.WithEnv(body, nil)
		scope.Shell(body)
	})
}

func BenchmarkBody(b *testing.B) {
	body := strings.Repeat("Review $ARGUMENTS with ${CLAUDE_PLUGIN_ROOT}/guide.md. It costs $1.50! Then report.\n", 100) + "!`git diff $0`"
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := scope.Body(body, "main next", nil); err != nil {
			b.Fatal(err)
		}
	}
}
