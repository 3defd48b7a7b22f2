package install

import (
	"fmt"
	"maps"
	"slices"

	"c4o/cmd/internal/project"
	"c4o/cmd/internal/settings"
	"c4o/spec"
)

// answer is a value for one option of one plugin; "" leaves it unset.
type answer struct {
	key    string // of the plugin's options
	option spec.Option
	value  string
}

// takeOptions checks values from the command line against the plugins being installed.
func (d *draft) takeOptions(values map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var known []string
		taken := len(d.given)
		for _, found := range d.admitted {
			for _, option := range found.loaded.Spec.Options {
				if known = append(known, option.Key); option.Key != key {
					continue
				}
				if _, err := settings.Validate(option, values[key]); err != nil {
					return fmt.Errorf("%s: %w", found.id(), err)
				}
				d.given = append(d.given, answer{found.loaded.Plugin.ID, option, values[key]})
			}
		}
		if taken == len(d.given) {
			return fmt.Errorf("none of these plugins has an option %q%s", key, project.Suggest(key, known, "leave it out"))
		}
	}
	return nil
}

// askOptions asks for each option of a new or changed plugin that has no value yet.
func (d *draft) askOptions() error {
	for _, change := range d.plan.Plugins {
		if change.Action != Install && change.Action != Update {
			continue
		}
		for _, option := range d.settings.Unset(d.formerKey(change.key), change.Plugin.Options) {
			needed := option.Required && option.Default == nil
			if change.Action == Update && !needed {
				continue
			}
			value, err := d.valueOf(change, option)
			if err != nil {
				return err
			}
			if value == "" && needed {
				d.warn("%s needs its option %q; run 'c4o config set %s.%s VALUE'", change.Name, option.Key, change.Name, option.Key)
			}
		}
	}
	return nil
}

func (d *draft) formerKey(key string) string {
	for _, rename := range d.renamed {
		if rename[1] == key {
			return rename[0]
		}
	}
	return key
}

func (d *draft) valueOf(change Change, option spec.Option) (string, error) {
	for _, known := range slices.Concat(d.given, d.answers) {
		if known.key == change.key && known.option.Key == option.Key {
			return known.value, nil
		}
	}
	value, err := d.User.Option(change.Name, option)
	d.answers = append(d.answers, answer{change.key, option, value})
	return value, err
}

// saveOptions comes before the plugins take effect, so that none starts without its options.
func (d *draft) saveOptions() error {
	values := slices.DeleteFunc(slices.Concat(d.given, d.answers), func(given answer) bool { return given.value == "" })
	if len(values)+len(d.renamed) == 0 {
		return nil
	}
	return settings.Change(d.Paths, func(editor *settings.Editor) error {
		for _, rename := range d.renamed {
			editor.Rename(rename[0], rename[1])
		}
		for _, given := range values {
			if err := editor.SetOption(given.key, given.option, given.value); err != nil {
				return err
			}
		}
		return nil
	})
}
