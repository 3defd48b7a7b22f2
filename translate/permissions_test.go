package translate

import (
	"slices"
	"strings"
	"testing"

	"c4o/mcp"
	"c4o/spec/match"
	"c4o/vars"
)

func agentWith(settings Settings, lines ...string) Agent {
	plugin, _ := Translate(load(files{
		"agents/a.md": markdown(lines...), ".mcp.json": `{"db":{"command":"a"},"db_admin":{"command":"b"},"off":{"disabled":true}}`,
	}), Identity{}, settings)
	return plugin.Agents[0]
}

func TestG_AnAgentsListIsClosed(t *testing.T) {
	all := strings.Join(claudeNames(), " ")
	for front, want := range map[string]string{
		"":                           all,
		"tools: '*'":                 all,
		"tools: []":                  "",
		"tools: {Bash: true}":        "",
		"tools: Read, Task":          "Read Agent",
		"tools: Bash(git:*)":         "Bash",
		"disallowedTools: '*'":       "",
		"disallowedTools: {Bash: 1}": "",
		"tools: BashOutput, KillShell, MultiEdit, bash, Grpe, mcp__plugin_p_db":      "",
		"tools: Read, Agent, Bash\ndisallowedTools: Task, Bash(rm:*)":                "Read",
		"tools: Read, Bash, Edit, Write, Agent\ndisallowedTools: shell, patch, task": "Read",
	} {
		agent := agentWith(Settings{}, front)
		permitted := slices.DeleteFunc(claudeNames(), func(tool string) bool { return !agent.Permits(tool) })
		same(t, front, strings.Join(permitted, " "), want)
	}
}

func TestG_MCPIsOptIn(t *testing.T) {
	long := strings.Repeat("long", 20)
	servers := []string{"p:db", "p:db_admin", "github", "off"}
	tools := []string{"p_db_query", "p_db_drop", "p_db_admin_wipe", "github_search", "off_x", mcp.HostToolName("p:db", mcp.ShortTool("p:db", long))}
	const listed = "tools: Read\n"
	for front, want := range map[string]string{
		"":                                               "111111",
		"tools: Read, mcp__plugin_p_db":                  "000000",
		listed + "mcpAllow: ['db:query']":                "100000",
		listed + "mcpAllow: ['db:*', 'off:*']":           "110001",
		listed + "mcpAllow: ['github:*']":                "000100",
		listed + "mcpAllow: ['db:" + long + "']":         "000001",
		listed + "mcpAllow: ['*', query, 'db:query(x)']": "000000",
		listed + "mcpAllow: ['db:*']\ndisallowedTools: mcp__plugin_p_db__drop": "100001",
		listed + "mcpAllow: ['db:*']\ndisallowedTools: ['db:drop']":            "100001",
		listed + "mcpAllow: ['db:*']\ndisallowedTools: p_db_drop":              "100001",
		listed + "mcpAllow: ['db:*']\ndisallowedTools: mcp__db__drop":          "100001",
		"disallowedTools: mcp__plugin_p_db":                                    "001110",
		"disallowedTools: mcp__plugin_p_db__" + long:                           "111110",
		"disallowedTools: ['github:*']":                                        "111011",
		"disallowedTools: mcp__*":                                              "000000",
	} {
		agent, got := agentWith(Settings{}, front), ""
		for _, tool := range tools {
			got += map[bool]string{true: "1", false: "0"}[agent.PermitsMCP(tool, servers...)]
		}
		same(t, front, got, want)
	}
	configured := agentWith(Settings{MCPAllow: map[string][]string{"p:a": {"db:query"}, "p:b": {"db:*"}}}, listed)
	same(t, "from the user's config", configured.MCPAllow, []string{"p:db:query"})
	if agentWith(Settings{}, "disallowedTools: mcp__plugin_p_db__drop").PermitsMCP("p_db_drop") {
		t.Error("a denial lapsed because the server was not known")
	}
}

