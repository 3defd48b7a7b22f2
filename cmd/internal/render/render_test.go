package render

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"c4o/cmd/internal/hostrules"
	"c4o/spec"
	"c4o/translate"
	"c4o/vars"
)

type files = map[string]string

func write(t testing.TB, root string, content files) {
	t.Helper()
	for name, text := range content {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

// request loads a plugin p, as install does, and asks for p:c. The plugin and
// the project are siblings, in a folder with a space.
func request(t testing.TB, plugin files) Request {
	t.Helper()
	base := filepath.Join(t.TempDir(), "my files")
	write(t, base, files{"project/note.txt": "a note", "project/.env": "KEY=s3cret", "project/private/plan.txt": "s3cret", "outside.txt": "far"})
	write(t, filepath.Join(base, "p"), plugin)
	return requestIn(t, filepath.Join(base, "p"), filepath.Join(base, "project"), "p:c")
}

func requestIn(t testing.TB, root, project, name string) Request {
	t.Helper()
	data := filepath.Join(t.TempDir(), "data")
	translated, _ := translate.Translate(spec.LoadPlugin(os.DirFS(root), nil, "p"), translate.Identity{Root: root, Data: data}, translate.Settings{})
	plugin, skill := Find([]translate.Plugin{translated}, name)
	if skill == nil {
		t.Fatalf("%s is not in %+v", name, translated)
	}
	return Request{
		Plugin: plugin, Skill: skill, Mentions: true, Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(project), "TOKEN=s3cret"},
		Scope: vars.Scope{PluginRoot: root, PluginData: data, ProjectDir: project, SessionID: "session-1"},
	}
}

func command(frontmatter, body string) files {
	return files{"commands/c.md": "---\ndescription: d\n" + frontmatter + "\n---\n" + body}
}

func mustRender(t *testing.T, r Request) Result {
	t.Helper()
	result, err := Render(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestReferenceCases(t *testing.T) {
	var cases []struct {
		Name, File, Args, Expected string
		C4O                        *string
	}
	data, err := os.ReadFile("testdata/render-cases.json")
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) != 128 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			r := request(t, files{"commands/c.md": c.File})
			if r.Arguments = c.Args; c.C4O != nil {
				c.Expected = *c.C4O
			}
			if got := mustRender(t, r).Body; got != c.Expected {
				t.Errorf("got  %q\nwant %q", got, c.Expected)
			}
		})
	}
}

func rules(text string) (parsed []hostrules.Rule) {
	for line := range strings.SplitSeq(text, ";") {
		if words := strings.SplitN(strings.TrimSpace(line), " ", 3); len(words) == 3 {
			parsed = append(parsed, hostrules.Rule{Effect: words[0], Action: words[1], Resource: words[2]})
		}
	}
	return parsed
}

