package spec

import (
	"strings"
	"testing"
)

func TestBody(t *testing.T) {
	for file, want := range map[string]string{
		"Plain\n":                        "Plain\n",
		"\ufeffPlain":                    "Plain",
		"---\n---\nBody\n":               "Body\n",
		"---\na: b\n---\n\n\n  Body\n\n": "Body\n\n",
		"\ufeff---\r\na: b\r\n---\r\nOne\r\nTwo\r\n":    "One\r\nTwo\r\n",
		"\n \n--- \na: b\n---  \nBody":                  "Body",
		"---\na: b\n---\nOne\n---\nTwo":                 "One\n---\nTwo",
		"---\na: b\n ---\nOne\n---\nTwo":                "One\n---\nTwo",
		"---\na: b --- c\n---\nBody":                    "Body",
		"---\na: |\n  b\n  ---\n  c\n---\nBody":         "Body",
		"---\na: b---\nBody":                            "Body",
		"---\na: b\nBody":                               "---\na: b\nBody",
		"\n---\nA rule, not frontmatter.\n---\nGoes on": "\n---\nA rule, not frontmatter.\n---\nGoes on",
	} {
		equal(t, file, Body([]byte(file)), want)
	}
}

func loadAgent(t *testing.T, file string) (Agent, *Plugin) {
	t.Helper()
	p := tree{"agents/a.md": file}.load()
	if len(p.Agents) != 1 {
		t.Fatalf("%q gave %d agents: %v", file, len(p.Agents), p.Problems)
	}
	return p.Agents[0], p
}

func TestUserReport_DescriptionThatStrictYAMLRejectsIsKeptWhole(t *testing.T) {
	example := "Use it. Examples:\n\n<example>\nContext: x\nuser: \"hi\"\nmodel: not a key\n# kept\n</example>"
	for _, c := range []struct {
		written, want string
		claudeLosesIt bool
	}{
		{"Use when: x", "Use when: x", false},
		{"Context: x #b", "Context: x #b", false},
		{"a #b", "a", false},
		{"*bold* start", "*bold* start", false},
		{"`code` start", "`code` start", false},
		{"[a] [b]", "[a] [b]", false},
		{"[draft]", "[draft]", false},
		{">\n  folded\n  text", "folded text", false},
		{"one\n  two", "one two", false},
		{`"a" and b`, `"a" and b`, true},
		{"one\ntwo three", "one\ntwo three", true},
		{"when: one\n  two", "when: one\n  two", true},
		{"|\none\ntwo", "one\ntwo", true},
		{"See: this\nContext: x\nuser: y", "See: this\nContext: x\nuser: y", true},
		{example, example, true},
	} {
		agent, p := loadAgent(t, "---\nname: a\ndescription: "+c.written+"\ntools: Read\nmodel: opus\n---\nBody")
		equal(t, c.written, []string{agent.Description, agent.Model, agent.Body}, []string{c.want, "opus", "Body"})
		equal(t, c.written+": tools", toolNames(agent.Tools), []string{"Read"})
		if c.claudeLosesIt {
			wantProblems(t, p.Problems, "lenient-frontmatter agents/a.md:3")
		} else {
			wantProblems(t, p.Problems)
		}
	}
}

func TestToolListsInEveryForm(t *testing.T) {
	for _, front := range []string{
		"tools: Read, Bash(git add:*)",
		"tools: Read Bash(git add:*)",
		"tools: \"Read,Bash(git add:*),\"",
		"tools: [Read, \"Bash(git add:*)\"]",
		"tools:\n  - Read\n  - Bash(git add:*)",
		"tools:\n- Read\n- Bash(git add:*)",
		"tools:\n\t- Read\n\t- Bash(git add:*)",
		"tools: Read,\n  Bash(git add:*)",
		"tools:Read, Bash(git add:*)",
		"tools：Read，Bash(git add:*)",
		"tools:\u00a0Read, Bash(git add:*)",
		"tools : Read, Bash(git add:*) # comment",
		"model: opus\n tools: Read, Bash(git add:*)",
		" model: opus\ntools: Read, Bash(git add:*)",
		"model: opus\n...\ntools: Read, Bash(git add:*)",
		"model: a: b\n'tools': Read, Bash(git add:*)",
		"tools: Write\ntools: Read, Bash(git add:*)",
		"base: &base\n  tools: Read, Bash(git add:*)\n<<: *base",
		"description: <example> never closed: x\nmore\ntools: Read, Bash(git add:*)",
	} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			file := strings.ReplaceAll("---\n"+front+"\n---\nBody", "\n", lineEnd)
			agent, _ := loadAgent(t, file)
			equal(t, file, toolNames(agent.Tools), []string{"Read", "Bash(git add:*)"})
		}
	}
}

func TestUserReport_EmptyToolListDiffersFromNone(t *testing.T) {
	for front, want := range map[string]bool{"tools: []": true, `tools: ""`: true, "model: opus": false} {
		agent, p := loadAgent(t, "---\n"+front+"\n---\nBody")
		equal(t, front, agent.Tools, ToolList{Present: want})
		wantProblems(t, p.Problems)
	}
	agent, p := loadAgent(t, "---\ntools: *\n---\nBody")
	equal(t, "a bare star", toolNames(agent.Tools), []string{"*"})
	wantProblems(t, p.Problems)
}

