package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const hooksFile = "hooks/hooks.json"

// requiredHookKeys holds the types of handler, with what each cannot do without.
var requiredHookKeys = map[string][]string{
	"command":  {"command"},
	"http":     {"url"},
	"prompt":   {"prompt"},
	"agent":    {"prompt"},
	"mcp_tool": {"server", "tool"},
}

var handlerKeys = []string{
	"type", "if", "timeout", "async", "asyncRewake", "rewakeMessage", "rewakeSummary", "once", "command", "args", "shell",
	"url", "headers", "allowedEnvVars", "prompt", "model", "continueOnBlock", "server", "tool", "input", "statusMessage",
}

func (l *loader) readHooks() {
	hooks := l.hooksIn(hooksFile)
	for _, item := range l.manifest.get("hooks").each() {
		hooks = append(hooks, l.declaredHooks(item)...)
	}
	var fromEntry []Hook
	for _, item := range l.entry.get("hooks").each() {
		added := l.declaredHooks(item)
		if item.kind == kindString && len(added) > 0 {
			l.report(CodeLenientFormat, item.at, "Claude Code ignores a path in an entry's hooks; c4o reads the file").Fix = "Name the file in the plugin's manifest."
		}
		// An event written in the entry replaces the plugin's own, even with an empty list.
		for _, event := range cmp.Or(item.get("hooks"), item).all() {
			hooks = slices.DeleteFunc(hooks, func(hook Hook) bool { return hook.Event == event.key })
		}
		fromEntry = append(fromEntry, added...)
	}
	l.plugin.Hooks = append(hooks, fromEntry...)
}

func (l *loader) declaredHooks(item *node) []Hook {
	if item.kind != kindMap {
		if name := l.resolve("hooks", item); name != "" {
			return l.hooksIn(name)
		}
		return nil
	}
	if wrapper := item.member("hooks"); wrapper != nil {
		l.report(CodeLenientFormat, wrapper.at, `Claude Code never runs inline hooks that are wrapped in a second "hooks"; c4o does`).Fix = "Put the events directly under the outer key."
		return l.wrappedHooks(item)
	}
	return l.eventMap(item)
}

func (l *loader) hooksIn(file string) []Hook {
	if !l.first("hooks", file) {
		return nil
	}
	root := l.readJSON(file)
	if root.member("hooks") == nil && slices.ContainsFunc(root.all(), isEvent) {
		l.report(CodeLenientFormat, root.at, `Claude Code ignores a hooks file whose events are not inside "hooks"; c4o reads it`).Fix = `Wrap the events in {"hooks": {...}}.`
		root.members = slices.DeleteFunc(root.members, func(m member) bool { return m.key == "description" || m.key == "$schema" })
		return l.eventMap(root)
	}
	return l.wrappedHooks(root)
}

func isEvent(m member) bool { return slices.Contains(HookEvents, m.key) }

func (l *loader) wrappedHooks(root *node) []Hook {
	l.unknownKeys(root, "hooks file", []string{"hooks", "modules", "description", "$schema"})
	for _, module := range root.get("modules").each() {
		l.plugin.Extras = append(l.plugin.Extras, Extra{Kind: "module", At: module.at})
	}
	events := root.get("hooks")
	if events != nil && events.kind != kindMap && (events.kind != kindList || len(events.items) > 0) {
		l.report(CodeInvalidHook, events.at, `"hooks" must be an object with a key for each event, so none of these run`)
	}
	return l.eventMap(events)
}

func (r *reader) eventMap(events *node) []Hook {
	var hooks []Hook
	for _, event := range events.all() {
		if !isEvent(event) {
			r.report(CodeUnknownHookEvent, event.at, "%q is no hook event, so its hooks never run", event.key).Fix = Suggest(event.key, HookEvents)
			continue
		}
		if event.value.kind == kindMap {
			r.report(CodeLenientFormat, event.value.at, "Claude Code wants a list of groups here; c4o reads the one group").Fix = "Put it in [ ]."
		}
		for _, group := range event.value.each() {
			hooks = append(hooks, r.group(event, group)...)
		}
	}
	return hooks
}