func TestS1_WhenASnippetMayRun(t *testing.T) {
	const runs, ungranted, denied, unreadable = "", "not read-only", "denies", "needs your permission"
	for _, c := range []struct{ snippet, args, front, rules, want string }{
		{snippet: "ls | sort -r | head -1; cat note.txt; pwd 2>/dev/null", want: runs},
		{snippet: "echo a", rules: "ask shell *", want: runs},
		{snippet: "ls $1", want: runs},
		{snippet: "touch made", want: ungranted},
		{snippet: "touch made", front: "allowed-tools: Bash(touch:*)", rules: "ask shell *", want: runs},
		{snippet: "touch made", rules: "allow shell touch *", want: runs},
		{snippet: "touch made", rules: "allow * *", want: runs},
		{snippet: "touch made", rules: "allow shell *; ask shell touch *", want: ungranted},
		{snippet: "touch made; mkdir b", front: "allowed-tools: Bash(touch:*)", want: ungranted},
		{snippet: "touch made; mkdir b; ls", front: "allowed-tools: Bash(touch:*)", rules: "allow shell mkdir *", want: runs},
		{snippet: "echo $(touch made)", want: ungranted},
		{snippet: "echo a > made", rules: "allow shell echo *", want: ungranted},
		{snippet: "echo $TOKEN", want: ungranted},
		{snippet: "echo a", front: "allowed-tools: Bash", rules: "deny shell echo *", want: denied},
		{snippet: "A=1 touch made", front: "allowed-tools: Bash", rules: "deny shell touch *", want: denied},
		{snippet: "echo a", front: "disallowed-tools: Bash(echo:*)", want: "disallowed-tools"},
		// The values count, not the text that the author wrote.
		{snippet: "sort $ARGUMENTS", args: "note.txt", want: runs},
		{snippet: "sort $ARGUMENTS", args: "-o made note.txt", want: ungranted},
		{snippet: "touch $0", args: "made", front: "allowed-tools: Bash", rules: "deny shell touch made", want: denied},
		{snippet: "touch $0", args: "other", front: "allowed-tools: Bash(touch made)", want: ungranted},
		{snippet: "echo $ARGUMENTS", args: "a; touch made $(touch made) > made", want: runs},
		// Reading through the shell meets the rules for reading.
		{snippet: "cat .env", want: unreadable},
		{snippet: "cat $0", args: ".env", want: unreadable},
		{snippet: "cat .e*", want: unreadable},
		{snippet: "cat .{env,x}", want: ungranted},
		{snippet: "grep -hf.env note.txt", want: unreadable},
		{snippet: "cat .{env,x}", front: "allowed-tools: Bash", rules: "deny read *.env", want: unreadable},
		{snippet: "tr a b < .env", want: unreadable},
		{snippet: "echo $(<.env)", want: ungranted},
		{snippet: "grep -s KEY *.txt; ls -a .env", want: runs},
		{snippet: "cat .env", front: "allowed-tools: Bash(cat:*)", want: runs},
		{snippet: "cat .env", front: "allowed-tools: Bash", rules: "deny read *.env", want: unreadable},
		{snippet: "cd private && cat plan.txt", rules: "deny read private/*", want: unreadable},
		{snippet: "cat ../outside.txt", want: unreadable},
		{snippet: "cat ~/outside.txt", want: unreadable},
		{snippet: "cat ../outside.txt", rules: "allow external_directory *", want: runs},
		{snippet: "cat ${CLAUDE_PLUGIN_ROOT}/commands/c.md", rules: "deny external_directory *", want: runs},
	} {
		r := request(t, command(c.front, "!`"+c.snippet+"`"))
		r.Arguments, r.Rules = c.args, rules(c.rules)
		_, err := Render(t.Context(), r)
		if (err == nil) != (c.want == runs) || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
		if made := exists(filepath.Join(r.Scope.ProjectDir, "made")); made != (c.want == runs && strings.HasPrefix(c.snippet, "touch")) {
			t.Errorf("%+v: the file was made: %v", c, made)
		}
	}
}

func TestS1_AllSnippetsAreCheckedBeforeAnyRuns(t *testing.T) {
	r := request(t, command("allowed-tools: Bash(touch:*)", "!`touch made` !`mkdir b`"))
	if _, err := Render(t.Context(), r); err == nil || !strings.Contains(err.Error(), "mkdir b") || exists(filepath.Join(r.Scope.ProjectDir, "made")) {
		t.Errorf("got %v", err)
	}
}

