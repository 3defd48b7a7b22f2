package hooks

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"c4o/spec"
	"c4o/spec/match"
	"c4o/vars"
)

// handler is one hook, ready to be matched and run.
type handler struct {
	spec.Hook
	plugin  string
	scope   vars.Scope
	index   int // among its source's hooks
	inSkill bool
	spent   atomic.Bool // a "once" hook that has run

	// These are computed on first use: most handlers never run in a given process.
	matcher  func() match.Compiled
	identity func() string
	label    func() string
	resolve  sync.Once
	program  program
}

func newHandlers(source Source, inSkill bool) []*handler {
	if inSkill {
		source.Scope.PluginData = "" // as in Claude Code
	}
	handlers := make([]*handler, len(source.Hooks))
	for i, hook := range source.Hooks {
		h := &handler{Hook: hook, plugin: source.Plugin, scope: source.Scope, index: i, inSkill: inSkill}
		h.matcher = sync.OnceValue(func() match.Compiled {
			compiled, _ := match.Matcher(h.Matcher) // an invalid one never matches; "c4o check" reports it
			return compiled
		})
		h.identity, h.label = sync.OnceValue(h.findIdentity), sync.OnceValue(h.findLabel)
		handlers[i] = h
	}
	return handlers
}

// selects applies everything but "if", which needs the tool's input.
func (h *handler) selects(event string, rules eventRules, subject string) bool {
	switch {
	case h.Event != event || h.spent.Load():
		return false
	case event == "SessionStart" && h.asksModel():
		return false
	case h.If != "" && (rules.subject != toolSubject || match.ParseRule(h.If).Tool != subject):
		return false
	}
	return rules.subject == "" || h.matcher().Matches(subject)
}

func (h *handler) asksModel() bool { return h.Type == "prompt" || h.Type == "agent" }

// findIdentity is equal for handlers that should run only once between them.
func (h *handler) findIdentity() string {
	hook := h.Hook
	hook.Matcher, hook.Timeout, hook.Once, hook.RewakeMessage, hook.RewakeSummary = "", 0, false, "", ""
	encoded, _ := json.Marshal(hook)
	return h.plugin + "\x00" + h.scope.SkillDir + "\x00" + string(encoded)
}

// findLabel names the handler in notices and the log, without any argument or
// URL path, where a secret could stand.
func (h *handler) findLabel() string {
	switch h.Type {
	case "command":
		return scriptName(h.Hook)
	case "http":
		if address, err := url.Parse(h.URL); err == nil && address.Host != "" {
			return address.Host
		}
	case "mcp_tool":
		return h.Tool
	}
	return h.Type
}

// scriptName is the last file of the plugin that a command names, else its program.
func scriptName(hook spec.Hook) string {
	parts := []match.Part{{Words: append([]string{hook.Command}, hook.Args...)}}
	if !hook.ExecForm {
		parts, _ = match.SplitShell(hook.Command)
	}
	name := ""
	for _, part := range parts {
		for _, word := range part.Words {
			if name == "" || strings.HasPrefix(strings.TrimLeft(word, "${"), vars.PluginRootName) {
				file, _, _ := strings.Cut(word, " ") // the word may be a whole script, for "sh -c"
				name = path.Base(file)
			}
		}
	}
	return cmp.Or(name, "command")
}

func (h *handler) timeLimit() time.Duration {
	limit := cmp.Or(rulesFor(h.Event).timeout, defaultTimeout)
	switch {
	case h.Timeout > 0:
		limit = seconds(h.Timeout)
	case h.Type == "prompt":
		limit = promptTimeout
	case h.Type == "agent":
		limit = agentTimeout
	}
	if h.Event == "SessionEnd" {
		return min(limit, sessionEndLimit)
	}
	return limit
}

// seconds stops short of overflow: authors write huge timeouts to mean "none".
func seconds(count float64) time.Duration {
	return time.Duration(min(count, 1e9) * float64(time.Second))
}

// envFileName is stable across restarts, and sorts in the order of the hooks.
func (h *handler) envFileName() string {
	return fileName(h.plugin) + "." + strconv.Itoa(10000 + h.index)[1:] + ".sh"
}

// withoutSecrets hides the plugin's sensitive options in a text for the user.
func (h *handler) withoutSecrets(text string) string {
	for key, option := range h.scope.Options {
		if option.Sensitive && option.Value != "" {
			text = strings.ReplaceAll(text, option.Value, "[sensitive option '"+key+"']")
		}
	}
	return text
}
