package hooks

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"c4o/spec"
	"c4o/vars"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestI5_HTTPHookSeesOnlyAllowedVariables(t *testing.T) {
	var headers http.Header
	var body []byte
	address := serve(t, func(w http.ResponseWriter, request *http.Request) {
		headers = request.Header
		body, _ = io.ReadAll(request.Body)
		_, _ = io.WriteString(w, `{"decision":"block","reason":"no"}`)
	})
	d := newRig(t, spec.Hook{
		Event: "PreToolUse", Type: "http", URL: address, AllowedEnvVars: []string{"TOKEN"},
		Headers: map[string]string{"Authorization": "Bearer $TOKEN", "X-Other": "${PRIVATE} $PRIVATE"},
	}).fire("PreToolUse")
	if d.Permission != Deny || !strings.Contains(string(body), `"tool_name":"Bash"`) {
		t.Errorf("decision %+v for %s", d, body)
	}
	if headers.Get("Authorization") != "Bearer tokX-Evil: 1" || headers.Get("X-Evil") != "" || headers.Get("X-Other") != "${PRIVATE} $PRIVATE" {
		t.Errorf("headers %v", headers)
	}
}

func TestI5_HTTPHookStaysOnItsServer(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect led to another server") })
	address := serve(t, func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/away":
			http.Redirect(w, request, elsewhere, http.StatusTemporaryRedirect)
		case "/moved":
			http.Redirect(w, request, "/broken", http.StatusTemporaryRedirect)
		case "/broken":
			http.Error(w, `{"decision":"block"}`, http.StatusInternalServerError)
		default:
			panic(http.ErrAbortHandler)
		}
	})
	for path, want := range map[string]string{"/away": "HTTP 307", "/moved": "HTTP 500", "/?key=$PRIVATE": "EOF"} {
		d := newRig(t, spec.Hook{Event: "PreToolUse", Type: "http", URL: address + path, AllowedEnvVars: []string{"PRIVATE"}}).fire("PreToolUse")
		wantOne(t, d.Notices, want)
		if d.Block || strings.Contains(d.Notices[0], "private") {
			t.Errorf("%s: %+v", path, d)
		}
	}
}

