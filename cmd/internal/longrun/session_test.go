package longrun_test

import (
	"context"
	"maps"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"c4o/cmd/internal/longrun/plugin"
)

// session is a model in a host: each call meets the hook, and then the server.
type session struct {
	*bed
	id      string
	server  *exec.Cmd
	client  *mcp.ClientSession
	fields  object // added to each payload
	asked   string // the last question put to the user, who always agrees
	options *mcp.ClientOptions
}

func (b *bed) session(id string) *session {
	b.Helper()
	s := &session{bed: b, id: id, server: b.verb("mcp")}
	s.connect(&mcp.CommandTransport{Command: s.server})
	return s
}

func (s *session) connect(transport mcp.Transport) {
	s.Helper()
	var err error
	s.client, err = mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, s.options).Connect(s.Context(), transport, nil)
	s.must(err)
	s.Cleanup(func() { s.client.Close() })
}

// started is a session that owns a new run.
func (b *bed) started(changes object) *session {
	b.Helper()
	s := b.session("owner")
	s.act("start", sumContract(changes)).has("state", "IMPLEMENTING")
	return s
}

func (s *session) hook(event string, fields object) reply {
	s.Helper()
	payload := object{"hook_event_name": event, "session_id": s.id, "cwd": s.root}
	maps.Copy(payload, s.fields)
	maps.Copy(payload, fields)
	command := s.verb("hook")
	command.Stdin = strings.NewReader(encode(payload))
	answer := s.run(command).ok()
	if answer.text == "" {
		answer.text = "{}"
	}
	return answer
}

// use asks the guard about a tool call. A denial is a failed reply.
func (s *session) use(tool string, input object) reply {
	s.Helper()
	answer := s.hook("PreToolUse", object{"tool_name": tool, "tool_input": input})
	switch reason := answer.get("hookSpecificOutput.permissionDecisionReason"); answer.get("hookSpecificOutput.permissionDecision") {
	case "deny":
		return reply{s.T, reason, true}
	case "ask":
		s.asked = reason
	}
	return answer
}

func (s *session) edit() reply {
	s.Helper()
	return s.use("Edit", object{"file_path": s.root + "/sum.sh"})
}

func (s *session) vouched(tool string, input object) (object, reply) {
	s.Helper()
	answer := s.use(plugin.ToolPrefix+tool, input)
	if answer.failed {
		return nil, answer
	}
	return answer.value("hookSpecificOutput.updatedInput").(object), answer
}

func (s *session) unguarded(tool string, input object) reply {
	s.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: input}
	params.SetProgressToken("progress")
	result, err := s.client.CallTool(s.Context(), params)
	s.must(err)
	return reply{s.T, result.Content[0].(*mcp.TextContent).Text, result.IsError}
}

func (s *session) call(tool string, input object) reply {
	s.Helper()
	input, answer := s.vouched(tool, input)
	if answer.failed {
		return answer
	}
	return s.unguarded(tool, input)
}

func (s *session) act(action string, more ...object) reply {
	s.Helper()
	input := object{"action": action}
	for _, fields := range more {
		maps.Copy(input, fields)
	}
	return s.call(plugin.MainTool, input)
}

func (s *session) check(id string) reply {
	s.Helper()
	return s.call(plugin.VerifyTool, object{"checkId": id})
}

func (s *session) attach() reply {
	s.Helper()
	return s.act("resume", object{"token": s.act("next").get("token")})
}

func progressTo(seen chan<- struct{}) func(context.Context, *mcp.ProgressNotificationClientRequest) {
	return func(context.Context, *mcp.ProgressNotificationClientRequest) { seen <- struct{}{} }
}