func (r *reader) group(event member, group *node) []Hook {
	handlers, shared := group.get("hooks"), Keys{"event": event.at}
	flat := handlers == nil && (group.get("type") != nil || group.get("command") != nil)
	switch {
	case flat:
		r.report(CodeLenientFormat, group.at, "Claude Code refuses a handler outside a group; c4o reads it").Fix = `Write {"matcher": ..., "hooks": [handler]}.`
		handlers = group
	case handlers == nil:
		r.report(CodeInvalidHook, group.at, `each item of %s must be an object with a "hooks" list, so this one is left out`, event.key)
		return nil
	case handlers.kind == kindMap:
		r.report(CodeLenientFormat, handlers.at, "Claude Code wants a list of handlers here; c4o reads the one handler").Fix = "Put it in [ ]."
	}
	matcher := group.get("matcher")
	if matcher != nil && matcher.kind != kindString {
		r.report(CodeInvalidHook, matcher.at, `"matcher" must be text, such as "Edit|Write", so the group is left out`)
		return nil
	}
	for _, m := range group.members {
		if !flat && slices.Contains(handlerKeys, m.key) {
			r.report(CodeIgnoredSetting, m.at, "%q has no effect on a group", m.key).Fix = `Move it into each handler of the group's "hooks".`
		} else {
			shared[m.key] = m.at
		}
	}
	var hooks []Hook
	for _, object := range handlers.each() {
		hook, ok := r.handler(object)
		if !ok {
			continue
		}
		if at, misplaced := hook.Keys["matcher"]; misplaced && !flat {
			r.report(CodeIgnoredSetting, at, `"matcher" has no effect on a handler`).Fix = `Move it beside the group's "hooks".`
			delete(hook.Keys, "matcher")
		}
		hook.Event, hook.Matcher = event.key, r.text(group, "matcher")
		maps.Copy(hook.Keys, shared)
		hooks = append(hooks, hook)
	}
	return hooks
}

func (r *reader) handler(object *node) (Hook, bool) {
	handlerType, ok := r.handlerType(object)
	if !ok {
		return Hook{}, false
	}
	hook := Hook{
		Type:            handlerType,
		If:              r.word(object, "if"),
		Timeout:         r.positive(object, "timeout"),
		Async:           r.flag(object, "async", false),
		AsyncRewake:     r.flag(object, "asyncRewake", false),
		RewakeMessage:   r.text(object, "rewakeMessage"),
		RewakeSummary:   r.text(object, "rewakeSummary"),
		Once:            r.flag(object, "once", false),
		Command:         r.text(object, "command"),
		ExecForm:        object.get("args") != nil,
		Args:            r.texts(object, "args"),
		URL:             r.word(object, "url"),
		Headers:         r.textMap(object, "headers"),
		AllowedEnvVars:  r.texts(object, "allowedEnvVars"),
		Prompt:          r.text(object, "prompt"),
		Model:           r.word(object, "model"),
		ContinueOnBlock: r.flag(object, "continueOnBlock", false),
		Server:          r.word(object, "server"),
		Tool:            r.word(object, "tool"),
		Input:           r.object(object, "input").json(),
		At:              object.at,
		Keys:            object.keys(),
	}
	if timeout := object.get("timeout"); timeout.is(kindString) && hook.Timeout > 0 {
		r.report(CodeLenientFormat, timeout.at, "Claude Code drops a handler whose timeout is text; c4o reads the number").Fix = "Remove the quotes."
	}
	return hook, true
}

// handlerType checks all that decides whether and what a handler runs.
func (r *reader) handlerType(object *node) (string, bool) {
	written := object.get("type")
	handlerType := r.word(object, "type")
	if written == nil && object.get("command").is(kindString) {
		r.report(CodeLenientFormat, object.at, `Claude Code drops a handler with no "type"; c4o runs its command`).Fix = `Add "type": "command".`
		handlerType = "command"
	}
	required, known := requiredHookKeys[handlerType]
	if !known {
		types := slices.Sorted(maps.Keys(requiredHookKeys))
		r.report(CodeInvalidHook, cmp.Or(written, object).at, `a handler is an object whose "type" is one of %s, so this one is left out`, strings.Join(types, ", ")).
			Fix = Suggest(handlerType, types)
		return "", false
	}
	for _, key := range required {
		if value := cmp.Or(object.get(key), object); !value.isScalar() || strings.TrimSpace(value.text) == "" {
			r.report(CodeInvalidHook, value.at, "a handler of type %s needs %q as text, so this one is left out", handlerType, key)
			return "", false
		}
	}
	if rule := object.get("if"); rule != nil && rule.kind != kindString {
		r.report(CodeInvalidHook, rule.at, `"if" must be one rule, such as "Bash(git *)", so the handler is left out`)
		return "", false
	}
	if args := object.get("args"); args != nil && !isTextList(args) {
		r.report(CodeInvalidHook, args.at, `"args" must be a list of texts, so the handler is left out`)
		return "", false
	}
	return handlerType, true
}

func isTextList(list *node) bool {
	return list.kind == kindList && !slices.ContainsFunc(list.items, func(item *node) bool { return !item.isScalar() })
}
