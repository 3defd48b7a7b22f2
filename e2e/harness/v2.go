package harness

import (
	"cmp"
	"net/url"
	"slices"
)

type v2 struct{}

func (v2) config(modelURL string) Object {
	model := Object{"limit": Object{"context": contextLimit, "output": 4000}}
	return Object{"model": "fake/" + DefaultModel, "providers": Object{"fake": Object{
		"package":  "@opencode/ai/providers/openai-compatible",
		"settings": Object{"baseURL": modelURL, "apiKey": "x"},
		"models":   Object{DefaultModel: model, OtherModel: model, PatchModel: model},
	}}}
}

func (v2) permissions(rules []Rule) string {
	var list []Object
	for _, rule := range rules {
		list = append(list, Object{"action": V2.Tool(rule.Tool), "resource": rule.Pattern, "effect": rule.Effect})
	}
	return JSON(Object{"permissions": list})
}

func (v2) logFlags() []string           { return []string{"--print-logs", "--log-level", "warn"} }
func (v2) runFlags() []string           { return []string{"--standalone"} }
func (v2) eventPath() string            { return "/api/event" }
func (v2) sessionPath(id string) string { return "/api/session/" + id }

func (v2) event(raw Object) event {
	data := raw["data"]
	e := event{session: Text(data, "sessionID")}
	switch raw["type"] {
	case "session.created":
		e.parent = Text(data, "parentID")
	case "session.inbox.enqueued":
		e.shown = Text(data, "item.payload.description")
	case "session.execution.failed":
		e.shown = Text(data, "error.message")
	case "permission.asked":
		e.asked, e.question = Text(data, "id"), Text(data, "action")+" "+JSON(Field(data, "resources"))
	case "permission.replied":
		e.answered = Text(data, "requestID")
	}
	return e
}

func (v2) list(c client, kind Kind) (map[string]Object, error) {
	// Only the list of agents waits for plugins to load, and on a busy machine it gives up early.
	var err error
	if !within(Patience, func() bool { err = c.do("GET", "/api/agent", nil, nil); return err == nil }) {
		return nil, err
	}
	var answer struct{ Data []Object }
	err = c.do("GET", "/api/"+string(kind), nil, &answer)
	entries := map[string]Object{}
	for _, entry := range answer.Data {
		if kind == Servers {
			entry["status"] = Field(entry, "status.status")
		}
		entries[cmp.Or(Text(entry, "id"), Text(entry, "name"))] = entry
	}
	return entries, err
}

func (v2) closeProject(c client) error {
	return c.do("DELETE", "/api/debug/location?"+url.Values{"location[directory]": {c.project}}.Encode(), nil, nil)
}

func (d v2) loginURL(c client, server string) (string, error) {
	servers, err := d.list(c, Servers)
	if err != nil {
		return "", err
	}
	path := "/api/integration/" + url.PathEscape(Text(servers[server], "integrationID"))
	var integration struct{ Data struct{ Methods []Object } }
	if err := c.do("GET", path, nil, &integration); err != nil || len(integration.Data.Methods) == 0 {
		return "", err
	}
	var attempt Object
	err = c.do("POST", path+"/connect/oauth", Object{"methodID": integration.Data.Methods[0]["id"]}, &attempt)
	return Text(attempt, "data.url"), err
}

func (d v2) create(c client, options Options) (string, error) {
	// A client has listed the commands before its user can type one.
	if _, err := d.list(c, Commands); err != nil {
		return "", err
	}
	body := options.body()
	body["location"] = Object{"directory": c.project}
	if options.Model != "" {
		body["model"] = Object{"providerID": "fake", "id": options.Model}
	}
	var answer Object
	err := c.do("POST", "/api/session", body, &answer)
	return Text(answer, "data.id"), err
}

func (v2) prompt(s *Session, text string) error { return s.post("/prompt", Object{"text": text}) }
func (v2) compact(s *Session) error             { return s.post("/compact", Object{}) }
func (v2) interrupt(s *Session) error           { return s.post("/interrupt", nil) }

func (v2) command(s *Session, name, arguments string) error {
	return s.post("/command", Object{"name": name, "text": arguments})
}

func (d v2) undo(s *Session) error {
	var messages struct{ Data []Object }
	if err := s.client.do("GET", d.sessionPath(s.ID)+"/context", nil, &messages); err != nil {
		return err
	}
	first := slices.IndexFunc(messages.Data, func(message Object) bool { return message["type"] == "user" })
	return s.post("/revert/stage", Object{"messageID": messages.Data[first]["id"]})
}

func (v2) wait(s *Session) error {
	return s.client.do("POST", "/api/experimental/session/"+s.ID+"/wait", nil, nil)
}

func (d v2) reply(c client, asked event, decision Decision) error {
	return c.do("POST", d.sessionPath(asked.session)+"/permission/"+asked.asked+"/reply", decision.body("decision"), nil)
}