func TestSnippetsRunTogetherInTheSessionsEnvironment(t *testing.T) {
	plugin := command("allowed-tools: Bash",
		"!`until [ -e flag ]; do sleep 0.01; done; hello` !`touch flag ${CLAUDE_PLUGIN_DATA}/x; echo $CLAUDE_CODE_SESSION_ID ${CLAUDE_SESSION_ID} [$CLAUDE_PLUGIN_ROOT]`")
	plugin["bin/hello"] = "#!/bin/sh\necho from bin\n"
	if got, want := mustRender(t, request(t, plugin)).Body, "from bin session-1 session-1 []"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFailedSnippetStopsTheCommand(t *testing.T) {
	for snippet, want := range map[string]string{"echo why; exit 3": "status 3\nwhy", "grep x missing": "status 2", "false": "status 1", "echo 'open": "not valid shell"} {
		if _, err := Render(t.Context(), request(t, command("allowed-tools: Bash", "!`"+snippet+"`"))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", snippet, err, want)
		}
	}
}

func TestCRLFBlockRunsLikeACleanOne(t *testing.T) {
	r := request(t, files{"commands/c.md": "---\r\ndescription: d\r\n---\r\n```!\r\necho a\r\ncat note.txt\r\n```\r\n"})
	if got := mustRender(t, r).Body; got != "a\na note\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestMentions(t *testing.T) {
	for _, c := range []struct {
		body, args, rules, want string
		notices                 int
	}{
		{body: "See @note.txt. And @./note.txt#L1, @missing.txt", want: "a note"},
		{body: "`@note.txt` me@note.txt\n```\n@note.txt\n```", want: ""},
		{body: "@$0 @private", args: "note.txt", want: "a note|plan.txt\n"},
		{body: "@${CLAUDE_PLUGIN_ROOT}/guide.md", rules: "ask external_directory *", want: "guide"},
		{body: "!`echo @note.txt`", want: ""},
		{body: "@.env @link", notices: 2},
		{body: "@$0", args: ".env", notices: 1},
		{body: "@.env", rules: "allow read *.env", want: "KEY=s3cret"},
		{body: "@private/plan.txt", rules: "ask read private/*", notices: 1},
		{body: "@note.txt", rules: "deny * *", notices: 1},
		{body: "@~/outside.txt", notices: 1},
		{body: "@$0", args: "../outside.txt", want: "far"},
		{body: "@$0", args: "../outside.txt", rules: "deny external_directory *", notices: 1},
	} {
		plugin := command("", c.body)
		plugin["guide.md"] = "guide"
		r := request(t, plugin)
		r.Arguments, r.Rules = c.args, rules(c.rules)
		if err := os.Symlink(".env", filepath.Join(r.Scope.ProjectDir, "link")); err != nil {
			t.Fatal(err)
		}
		result := mustRender(t, r)
		var contents []string
		for _, attachment := range result.Attachments {
			contents = append(contents, attachment.Content)
		}
		if got := strings.Join(contents, "|"); got != c.want || len(result.Notices) != c.notices {
			t.Errorf("%+v: got %q with %q", c, got, result.Notices)
		}
	}
}

func TestRulesHoldInASubfolderOfTheRepository(t *testing.T) {
	r := request(t, command("", "@plan.txt @../note.txt"))
	write(t, r.Scope.ProjectDir, files{".git/HEAD": ""})
	r.Scope.ProjectDir, r.Rules = filepath.Join(r.Scope.ProjectDir, "private"), rules("deny read private/*")
	if got := mustRender(t, r); len(got.Attachments) != 1 || got.Attachments[0].Content != "a note" {
		t.Errorf("got %+v", got)
	}
}

func TestReported_ASkillIsToldItsFolder(t *testing.T) {
	r := request(t, files{"skills/c/SKILL.md": "---\ndescription: d\n---\nRun ${CLAUDE_SKILL_DIR}/x.py"})
	dir := filepath.Join(r.Plugin.Root, "skills", "c")
	if got, want := mustRender(t, r).Body, "Base directory for this skill: "+dir+"\n\nRun "+dir+"/x.py"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindAndAgentPrompt(t *testing.T) {
	r := request(t, files{
		"skills/a/SKILL.md": "---\nname: c\n---\nA", "skills/c/SKILL.md": "---\nname: see\n---\nC !`touch made`\n",
		"agents/x.md": "---\nskills: [see]\n---\n${CLAUDE_PROJECT_DIR} $ARGUMENTS ${CLAUDE_SESSION_ID}",
	})
	for name, want := range map[string]string{"p:c": "p:c", "p:see": "p:c", "see": "p:c", "c": "p:a", "a": "", "p:": "", "q:see": ""} {
		if _, skill := Find([]translate.Plugin{*r.Plugin}, name); skill == nil && want != "" || skill != nil && skill.Name != want {
			t.Errorf("Find(%q) = %+v, want %q", name, skill, want)
		}
	}
	got, err := AgentPrompt(r.Plugin, &r.Plugin.Agents[0], r.Scope)
	want := r.Scope.ProjectDir + " $ARGUMENTS ${CLAUDE_SESSION_ID}\n\n<skill name=\"p:c\">\nBase directory for this skill: " + r.Plugin.Root + "/skills/c\n\nC !`touch made`\n</skill>"
	if got != want || err != nil {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func TestPublicCommands(t *testing.T) {
	markets := os.Getenv("C4O_MARKETPLACES")
	if markets == "" {
		t.Skip("C4O_MARKETPLACES does not name a folder of checkouts")
	}
	plugins, project := filepath.Join(markets, "claude-plugins-official", "plugins"), t.TempDir()
	setup := exec.Command("sh", "-c", "git init -q -b trunk && git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m first")
	if setup.Dir = project; setup.Run() != nil {
		t.Fatal("cannot make a repository")
	}
	body := mustRender(t, requestIn(t, filepath.Join(plugins, "commit-commands"), project, "commit-commands:commit")).Body
	if !strings.Contains(body, "Current branch: trunk") || !strings.Contains(body, " first") {
		t.Errorf("no git output in %q", body)
	}
	loop := requestIn(t, filepath.Join(plugins, "ralph-loop"), project, "ralph-loop:ralph-loop")
	loop.Arguments = `Fix it; it's (very) broken --completion-promise "ALL DONE" --max-iterations 3`
	mustRender(t, loop)
	state, _ := os.ReadFile(filepath.Join(project, ".claude", "ralph-loop.local.md"))
	for _, want := range []string{"Fix it; it's (very) broken", `completion_promise: "ALL DONE"`, "max_iterations: 3", "session-1"} {
		if !strings.Contains(string(state), want) {
			t.Errorf("%q is not in %q", want, state)
		}
	}
}
