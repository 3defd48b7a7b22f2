package vars

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func runShell(t fataler, shell, script string, env []string) string {
	t.Helper()
	command := exec.Command(shell, "-c", script)
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "OWN=own"}, env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// runSnippet also holds that what the rules judge does the same as what runs.
func runSnippet(t fataler, source, typed string) string {
	t.Helper()
	pieces, err := scope.Body("```!\n"+source+"\n```", typed, []string{"first", "second", "third"})
	if err != nil {
		t.Fatalf("%v", err)
	}
	snippet := pieces[1].Snippet
	output := runShell(t, "bash", snippet.Script, snippet.Env)
	if judged := runShell(t, "bash", snippet.Literal, snippet.Env); judged != output && !strings.Contains(source, "<<") {
		t.Fatalf("%s printed %q, but %s printed %q", snippet.Script, output, snippet.Literal, judged)
	}
	return output
}

// contexts each print "<", a value and ">", with the placeholder at @.
var contexts = []string{
	`printf '<%s>' @`,
	`printf '<%s>' "@"`,
	`printf '<%s>' '@'`,
	`printf %s '<@>'`,
	`printf %s \<@\>`,
	`printf %s "<$NONE@>"`,
	`printf %s "$(printf '<%s>' @)"`,
	"printf %s \"`printf '<%s>' '@'`\"",
	`x=@; printf '<%s>' "$x"`,
	`printf '<%s>' "${NONE:-@}"`,
	`printf '<%s>' ${NONE:-@}`,
	`for x in @; do printf '<%s>' "$x"; done`,
	`case @ in @) printf '<%s>' @;; esac`,
	`f() { printf '<%s>' @; }; f # @`,
	"cat <<E | tr -d '\\n'\n<@>\nE",
	"cat <<'E' | tr -d '\\n'\n<@>\nE",
	"cat <<-\"E\" | tr -d '\\n'\n\t<@>\n\tE",
	`sh -c 'printf "<%s>" @'`,
	`bash -ec "printf '<%s>' '@'$NONE"`,
	`eval printf "'<%s>'" @`,
	`sh -c "sh -c 'printf \"<%s>\" @'"`,
}

func checkContext(t fataler, context, text string) {
	t.Helper()
	want := "<" + text + ">"
	if strings.Contains(context, "<<") {
		want = strings.ReplaceAll(want, "\n", "")
	}
	withOption := Scope{Options: Options{"k": {Value: text, Set: true}}}
	source := strings.ReplaceAll(context, "@", "${user_config.k}")
	script, env := withOption.Shell(source)
	if got := runShell(t, "sh", script, env); got != want {
		t.Fatalf("the hook %s became %s and printed %q, want %q", source, script, got, want)
	}
	pieces, err := withOption.Body("```!\n"+source+"\n```", "", nil)
	if err != nil {
		t.Fatalf("%v", err)
	}
	for _, script := range []string{pieces[1].Snippet.Script, pieces[1].Snippet.Literal} {
		if got := runShell(t, "bash", script, pieces[1].Snippet.Env); got != want {
			t.Fatalf("the snippet %s became %s and printed %q, want %q", source, script, got, want)
		}
	}
}

func TestS2_AValueIsDataInEveryQuotingContext(t *testing.T) {
	for _, context := range contexts {
		checkContext(t, context, "it's \"a\"  $(echo b) `echo c`; echo * \\ $OWN\nE\n#end")
	}
}

func TestS2_AnyValueIsData(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("aE '\"\\$`(){}[];&|<>*?!#~=\n\té")))
	for seed := range 60 {
		checkContext(t, rapid.SampledFrom(contexts).Example(seed), text.Example(seed))
	}
}

func TestS2_ArgumentsAreSplitOnce(t *testing.T) {
	for _, c := range []struct{ source, typed, want string }{
		{`printf '<%s>' x$ARGUMENTS.`, `a "b c" *`, "<xa><b c><*.>"},
		{`printf '<%s>' $ARGUMENTS $third $2 end`, "", "<end>"},
		{`printf '<%s>' $third#x "$third" $OWN$0`, "a", "<#x><><owna>"},
		{`a=($ARGUMENTS); printf '<%s>' "${a[@]}"`, `a "b c"`, "<a><b c>"},
		{`a=($ARGUMENTS); for x in $ARGUMENTS; do echo x; done; echo ${#a[@]}`, "", "0\n"},
		{`x=$ARGUMENTS; printf '<%s>' "$x"`, `a "b c"`, "<a b c>"},
		{`[[ -n $first ]] || echo empty`, "", "empty\n"},
		{`[[ abc == $0 ]] || echo literal`, "a*", "literal\n"},
		{`printf %s $'\t$0\t'`, `a\n`, "\ta\\n\t"},
		{`cat <<< $ARGUMENTS`, "a;  b", "a; b\n"},
		{"cat <<'E'\n$OWN \\$0 \\n $(echo x) $0\nE", "a", "$OWN $0 \\n $(echo x) a\n"},
		{`echo $(( $0 + 1 )); [[ $0 -gt 1 ]] && echo more`, "2", "3\nmore\n"},
		{`set -- x y; echo $2; f() { echo $1; }; f z`, "", "y\nz\n"},
		{`sh -c 'echo $1' _ inner`, "", "inner\n"},
		{`sh -c "echo $OWN $(echo $0) $1"`, "a b;c", "own a b;c\n"},
		{`$ARGUMENTS`, "echo a; echo b", "a; echo b\n"},
		{`$ARGUMENTS`, "", ""},
	} {
		if got := runSnippet(t, c.source, c.typed); got != c.want {
			t.Errorf("%s with %q printed %q, want %q", c.source, c.typed, got, c.want)
		}
	}
}

