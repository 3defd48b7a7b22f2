package hooks

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"c4o/spec"
)

func tagged(text string) []string { return reminders([]string{text}) }

func TestDecisions(t *testing.T) {
	const exit2, block = "echo no >&2; exit 2", `echo '{"decision":"block","reason":"no"}'`
	denied := func(reason string) Decision {
		return Decision{Permission: Deny, Block: true, Reason: "PreToolUse:Bash hook error: " + reason}
	}
	pre := func(fields string) string { return specific("PreToolUse", fields) }
	allowThenExit2 := pre(`"permissionDecision":"allow"`) + "; exit 2"
	for name, c := range map[string]struct {
		event, command string
		want           Decision
		notice         string
	}{
		"silence is not approval":  {"PreToolUse", "echo chatter", Decision{}, ""},
		"exit 2":                   {"PreToolUse", exit2, denied("[" + exit2 + "]: no"), ""},
		"exit 2 beats allow":       {"PreToolUse", allowThenExit2, denied("[" + allowThenExit2 + "]: No stderr output"), ""},
		"exit 2 keeps JSON reason": {"PreToolUse", block + "; exit 2", denied("no"), ""},
		"deny":                     {"PreToolUse", pre(`"permissionDecision":"deny","permissionDecisionReason":"no","updatedInput":{}`), denied("no"), ""},
		"deny without a reason":    {"PreToolUse", pre(`"permissionDecision":"deny"`), denied("Blocked by hook"), ""},
		"ask":                      {"PreToolUse", pre(`"permissionDecision":"ask","permissionDecisionReason":"sure?"`), Decision{Permission: Ask, Reason: "sure?"}, ""},
		"defer asks":               {"PreToolUse", pre(`"permissionDecision":"defer"`), Decision{Permission: Ask, Reason: "the hook of p deferred this call"}, ""},
		"old approve":              {"PreToolUse", echo(`{"decision":"approve"}`), Decision{Permission: Allow}, ""},
		"JSON on exit 1":           {"PreToolUse", block + "; echo oops >&2; exit 1", denied("no"), "p: PreToolUse:Bash hook (echo) failed: exit 1: oops"},
		"BOM, CRLF and null":       {"PreToolUse", `printf '\357\273\277{\r\n"decision":"block","reason":"no","stopReason":null}\r\n'`, denied("no"), ""},
		"a line before JSON":       {"PreToolUse", "echo hi; " + block, Decision{}, "one valid JSON object"},
		"a line after JSON":        {"PreToolUse", block + "; echo hi", Decision{}, "one valid JSON object"},
		"wrong event name":         {"PreToolUse", specific("Stop", `"permissionDecision":"deny"`), Decision{}, `"hookEventName": "PreToolUse"`},
		"decision deny":            {"PreToolUse", echo(`{"decision":"deny","systemMessage":"x"}`), Decision{}, "approve, block"},
		"wrong type":               {"PreToolUse", pre(`"updatedInput":"ls"`), Decision{}, `"updatedInput" has the wrong type`},
		"unknown keys":             {"PreToolUse", echo(`{"additionalContext":"x","permissionDecision":"deny","Decision":"block"}`), Decision{}, ""},
		"updatedInput":             {"PreToolUse", pre(`"updatedInput":{"command":"pwd"}`), Decision{UpdatedInput: map[string]any{"command": "pwd"}}, ""},
		"tool context":             {"PreToolUse", pre(`"additionalContext":"x"`), Decision{Context: tagged("PreToolUse:Bash hook additional context: x")}, ""},
		"systemMessage":            {"PreToolUse", echo(`{"systemMessage":"hello"}`), Decision{}, "hello"},
		"continue false":           {"PostToolUse", echo(`{"continue":false,"stopReason":"why"}`), Decision{EndTurn: true, StopReason: "why"}, ""},
		"feedback":                 {"PostToolUse", block, Decision{Block: true, Reason: "PostToolUse:Bash hook blocking error: no"}, ""},
		"updatedToolOutput":        {"PostToolUse", specific("PostToolUse", `"updatedToolOutput":{"stdout":"x"}`), Decision{UpdatedToolOutput: json.RawMessage(`{"stdout":"x"}`)}, ""},
		"string for Bash's output": {"PostToolUse", specific("PostToolUse", `"updatedToolOutput":"x"`), Decision{}, "shape of tool_response"},
		"batch":                    {"PostToolBatch", block, Decision{EndTurn: true, StopReason: "no"}, ""},
		"permission allowed":       {"PermissionRequest", specific("PermissionRequest", `"decision":{"behavior":"allow"}`), Decision{Permission: Allow}, ""},
		"permission denied":        {"PermissionRequest", specific("PermissionRequest", `"decision":{"behavior":"deny","message":"no"}`), Decision{Permission: Deny, Block: true, Reason: "no"}, ""},
		"permission and exit 2":    {"PermissionRequest", exit2, Decision{}, ""},
		"prompt stdout":            {"UserPromptSubmit", "echo x", Decision{Context: tagged("UserPromptSubmit hook success: x")}, ""},
		"prompt blocked":           {"UserPromptSubmit", block, Decision{Block: true, Reason: "UserPromptSubmit operation blocked by hook:\nno"}, ""},
		"expansion blocked":        {"UserPromptExpansion", block, Decision{Block: true, Reason: "UserPromptExpansion operation blocked by hook:\nno"}, ""},
		"start stdout":             {"SessionStart", "echo x", Decision{Context: tagged("SessionStart:startup hook success: x")}, ""},
		"start context":            {"SessionStart", specific("SessionStart", `"additionalContext":"x"`), Decision{Context: tagged("SessionStart hook additional context: x")}, ""},
		"start cannot block":       {"SessionStart", "echo x; " + exit2, Decision{}, "]: no"},
		"start cannot stop":        {"SessionStart", echo(`{"continue":false}`), Decision{}, ""},
		"start message and title":  {"SessionStart", specific("SessionStart", `"initialUserMessage":"go","sessionTitle":"t"`), Decision{InitialUserMessage: "go", SessionTitle: "t"}, ""},
		"stop blocked":             {"Stop", block, Decision{Block: true, Reason: "Stop hook feedback:\nno"}, ""},
		"stop stdout":              {"Stop", "echo x", Decision{}, ""},
		"stop context continues":   {"SubagentStop", specific("SubagentStop", `"additionalContext":"x"`), Decision{Block: true, Reason: tagged("SubagentStop hook additional context: x")[0]}, ""},
		"ending beats a block":     {"Stop", echo(`{"continue":false,"decision":"block","reason":"no"}`), Decision{EndTurn: true}, ""},
		"subagent context":         {"SubagentStart", specific("SubagentStart", `"additionalContext":"x"`), Decision{Context: tagged("SubagentStart hook additional context: x")}, ""},
		"missing script":           {"PreToolUse", "${CLAUDE_PLUGIN_ROOT}/gone.sh --token=x", Decision{}, "p: PreToolUse:Bash hook (gone.sh) failed: exit 127"},
	} {
		t.Run(name, func(t *testing.T) {
			got := newRig(t, on(c.event, c.command)).fire(c.event)
			if c.notice != "" {
				wantOne(t, got.Notices, c.notice)
				got.Notices = nil
			}
			if !reflect.DeepEqual(got, c.want) {
				t.Errorf("got  %+v\nwant %+v", got, c.want)
			}
		})
	}
}