func TestModelHandlers(t *testing.T) {
	const no = "Let me think {about it}.\n```json\n{\"ok\": false, \"reason\": \"no\"}\n```"
	refused := Decision{Permission: Deny, Block: true, Reason: "PreToolUse:Bash hook error: no"}
	ended := refused
	ended.EndTurn, ended.StopReason = true, "no"
	for name, c := range map[string]struct {
		hook   spec.Hook
		answer string
		want   Decision
	}{
		"yes is no approval":  {spec.Hook{Event: "PreToolUse", Type: "prompt"}, `{"ok":true}`, Decision{}},
		"prompt ends turn":    {spec.Hook{Event: "PreToolUse", Type: "prompt"}, no, ended},
		"continueOnBlock":     {spec.Hook{Event: "PreToolUse", Type: "prompt", ContinueOnBlock: true}, no, refused},
		"agent refuses":       {spec.Hook{Event: "PreToolUse", Type: "agent"}, no, refused},
		"stop continues":      {spec.Hook{Event: "Stop", Type: "prompt"}, no, Decision{Block: true, Reason: "Stop hook feedback:\nno"}},
		"not on SessionStart": {spec.Hook{Event: "SessionStart", Type: "prompt"}, no, Decision{}},
		"no verdict":          {spec.Hook{Event: "Stop", Type: "agent"}, "maybe", Decision{Notices: []string{`p: Stop hook (agent) failed: the model did not answer with {"ok": ...}`}}},
	} {
		r := newRig(t)
		r.config.Services.Ask = func(_ context.Context, question Question) (string, error) {
			if question.WithTools != (c.hook.Type == "agent") || question.WithHistory != (name == "stop continues") || !strings.Contains(question.Prompt, `ARGUMENTS: {"session_id"`) {
				t.Errorf("%s: %+v", name, question)
			}
			return c.answer, nil
		}
		r.restart(c.hook)
		if got := r.fire(c.hook.Event); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestI6_I7_PromptHasNoSecretAndItsPayloadIsNotExpanded(t *testing.T) {
	var prompt string
	r := newRig(t)
	r.scope.Options = vars.Options{"key": {Value: "hunter2", Set: true, Sensitive: true}}
	r.config.Services.Ask = func(_ context.Context, question Question) (string, error) {
		prompt = question.Prompt
		return `{"ok":true}`, nil
	}
	r.restart(spec.Hook{Event: "Stop", Type: "prompt", Prompt: "${user_config.key} ${PRIVATE} <$ARGUMENTS>"})
	r.Run(t.Context(), Input{Event: "Stop", Fields: map[string]any{"text": "${CLAUDE_PLUGIN_ROOT} $ARGUMENTS"}})
	if strings.Contains(prompt, "hunter2") || !strings.Contains(prompt, "${PRIVATE} <{") || !strings.Contains(prompt, `"${CLAUDE_PLUGIN_ROOT} $ARGUMENTS"}>`) {
		t.Error(prompt)
	}
}

func TestMCPToolHandler(t *testing.T) {
	hook := spec.Hook{Event: "PreToolUse", Type: "mcp_tool", Server: "plugin:p:s", Tool: "scan",
		Input: json.RawMessage(`{"a":["run ${tool_input.command}"],"b":"${tool_input}","c":"${tool_input.none}${HOME}","d":1}`)}
	r := newRig(t, hook)
	wantOne(t, r.fire("PreToolUse").Notices, "needs a running OpenCode")
	r.config.Services.CallTool = func(_ context.Context, server, tool string, input map[string]any) (string, error) {
		want := map[string]any{"a": []any{`run "${cwd}"`}, "b": `{"command":"\"${cwd}\""}`, "c": "${HOME}", "d": 1.0}
		if server != "p:s" || tool != "scan" || !reflect.DeepEqual(input, want) {
			t.Errorf("called %s %s with %v", server, tool, input)
		}
		return `{"decision":"block"}`, nil
	}
	r.restart(hook)
	if d := r.Run(t.Context(), Input{Event: "PreToolUse", ToolName: "Bash", ToolInput: map[string]any{"command": `"${cwd}"`}}); d.Permission != Deny {
		t.Error(d)
	}
}

func TestAsyncHandlers(t *testing.T) {
	const gate = "until [ -e go ]; do sleep 0.01; done; "
	context := specific("PostToolUse", `"additionalContext":"x"`)
	withContext := lateResult{Decision: Decision{Context: tagged("PostToolUse:Bash hook additional context: x")}}
	for name, c := range map[string]struct {
		hook spec.Hook
		want lateResult
	}{
		"context":       {spec.Hook{Async: true, Command: gate + context}, withContext},
		"first line":    {spec.Hook{Command: echo(`{"async":true}`) + ";" + gate + context}, withContext},
		"systemMessage": {spec.Hook{Async: true, Command: gate + echo(`{"systemMessage":"m","decision":"block"}`)}, lateResult{Decision: Decision{Context: tagged("m"), Notices: []string{"m"}}}},
		"exit 2":        {spec.Hook{Async: true, Command: gate + "echo e >&2; exit 2"}, lateResult{Decision: Decision{Context: tagged("PostToolUse:Bash hook blocking error: [" + gate + "echo e >&2; exit 2]: e")}}},
		"plain stdout":  {spec.Hook{Async: true, Command: gate + "echo x"}, lateResult{}},
		"rewake": {
			spec.Hook{AsyncRewake: true, RewakeMessage: "Review:", RewakeSummary: "found", Command: gate + "echo e >&2; exit 2"},
			lateResult{Decision{Context: tagged("Review: e"), Notices: []string{"found"}}, true},
		},
		"rewake, all well": {spec.Hook{AsyncRewake: true, Command: gate + "true"}, lateResult{}},
	} {
		c.hook.Event = "PostToolUse"
		r := newRig(t, c.hook)
		if d := r.fireAndCancel("PostToolUse"); !reflect.DeepEqual(d, Decision{}) {
			t.Errorf("%s decided %+v", name, d)
		}
		r.write(r.inProject("go"), "")
		r.Wait()
		close(r.late)
		if got := <-r.late; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s delivered %+v", name, got)
		}
	}
}

// fireAndCancel is a caller whose request ends as soon as it has its answer.
func (r *rig) fireAndCancel(event string) Decision {
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	return r.Run(ctx, sample(event))
}