func TestS1_AnAgentGetsOnlyDenies(t *testing.T) {
	same(t, "no list", agentWith(Settings{}).DeniedActions(V2), nil)
	same(t, "Write alone keeps the shared action", agentWith(Settings{}, "disallowedTools: Edit, Bash").DeniedActions(V1), []string{"bash"})
	same(t, "read-only", strings.Join(agentWith(Settings{}, "tools: Read, Grep, Glob").DeniedActions(V2), " "),
		"edit execute question shell skill subagent todowrite webfetch websearch")
}

func TestS1_AnUnsetOptionCannotWidenARule(t *testing.T) {
	rules := Rules([]string{"Bash(${user_config.tool}*)"}, vars.Scope{Options: vars.Options{"tool": {}}})
	if match.Grants(rules, "Bash", map[string]any{"command": "rm x"}, "") {
		t.Errorf("%v grants rm", rules)
	}
}

func needsNoGrant(script string) bool {
	parts, err := match.SplitShell(script)
	return err == nil && len(Ungranted(nil, script, parts)) == 0
}

func TestS1_ReadOnlyCommands(t *testing.T) {
	for script := range strings.Lines(`echo hi; pwd; ls -la src/*.go 2>/dev/null || true
cat a | grep -c b | head -n 3 | wc -l
git status --short && git diff HEAD@{1} -- src/*.go && git --no-pager log --oneline -10
git branch --show-current; git branch -a; git branch --list 'x*'; git tag; git remote -v; git stash list
git config user.name; git config --get remote.origin.url; git rev-parse --show-toplevel; git symbolic-ref --short HEAD
echo "on $(git branch --show-current) in $PWD as $CLAUDE_CODE_SESSION_ID"
date -u +%Y%m%d; find . -maxdepth 1 -name "x*"; sort -rn -k2 a | uniq -c; test -f a; [ -d b ]
printf '%s\n' a; sed -n 1,5p a; sed 's/^a[bc]*//g'; awk '{print $1}'; jq -r .name a.json; command -v go; cd src && ls
node --version || python3 -V; ls {a,b}/[xy]; git log @{u}..HEAD; grep -E '[a]{2}' ~/*.md ../*/a`) {
		if !needsNoGrant(script) {
			t.Errorf("not taken as read-only: %s", script)
		}
	}
	for script := range strings.Lines(`rm a
./ls
node --version a.js
cat .e{n..n}v
cat {/etc/passwd,a}
cat .[[:alpha:]]nv
cat ~+/.env
cat ~root/a
tr a b < ~+/.env
cat .*/a
cd -
cd ~root
ls() { ls | ls; }
echo a > b
{ ls; } >> b
echo $(touch a)
cat <(touch a)
ls() { touch a; }; ls
PATH=. ls
A=1
echo $TOKEN
echo "${TOKEN:-x}"
echo ${!HOME}
cat <<< "$TOKEN"
cat $(echo a)
case $TOKEN in a*) echo a;; esac
env
sh -c ls
xargs ls
git diff --output=a
git diff --outp a
git log --output a
git diff --ext-diff
git diff *
git diff {--output=a,HEAD}
git -c core.pager=x log
git -C other status
cd other && git status
git grep -Ox a
git branch new
git branch -D old
git branch --list -d old
git tag v1
git stash
git remote add a b
git remote -v add a b
git reflog expire --all
git config user.name x
git config --list
git symbolic-ref HEAD refs/heads/x
git symbolic-ref -d HEAD
git fetch
find . -exec touch a ;
find . -delete
find . -fprint a
sort -o a b
sort -ro a b
sort --out=a b
sort --compress-program=x b
uniq a b
uniq - b
uniq a*
date -s now
date 0101
printf -v PATH .
printf '%n' PATH
test -v 'a[$(touch b)]'
[[ -v 'a[$(touch b)]' ]]
sed -i s/a/b/ f
sed s/a/b/ -i f
sed 's/a/b/e' f
sed 'w a' f
awk 'BEGIN {system("x")}'
awk '{print > "a"}'
rg --pre x a
tree -o a
jq -n env
hostname x`) {
		if needsNoGrant(script) {
			t.Errorf("taken as read-only: %s", script)
		}
	}
	if needsNoGrant("cat <<E\n$TOKEN\nE") {
		t.Error("a here-document revealed a variable")
	}
}
