package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"c4o/spec"
	"c4o/translate"
)

// Problem is something in the settings that does not do what its writer meant.
type Problem struct{ Message, Fix string }

// Problems finds the slips of editing by hand, which "c4o config set" would have refused.
func (s *Settings) Problems(plugins []translate.Plugin) []Problem {
	problems := s.unknownSections()
	for _, entry := range s.Entries(plugins) {
		written := s.config.Options[entry.name][entry.option.Key]
		if entry.Sensitive && written.set {
			problems = append(problems, Problem{
				fmt.Sprintf("%s is sensitive, but stands in %s", entry.Key, s.paths.Settings()),
				fmt.Sprintf("Run 'c4o config set %s', which moves it.", entry.Key),
			})
		} else if _, err := entry.Check(entry.Value); err != nil && entry.Set && !entry.Sensitive {
			problems = append(problems, Problem{err.Error(), fmt.Sprintf("Correct it in %s.", s.paths.Settings())})
		}
	}
	for _, entry := range s.orphans(plugins) {
		// The options of a plugin that is not installed here may be another project's.
		for _, plugin := range plugins {
			if plugin.ID == entry.name || !strings.Contains(entry.name, "@") && plugin.Name == entry.name {
				problems = append(problems, Problem{
					fmt.Sprintf("%s is set, but no plugin reads it", entry.Key),
					fmt.Sprintf("Options go under %q; 'c4o config get %s' lists them.", plugin.ID, plugin.Name),
				})
				break
			}
		}
	}
	if info, err := os.Stat(s.paths.Secrets()); err == nil && info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
		problems = append(problems, Problem{"other users may read " + s.paths.Secrets(), "Run 'chmod 600' on it."})
	}
	return problems
}

func (s *Settings) unknownSections() (problems []Problem) {
	known := []string{"$schema", "version", modelsSection, mcpAllowSection, optionsSection}
	var sections map[string]json.RawMessage
	_ = json.Unmarshal(spec.StandardJSON(s.written), &sections) // Load has read it, or it is empty
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		if !slices.Contains(known, section) {
			problems = append(problems, Problem{
				fmt.Sprintf("%s has the unknown key %q", s.paths.Settings(), section),
				fmt.Sprintf("Its keys are %s.", strings.Join(known[1:], ", ")),
			})
		}
	}
	return problems
}
