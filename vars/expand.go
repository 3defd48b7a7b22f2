package vars

import (
	"slices"
	"strings"
)

// OptionPrefix starts the name of an option's placeholder.
const OptionPrefix = "user_config."

// The variables that hooks and servers find in their environment.
const (
	PluginRootName = "CLAUDE_PLUGIN_ROOT"
	PluginDataName = "CLAUDE_PLUGIN_DATA"
	ProjectDirName = "CLAUDE_PROJECT_DIR"
)

// Text expands text that a model will read. It has no way to see the
// environment, and a sensitive option gives a remark in place of its value (I-6).
func (s Scope) Text(text string) string {
	return replace(text, braced(s.textValue))
}

// Plain expands one word that a program will get, sensitive options included.
// A declared option without a value is empty.
func (s Scope) Plain(text string) string {
	return replace(text, braced(s.plainValue))
}

// WithEnv is Plain with ${VAR} and ${VAR:-default} taken from env (I-3). It also
// names what had no value: variables, which stay as written, and required
// options (with OptionPrefix), which become empty.
func (s Scope) WithEnv(text string, env map[string]string) (expanded string, unset []string) {
	var value func(inside string) (string, bool)
	value = func(inside string) (string, bool) {
		name, fallback, hasFallback := strings.Cut(inside, ":-")
		option, declared := s.option(name)
		if declared && !option.hasValue() {
			if hasFallback {
				return replace(fallback, braced(value)), true
			}
			if option.Required {
				unset = append(unset, name)
			}
		}
		if known, ok := s.plainValue(name); ok {
			return known, true
		}
		if name == "" || nameLength(name) != len(name) {
			return "", false
		}
		if known, ok := env[name]; ok {
			return known, true
		}
		if hasFallback {
			return replace(fallback, braced(value)), true
		}
		unset = append(unset, name)
		return "", false
	}
	expanded = replace(text, braced(value))
	slices.Sort(unset)
	return expanded, slices.Compact(unset)
}

// WithAllowed expands an HTTP hook's URL or header. Of env it sees only the
// allowed variables, written ${VAR}, ${VAR:-default} or $VAR; any other stays as
// written (I-5).
func (s Scope) WithAllowed(text string, env map[string]string, allowed []string) string {
	var value func(inside string) (string, bool)
	value = func(inside string) (string, bool) {
		if known, ok := s.plainValue(inside); ok {
			return known, true
		}
		name, fallback, hasFallback := strings.Cut(inside, ":-")
		if !slices.Contains(allowed, name) {
			return "", false
		}
		if known, ok := env[name]; ok || !hasFallback {
			return known, ok
		}
		return replace(fallback, braced(value)), true
	}
	return replace(text, func(text string, at int) (replacement, bool) {
		if length := nameLength(text[at+1:]); length > 0 {
			name := text[at+1 : at+1+length]
			known, ok := env[name]
			return replacement{at, at + 1 + length, known}, ok && slices.Contains(allowed, name)
		}
		return braced(value)(text, at)
	})
}

// Environ returns the path variables, as "NAME=value", that every process of
// the plugin gets (F).
func (s Scope) Environ() []string {
	var environ []string
	for _, name := range []string{PluginRootName, PluginDataName, ProjectDirName} {
		if value, ok := s.builtIn(name); ok {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

func (s Scope) builtIn(name string) (value string, ok bool) {
	switch name {
	case PluginRootName:
		value = s.PluginRoot
	case PluginDataName:
		value = s.PluginData
	case ProjectDirName:
		value = s.ProjectDir
	case "CLAUDE_SKILL_DIR":
		value = s.SkillDir
	case "CLAUDE_SESSION_ID":
		value = s.SessionID
	case "CLAUDE_EFFORT":
		if s.SessionID != "" {
			value = effort
		}
	}
	return value, value != ""
}

// effort is what ${CLAUDE_EFFORT} stands for: Claude Code's default, since OpenCode has no such setting.
const effort = "medium"

func (s Scope) option(name string) (Option, bool) {
	key, isOption := strings.CutPrefix(name, OptionPrefix)
	option, declared := s.Options[key]
	return option, isOption && declared
}

func (o Option) hasValue() bool { return o.Set || o.Default }

func (s Scope) plainValue(name string) (string, bool) {
	if option, ok := s.option(name); ok {
		return option.Value, true
	}
	return s.builtIn(name)
}

func (s Scope) textValue(name string) (string, bool) {
	option, ok := s.option(name)
	switch {
	case !ok:
		return s.builtIn(name)
	case option.Sensitive:
		return "[sensitive option '" + name[len(OptionPrefix):] + "' not available in skill content]", true
	default:
		return option.Value, option.hasValue()
	}
}