func TestLeniencyNeverWidensAnAgentsTools(t *testing.T) {
	for _, file := range []string{
		"---\ntools: [Read, Grep\n---\nBody",
		"---\ntools: {read: true}\n---\nBody",
		"---\ntools: 42\n---\nBody",
		"---\ntools: true\n---\nBody",
		"---\ntools:\n---\nBody",
		"---\ntools: \"Read\n---\nBody",
		"---\ntools: Bash(git, Write\n---\nBody",
		"---\ntools: Read\nnever Bash\n---\nBody",
		"---\ntools: [Read, [Bash]]\n---\nBody",
		"---\ntools: Read\ndescription: a: b\ntools: Bash\n---\nBody",
		"---\ndisallowedTools: [Write\nmcpAllow: db:*\n---\nBody",
		"---\ntools: Read, Write\ndisallowedTools: {Write: yes}\n---\nBody",
		"---\ntools: Read\nBody",
		"---\ndescription: >\n  x\n tools: Read\n---\nBody",
		"---\ndescription: x\n<example>\ndisallowedTools: Bash\n</example>\n---\nBody",
		"---\ntoo",
		"tools: Read\n---\nBody",
		"# Title\n---\ntools: Read\n---\nBody",
		"---\ntools: Read\nx: " + strings.Repeat("y", MaxFrontmatterSize) + "\n---\nBody",
		"--",
		"",
	} {
		agent, p := loadAgent(t, file)
		name := file[:min(len(file), 60)]
		equal(t, name, []ToolList{agent.Tools, agent.MCPAllow}, []ToolList{{Present: true}, {}})
		if len(p.Problems) == 0 {
			t.Errorf("%q lost its tools in silence", name)
		}
	}
}

func TestLeniencyNeverWidensASkill(t *testing.T) {
	p := tree{
		"commands/a.md": "---\nallowed-tools: Bash\ndisallowed-tools: [Bash(rm:*\ndisable-model-invocation: ture\n---\n",
		"commands/b.md": "---\ndescription: x: y\n<example>\nallowed-tools: Bash\n</example>\n---\n",
	}.load()
	equal(t, "grants", [][]string{toolNames(p.Skills[0].AllowedTools), toolNames(p.Skills[1].AllowedTools)}, [][]string{nil, nil})
	equal(t, "hidden from the model", p.Skills[0].DisableModelInvocation, true)
}

func TestSkillFields(t *testing.T) {
	p := tree{"skills/s/SKILL.md": `---
name: alias
description: d
when_to_use: w
argument-hint: [file]
arguments: one two
disable-model-invocation: yes
user-invocable: "off"
allowed-tools: Read, Grpe
model: haiku
context: fork
agent: p:a
other: 1
hooks:
  Stop:
    - hooks:
        - {type: mcp_tool, server: s, tool: t, once: true, timeout: 1.5, input: {n: 1, on: true}}
---

  Body`}.load()
	wantProblems(t, p.Problems)
	s := p.Skills[0]
	equal(t, "texts", []string{s.Name, s.Alias, s.Description, s.WhenToUse, s.ArgumentHint, s.Model, s.Agent, s.Body},
		[]string{"p:s", "alias", "d", "w", "[file]", "haiku", "p:a", "Body"})
	equal(t, "flags", []bool{s.DisableModelInvocation, s.UserInvocable, s.Fork, s.IsCommand}, []bool{true, false, true, false})
	equal(t, "arguments", s.Arguments, []string{"one", "two"})
	equal(t, "a tool's place", s.AllowedTools.Entries[1], Word{"Grpe", Position{File: s.File, Line: 9, Column: 22, Length: 4}})
	equal(t, "a key's place", s.Keys["other"], Position{File: s.File, Line: 13, Column: 1, Length: 5})
	equal(t, "the body's place", s.BodyAt, Position{File: s.File, Line: 20, Column: 3})
	hook := s.Hooks[0]
	equal(t, "hook", []any{hook.Event, hook.Once, hook.Timeout, string(hook.Input), hook.At.Line}, []any{"Stop", true, 1.5, `{"n":1,"on":true}`, 17})
}

func TestColumnsCountBytes(t *testing.T) {
	agent, _ := loadAgent(t, "\ufeff---\r\ntools: [\"世界\", Grpe]\r\n---\r\n")
	equal(t, "place", agent.Tools.Entries[1].Position, Position{File: "agents/a.md", Line: 2, Column: 19, Length: 4})
}

func TestYAMLAliasesCannotExplode(t *testing.T) {
	front := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for _, pair := range []string{"01", "12", "23", "34", "45", "56", "67", "78", "89"} {
		front += "a" + pair[1:] + ": &a" + pair[1:] + " [" + strings.Repeat("*a"+pair[:1]+", ", 9) + "]\n"
	}
	for _, front := range []string{front, "a: &a [*a]\n"} {
		agent, p := loadAgent(t, "---\n"+front+"tools: Read\n---\n")
		equal(t, "code", p.Problems[0].Code, CodeLimitExceeded)
		equal(t, "tools", toolNames(agent.Tools), []string{"Read"})
	}
}

func TestNearest(t *testing.T) {
	known := []string{"Read", "Grep", "Glob", "WebFetch", "allowed-tools", "disallowedTools"}
	for name, want := range map[string]string{
		"Grpe": "Grep", "read": "Read", "Red": "Read", "webfech": "WebFetch", "allowedTools": "allowed-tools",
		"disallowed_tools": "disallowedTools", "Task": "", "": "", "x": "",
	} {
		equal(t, name, Nearest(name, known), want)
	}
}
