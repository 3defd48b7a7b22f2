package bridge

import (
	"context"
	"fmt"
	"strings"

	"c4o/hooks"
	"c4o/mcp"
	"c4o/translate"
)

// The hidden agents that answer prompt and agent handlers.
const (
	promptHandlerAgent = "c4o:prompt-hook"
	agentHandlerAgent  = "c4o:agent-hook"
)

var handlerAgents = []translate.Agent{
	{Name: promptHandlerAgent, Restricted: true},
	{Name: agentHandlerAgent, Restricted: true, Tools: []string{"Read", "Glob", "Grep"}},
}

const handlerInstructions = "You check one condition for a hook. Answer in exactly the form that the message asks for."

// historyLimit is how much of a transcript's end a prompt handler is shown, in bytes.
const historyLimit = 60_000

func isHandlerAgent(name string) bool { return name == promptHandlerAgent || name == agentHandlerAgent }

// services lends the hook engine the host's model, servers and sessions.
func (b *bridge) services(running context.Context) hooks.Services {
	return hooks.Services{
		Ask:      b.askModel,
		CallTool: b.callTool,
		Deliver:  func(session string, late hooks.Decision, wake bool) { b.deliver(running, session, late, wake) },
	}
}

func (b *bridge) askModel(ctx context.Context, asked hooks.Question) (string, error) {
	s, err := b.session(ctx, asked.SessionID)
	if err != nil {
		return "", err
	}
	agent, prompt := promptHandlerAgent, asked.Prompt
	if asked.WithTools {
		agent = agentHandlerAgent
	}
	if asked.WithHistory {
		prompt = "<conversation>\n" + tail(b.engine.TranscriptPath(s.id), historyLimit) + "</conversation>\n\n" + prompt
	}
	model := b.modelFor(s, agent, b.plugins.Load().models[asked.Model])
	child, err := b.host.spawn(ctx, delegation{Session: s.id, Agent: agent, Title: "hook", Model: model})
	if err != nil {
		return "", err
	}
	defer b.host.discard(ctx, child)
	return b.host.delegate(ctx, turn{Session: child, Text: prompt, Agent: agent, Model: model})
}

func (b *bridge) callTool(ctx context.Context, name, tool string, input map[string]any) (string, error) {
	server := b.plugins.Load().servers[mcp.HostServerName(name)]
	if server == nil {
		return "", fmt.Errorf("no installed plugin has the MCP server %q", name)
	}
	return mcp.Call(ctx, *server, tool, input)
}

// deliver takes an async hook's late result.
func (b *bridge) deliver(ctx context.Context, id string, late hooks.Decision, wake bool) {
	s := b.known(id)
	if s == nil || !b.ready.Load() {
		return
	}
	b.report(ctx, s, late.Notices...)
	if !wake {
		b.postpone(s, late.Context)
		return
	}
	message := turn{Session: id, Text: strings.Join(late.Context, "\n\n")}
	b.locked(func() {
		message.Agent, message.Model = s.agent, s.model
		if late.Block {
			s.stops.Woken()
		}
	})
	if err := b.host.wake(ctx, message); err != nil {
		b.postpone(s, late.Context)
	}
}