func TestS2_ArithmeticTakesOnlyNumbers(t *testing.T) {
	for _, source := range []string{
		`echo $(( $0 ))`, `(( "$0" > 1 ))`, `let x=$0`, `[[ $0 -eq 1 ]]`, `[[ "$0" -lt 1 ]]`, `[[ '$0' -lt 1 ]]`, `echo ${a[$0]}`, `echo ${x:$0}`, `a[$0]=1`,
		`for ((i = 0; i < $0; i++)); do :; done`, `sh -c 'echo $(($0))'`,
	} {
		if _, err := scope.Body("!`"+source+"`", "'a[$(echo ran)]'", nil); err == nil || !strings.Contains(err.Error(), "whole number") {
			t.Errorf("%s: got %v, want a refusal", source, err)
		}
	}
}

func TestS2_HookPathsMayHoldSpaces(t *testing.T) {
	script, env := scope.Shell(`printf '<%s>' ${CLAUDE_PLUGIN_ROOT}/a "${CLAUDE_PLUGIN_ROOT}/b" '${CLAUDE_PLUGIN_ROOT}' \${CLAUDE_PLUGIN_ROOT}`)
	equal(t, runShell(t, "sh", script, append(env, scope.Environ()...)), "</my plugins/p/a></my plugins/p/b><${CLAUDE_PLUGIN_ROOT}><${CLAUDE_PLUGIN_ROOT}>")

	const usual = "bash  ${CLAUDE_PROJECT_DIR}/a.sh   # kept"
	script, _ = scope.Shell(usual)
	equal(t, script, usual)
}

func TestS2_AHookPathIsDataInEverySpelling(t *testing.T) {
	awkward := scope
	awkward.PluginRoot = `/it's a "dir" $OWN;*`
	for _, text := range []string{
		`printf '<%s>' $CLAUDE_PLUGIN_ROOT/a`,
		`printf '<%s>' ${CLAUDE_PLUGIN_ROOT:-.}/a`,
		`printf '<%s>' "${CLAUDE_PLUGIN_ROOT-$(pwd)}"/a`,
		`printf '<%s>' ${CLAUDE_PLUGIN_ROOT_2:-${CLAUDE_PLUGIN_ROOT}}/a`,
		`bash -c "printf '<%s>' ${CLAUDE_PLUGIN_ROOT}/a"`,
		`bash -c "printf '<%s>' \"${CLAUDE_PLUGIN_ROOT}/a\""`,
		`bash -c "printf '<%s>' '${CLAUDE_PLUGIN_ROOT}/a'"`,
		`bash -c "printf '<%s>' \$CLAUDE_PLUGIN_ROOT/a"`,
		`bash -c 'printf "<%s>" ${CLAUDE_PLUGIN_ROOT}/a'`,
		`eval printf "'<%s>'" $CLAUDE_PLUGIN_ROOT/a`,
	} {
		script, env := awkward.Shell(text)
		if got := runShell(t, "sh", script, append(env, awkward.Environ()...)); got != "<"+awkward.PluginRoot+"/a>" {
			t.Errorf("%s became %s, which printed %s", text, script, got)
		}
	}
}

func TestI7_AnUnknownOptionStaysLiteralInAHook(t *testing.T) {
	script, env := scope.Shell(`printf '<%s>' ${user_config.nope} "${user_config.nope}"`)
	equal(t, runShell(t, "sh", script, env), "<${user_config.nope}><${user_config.nope}>")
}

func TestS2_HookSecretStaysOffTheCommandLine(t *testing.T) {
	script, env := scope.Shell("printf '<%s>' ${user_config.token} ${user_config.optional}")
	if strings.Contains(script, "s3cret") {
		t.Errorf("the secret is in %q", script)
	}
	equal(t, runShell(t, "sh", script, env), "<s3cret><>")
}

func TestHookThatCannotBeParsedFailsWithoutBlocking(t *testing.T) {
	script, _ := scope.Shell("echo '${user_config.token}")
	output, err := exec.Command("sh", "-c", script).CombinedOutput()
	if err == nil || err.Error() != "exit status 1" || !strings.Contains(string(output), "not valid shell") {
		t.Errorf("got %v, %q", err, output)
	}
}

func TestDeepScriptsEndAtOnce(t *testing.T) {
	for source, want := range map[string]string{
		strings.Repeat("eval ", 100) + "$0": "nests more than",
		strings.Repeat("$(", 1<<20):         "longer than",
		"echo " + strings.Repeat("$(($(echo ", 100) + "$0" + strings.Repeat(") ))", 100): "<nil>",
	} {
		if _, err := scope.Body("!`"+source+"`", "1", nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.30s: got %v, want %q", source, err, want)
		}
	}
}
