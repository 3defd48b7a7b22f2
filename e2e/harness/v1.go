package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type v1 struct{}

func (v1) config(modelURL string) Object {
	model := Object{"limit": Object{"context": contextLimit, "output": 4000}}
	return Object{
		"$schema": "https://opencode.ai/config.json", // the host would add it to the file
		"model":   "fake/" + DefaultModel, "small_model": "fake/" + DefaultModel,
		"provider": Object{"fake": Object{
			"npm":     "@ai-sdk/openai-compatible",
			"options": Object{"baseURL": modelURL, "apiKey": "x"},
			"models":  Object{DefaultModel: model, OtherModel: model, PatchModel: model},
		}},
	}
}

// permissions is written by hand because the order of keys matters.
func (v1) permissions(rules []Rule) string {
	var tools, entries []string
	patterns := map[string][]string{}
	for _, rule := range rules {
		if !slices.Contains(tools, rule.Tool) {
			tools = append(tools, rule.Tool)
		}
		patterns[rule.Tool] = append(patterns[rule.Tool], JSON(rule.Pattern)+":"+JSON(rule.Effect))
	}
	for _, tool := range tools {
		value := "{" + strings.Join(patterns[tool], ",") + "}"
		// Some tools, such as webfetch, take only the short form.
		if effect, all := strings.CutPrefix(patterns[tool][0], `"*":`); all && len(patterns[tool]) == 1 {
			value = effect
		}
		entries = append(entries, JSON(V1.Tool(tool))+":"+value)
	}
	return fmt.Sprintf(`{"permission":{%s}}`, strings.Join(entries, ","))
}

func (v1) logFlags() []string           { return []string{"--print-logs", "--log-level", "WARN"} }
func (v1) runFlags() []string           { return nil }
func (v1) eventPath() string            { return "/global/event" }
func (v1) sessionPath(id string) string { return "/session/" + id }

func (v1) event(raw Object) event {
	data := Field(raw, "payload.properties")
	e := event{session: Text(data, "sessionID")}
	switch Text(raw, "payload.type") {
	case "session.created":
		e.session, e.parent = Text(data, "info.id"), Text(data, "info.parentID")
	case "server.instance.disposed":
		e.closed = Text(data, "directory")
	case "tui.toast.show":
		e.shown = strings.TrimSpace(Text(data, "title") + " " + Text(data, "message"))
	case "session.error":
		e.shown = Text(data, "error.data.message")
	case "permission.asked":
		e.asked, e.question = Text(data, "id"), Text(data, "permission")+" "+JSON(Field(data, "patterns"))
	case "permission.replied":
		e.answered = Text(data, "requestID")
	}
	return e
}

func (v1) list(c client, kind Kind) (map[string]Object, error) {
	entries := map[string]Object{}
	if kind == Servers {
		return entries, c.do("GET", "/mcp", nil, &entries)
	}
	var answer []Object
	err := c.do("GET", "/"+string(kind), nil, &answer)
	for _, entry := range answer {
		entries[Text(entry, "name")] = entry
	}
	return entries, err
}

func (v1) closeProject(c client) error { return c.do("POST", "/instance/dispose", nil, nil) }

func (v1) loginURL(c client, server string) (string, error) {
	var answer Object
	err := c.do("POST", "/mcp/"+server+"/auth", nil, &answer)
	return Text(answer, "authorizationUrl"), err
}

func (v1) create(c client, options Options) (string, error) {
	var answer Object
	err := c.do("POST", "/session", options.body(), &answer)
	return Text(answer, "id"), err
}

// message adds what OpenCode 1's clients send with every message.
func (v1) message(s *Session, body Object, model any) Object {
	if s.options.Agent != "" {
		body["agent"] = s.options.Agent
	}
	if s.options.Model != "" {
		body["model"] = model
	}
	return body
}

func (d v1) prompt(s *Session, text string) error {
	body := Object{"parts": []Object{{"type": "text", "text": text}}}
	return s.post("/message", d.message(s, body, Object{"providerID": "fake", "modelID": s.options.Model}))
}

func (d v1) command(s *Session, name, arguments string) error {
	return s.post("/command", d.message(s, Object{"command": name, "arguments": arguments}, "fake/"+s.options.Model))
}

func (v1) compact(s *Session) error {
	return s.post("/summarize", Object{"providerID": "fake", "modelID": cmp.Or(s.options.Model, DefaultModel)})
}

func (v1) interrupt(s *Session) error { return s.post("/abort", nil) }

func (d v1) undo(s *Session) error {
	var messages []Object
	if err := s.client.do("GET", d.sessionPath(s.ID)+"/message", nil, &messages); err != nil {
		return err
	}
	return s.post("/revert", Object{"messageID": Text(messages[0], "info.id")})
}

func (v1) wait(s *Session) (err error) {
	idle := within(Patience, func() bool {
		var busy Object
		err = s.client.do("GET", "/session/status", nil, &busy)
		return err != nil || busy[s.ID] == nil
	})
	if !idle {
		return errors.New("the session never became idle")
	}
	return err
}

func (v1) reply(c client, asked event, decision Decision) error {
	return c.do("POST", "/permission/"+asked.asked+"/reply", decision.body("reply"), nil)
}