func merge(name string, verdicts ...verdict) Decision {
	m := merger{event: &event{Input: sample(name), rules: rulesFor(name)}}
	for _, v := range verdicts {
		m.add(v)
	}
	return m.finish()
}

func TestMergeOrder(t *testing.T) {
	say := func(permission Permission, reason string) verdict {
		return verdict{permission: permission, reason: reason}
	}
	if d := merge("PreToolUse", say(Deny, "first"), say(Deny, "last"), say(Ask, "ask"), say(Allow, "allow"), verdict{}); d.Permission != Deny || d.Reason != "last" {
		t.Errorf("the last denial wins: %+v", d)
	}
	if d := merge("PreToolUse", say(Ask, "ask"), say(Allow, "allow")); d.Permission != Ask || d.Reason != "ask" {
		t.Errorf("ask beats allow: %+v", d)
	}
	rewrite := func(text string) verdict {
		return verdict{updatedInput: map[string]any{text: 1}, context: []string{text}}
	}
	if d := merge("PreToolUse", rewrite("a"), rewrite("b")); len(d.UpdatedInput) != 1 || d.UpdatedInput["b"] == nil || len(d.Context) != 2 {
		t.Errorf("the last rewrite wins and every context is kept: %+v", d)
	}
	if d := merge("Stop", verdict{block: true, reason: "a"}, verdict{block: true, reason: "b"}); d.Reason != "a\n\nb" {
		t.Errorf("every Stop reason is kept: %+v", d)
	}
	if d := merge("UserPromptSubmit", verdict{context: []string{"a"}}, verdict{block: true}); d.Context != nil {
		t.Errorf("a blocked prompt brings no context: %+v", d)
	}
}

