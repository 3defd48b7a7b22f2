package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"

	"c4o/mcp"
	"c4o/spec"
	"c4o/translate"
)

// Entry is one setting under the name that "c4o config" knows it by. It is safe to print.
type Entry struct {
	Key         string `json:"key"`   // "PLUGIN.OPTION", "models.ALIAS" or "mcpAllow.AGENT"
	Value       string `json:"value"` // the default if not Set; always empty if Sensitive
	Set         bool   `json:"set"`
	Sensitive   bool   `json:"sensitive"`
	Required    bool   `json:"required"`
	List        bool   `json:"list"`
	Description string `json:"description,omitempty"`

	section string
	name    string // within the section; for an option, its plugin's id
	option  spec.Option
	orphan  bool // no installed plugin has it
}

var modelAliases = []string{"haiku", "opus", "sonnet"}

// Entries lists the options of plugins, then the model aliases, then the agents that have an mcpAllow.
func (s *Settings) Entries(plugins []translate.Plugin) []Entry {
	var entries []Entry
	taken := map[string]bool{modelsSection: true, mcpAllowSection: true} // ids and prefixes
	for _, plugin := range plugins {
		if taken[plugin.ID] {
			continue // installed at both scopes
		}
		prefix := plugin.Name
		if taken[prefix] {
			prefix = plugin.ID
		}
		taken[plugin.ID], taken[prefix] = true, true
		for _, option := range plugin.Options {
			entries = append(entries, s.optionEntry(prefix, plugin.ID, option))
		}
	}
	aliases := slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(modelAliases), maps.Keys(s.config.Models))))
	for _, alias := range slices.Compact(aliases) {
		entries = append(entries, s.modelEntry(alias))
	}
	for _, agent := range slices.Sorted(maps.Keys(s.config.MCPAllow)) {
		entries = append(entries, s.agentEntry(agent, plugins))
	}
	return entries
}

func (s *Settings) optionEntry(prefix, id string, declared spec.Option) Entry {
	option := s.Option(id, declared)
	return Entry{
		Key: prefix + "." + declared.Key, Value: option.Value, Set: option.Set, Sensitive: option.Sensitive, Required: option.Required,
		List: declared.Multiple, Description: cmp.Or(declared.Description, declared.Title), section: optionsSection, name: id, option: declared,
	}
}

func (s *Settings) modelEntry(alias string) Entry {
	model := s.config.Models[alias]
	return Entry{Key: modelsSection + "." + alias, Value: model, Set: model != "", section: modelsSection, name: alias}
}

func (s *Settings) agentEntry(agent string, plugins []translate.Plugin) Entry {
	allowed, set := s.config.MCPAllow[agent]
	return Entry{
		Key: mcpAllowSection + "." + agent, Value: strings.Join(allowed, ","), Set: set, List: true,
		section: mcpAllowSection, name: agent, orphan: !slices.Contains(agentNames(plugins), agent),
	}
}

func agentNames(plugins []translate.Plugin) (names []string) {
	for _, plugin := range plugins {
		for _, agent := range plugin.Agents {
			names = append(names, agent.Name)
		}
	}
	return names
}

// orphans lists the stored options that no installed plugin declares. Nothing
// says any longer which of them are sensitive, so all count as that.
func (s *Settings) orphans(plugins []translate.Plugin) (entries []Entry) {
	add := func(id, key string) {
		declares := func(plugin translate.Plugin) bool {
			return plugin.ID == id && slices.ContainsFunc(plugin.Options, func(option spec.Option) bool { return option.Key == key })
		}
		if !slices.ContainsFunc(plugins, declares) {
			entry := s.optionEntry(id, id, spec.Option{Key: key, Sensitive: true})
			entry.orphan = true
			entries = append(entries, entry)
		}
	}
	for id, options := range s.config.Options {
		for key := range options {
			add(id, key)
		}
	}
	for id, options := range s.secrets.Plugins {
		for key := range options {
			add(id, key)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries
}

// Find returns the setting with that key. An option also answers to "PLUGIN@MARKETPLACE.OPTION".
func (s *Settings) Find(key string, plugins []translate.Plugin) (Entry, error) {
	key = strings.TrimSpace(key)
	var known []string
	for _, entry := range append(s.Entries(plugins), s.orphans(plugins)...) {
		if entry.Key == key || entry.section == optionsSection && entry.name+"."+entry.option.Key == key {
			return entry, nil
		}
		known = append(known, entry.Key)
	}
	agents := agentNames(plugins)
	switch section, name, _ := strings.Cut(key, "."); {
	case section == modelsSection && name != "" && !strings.Contains(name, "=") && spec.Nearest(name, modelAliases) == "":
		return s.modelEntry(name), nil
	case section == mcpAllowSection && slices.Contains(agents, name):
		return s.agentEntry(name, plugins), nil
	}
	if before, _, hasValue := strings.Cut(key, "="); hasValue {
		// What follows may be a secret, so it is not repeated.
		return Entry{}, fmt.Errorf("put a space, not \"=\", between %s and its value", before)
	}
	for _, agent := range agents {
		known = append(known, mcpAllowSection+"."+agent)
	}
	if nearest := spec.Nearest(key, known); nearest != "" {
		return Entry{}, fmt.Errorf("there is no setting %q; did you mean %q?", key, nearest)
	}
	return Entry{}, fmt.Errorf("there is no setting %q; a key is PLUGIN.OPTION or mcpAllow.PLUGIN:AGENT of an installed plugin, or models.ALIAS. 'c4o config get' lists them", key)
}

// Check validates a value for the setting and returns it as it will be stored.
func (e Entry) Check(value string) (string, error) {
	value = strings.TrimSpace(value)
	switch {
	case e.orphan:
		return "", fmt.Errorf("no installed plugin has %s; install the plugin, or run 'c4o config unset %s'", e.Key, e.Key)
	case e.section == optionsSection:
		return Validate(e.option, value)
	case e.section == modelsSection:
		if err := checkModel(value); err != nil {
			return "", fmt.Errorf("%s %w", e.Key, err)
		}
		return value, nil
	}
	for _, item := range SplitList(value) {
		if _, err := mcp.ParseAllow(item, "", nil); err != nil {
			return "", fmt.Errorf("the mcpAllow entry %q %w; write SERVER:TOOL or SERVER:*", item, err)
		}
	}
	return strings.Join(SplitList(value), ","), nil
}

func checkModel(model string) error {
	if provider, id, _ := strings.Cut(model, "/"); provider == "" || id == "" || strings.ContainsFunc(model, unicode.IsSpace) {
		return errors.New("must be PROVIDER/MODEL, as 'opencode models' lists them")
	}
	return nil
}

// Set validates and stores a setting.
func (e *Editor) Set(entry Entry, value string) error {
	value, err := entry.Check(value)
	switch {
	case err != nil:
		return err
	case entry.section == optionsSection:
		return e.SetOption(entry.name, entry.option, value)
	case entry.List:
		e.config.Child(entry.section).Set(entry.name, listJSON(SplitList(value)))
	default:
		e.config.Child(entry.section).Set(entry.name, hujson.String(value))
	}
	return nil
}

// Unset removes a setting, wherever it is kept.
func (e *Editor) Unset(entry Entry) {
	if entry.section == optionsSection {
		e.unsetSecret(entry.name, entry.option.Key)
		remove(e.config.Object, optionsSection, entry.name, entry.option.Key)
	} else {
		remove(e.config.Object, entry.section, entry.name)
	}
}
