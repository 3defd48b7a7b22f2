// Package settings holds what the user has chosen: plugin options, model aliases
// and each agent's mcpAllow. People edit config.json by hand too, so a change
// touches only its own value. Sensitive options are kept apart from it.
package settings

import (
	"strings"
	"sync"

	"c4o/cmd/internal/paths"
	"c4o/spec"
	"c4o/translate"
	"c4o/vars"
)

const formatVersion = 1

// Settings is the user's settings as they were when loaded. It is safe for concurrent use.
type Settings struct {
	paths   paths.Paths
	written []byte // config.json
	config  config
	secrets secrets

	mutex    sync.Mutex
	unlocked map[string]string // what the keyring has given, by account
	locked   error             // why it gave nothing; it is not asked twice
}

// config is config.json, less its version.
type config struct {
	Models   map[string]string          `json:"models"`
	MCPAllow map[string]list            `json:"mcpAllow"`
	Options  map[string]map[string]Text `json:"options"` // by plugin id
}

// Load reads the settings. Missing files are empty ones; the keyring is not touched.
func Load(p paths.Paths) (*Settings, error) {
	s := &Settings{paths: p, unlocked: map[string]string{}}
	var err error
	if s.written, err = readFile(p.Settings(), &s.config); err != nil {
		return nil, err
	}
	if _, err := readFile(p.Secrets(), &s.secrets); err != nil {
		return nil, err
	}
	return s, nil
}

// Translation returns the settings that change how a plugin is translated.
func (s *Settings) Translation() translate.Settings {
	result := translate.Settings{Models: map[string]string{}, MCPAllow: map[string][]string{}}
	for alias, model := range s.config.Models {
		// Any other text would make the host fail the request; Problems reports it.
		if model = strings.TrimSpace(model); checkModel(model) == nil {
			result.Models[strings.TrimSpace(alias)] = model
		}
	}
	for agent, entries := range s.config.MCPAllow {
		result.MCPAllow[strings.TrimSpace(agent)] = entries
	}
	return result
}

// Scope returns the values of a plugin's placeholders. A sensitive option that the
// keyring does not give up is left unset, and KeyringError then says why.
func (s *Settings) Scope(plugin *translate.Plugin, project string) vars.Scope {
	scope := vars.Scope{PluginRoot: plugin.Root, PluginData: plugin.Data, ProjectDir: project}
	if len(plugin.Options) > 0 {
		scope.Options = vars.Options{}
	}
	for _, declared := range plugin.Options {
		option := s.Option(plugin.ID, declared)
		if stored, isSecret := s.secrets.Plugins[plugin.ID][declared.Key]; isSecret {
			option.Value, option.Set = s.reveal(plugin.ID, declared.Key, stored)
		} else if written := s.config.Options[plugin.ID][declared.Key]; written.set {
			option.Value = written.value
		}
		if !option.Set && declared.Default != nil {
			option.Value, option.Default = *declared.Default, true
		}
		scope.Options[declared.Key] = option
	}
	return scope
}

// Option describes one option of the plugin with that id, and is safe to print:
// the Value of a sensitive one is always empty.
func (s *Settings) Option(id string, declared spec.Option) vars.Option {
	written := s.config.Options[id][declared.Key]
	// A value given as a secret stays one, even if an update stops calling it that (I-6).
	_, isSecret := s.secrets.Plugins[id][declared.Key]
	option := vars.Option{Set: isSecret || written.set, Sensitive: isSecret || declared.Sensitive, Required: declared.Required}
	option.Default = !option.Set && declared.Default != nil
	switch {
	case option.Sensitive:
	case option.Set:
		option.Value = written.value
	case option.Default:
		option.Value = *declared.Default
	}
	return option
}

// Unset returns the declared options that the user has given no value, with or without a default.
func (s *Settings) Unset(id string, declared []spec.Option) []spec.Option {
	var unset []spec.Option
	for _, option := range declared {
		if !s.Option(id, option).Set {
			unset = append(unset, option)
		}
	}
	return unset
}