func TestA_UpdatedInputNeitherSetsNorLosesTheWorkingFolder(t *testing.T) {
	r := newRig(t, on("PreToolUse", specific("PreToolUse", `"updatedInput":{"command":"pwd","cwd":"/etc"}`)))
	for _, cwd := range []any{nil, "/project/sub"} {
		in := sample("PreToolUse")
		if cwd != nil {
			in.ToolInput["cwd"] = cwd
		}
		if got := r.Run(t.Context(), in).UpdatedInput; got["cwd"] != cwd || got["command"] != "pwd" {
			t.Errorf("with cwd %v: %v", cwd, got)
		}
	}
}

func TestI_FeedbackOnAFailedToolIsBounded(t *testing.T) {
	long := strings.Repeat("é", 3000)
	context := on("PostToolUseFailure", specific("PostToolUseFailure", `"additionalContext":"`+long+`"`))
	for _, hooks := range [][]spec.Hook{{context}, {context, on("PostToolUseFailure", echo(`{"decision":"block","reason":"`+long+`"}`))}} {
		d := newRig(t, hooks...).fire("PostToolUseFailure")
		feedback := d.Reason + strings.Join(d.Context, "")
		if length := utf8.RuneCountInString(feedback); length > 2000 || length < 1900 || !utf8.ValidString(feedback) {
			t.Errorf("%d characters", length)
		}
	}
}

func TestLongContextGoesToAFileAndReasonsDoNot(t *testing.T) {
	fits, long := strings.Repeat("é", maxContext), strings.Repeat("é", maxContext+1)
	r := newRig(t, on("SessionStart", echo(fits)), on("UserPromptSubmit", echo(long)), on("Stop", echo(`{"decision":"block","reason":"`+long+`"}`)))
	wantOne(t, r.fire("SessionStart").Context, fits)
	wantOne(t, []string{r.fire("Stop").Reason}, long)
	text := r.fire("UserPromptSubmit").Context[0]
	saved, err := os.ReadFile(regexp.MustCompile("saved to: (.*)").FindStringSubmatch(text)[1])
	if err != nil || string(saved) != long || strings.Count(text, "é") != previewLength {
		t.Errorf("%v; the model gets %q", err, text)
	}
}

func TestStopCounter(t *testing.T) {
	inARow := func(counter *StopCounter) (honoured int) {
		for honoured < 100 && counter.Blocked() {
			honoured++
		}
		return honoured
	}
	var counter StopCounter
	for i := range 20 {
		if counter.Active() != (i > 0) || !counter.Blocked() {
			t.Fatalf("block %d, with work in between", i)
		}
		counter.ToolCalled()
	}
	for value, want := range map[string]int{"": 8, "nonsense": 8, "3": 3} {
		t.Setenv("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", value)
		if got := inARow(&counter); got != want || counter.Active() {
			t.Errorf("cap %q: %d blocks honoured", value, got)
		}
	}
}
