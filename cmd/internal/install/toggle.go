package install

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/state"
)

// SetEnabled switches plugins on, with what they need, or off.
func (in *Installer) SetEnabled(ctx context.Context, names []string, enabled bool) (*Plan, error) {
	return in.change(ctx, func(d *draft) error {
		found, err := d.findAll(names)
		if err != nil {
			return err
		}
		for _, one := range found {
			one.scope.toggle(one.plugin, enabled, "")
		}
		if !enabled {
			return refuseIfNeeded(found, true)
		}
		for _, one := range found {
			one.scope.enableDependencies(one.plugin)
		}
		return nil
	})
}

func (s *scope) toggle(plugin *state.Plugin, enabled bool, reason string) {
	action := Disable
	if plugin.Enabled == enabled {
		action = Keep
	} else if enabled {
		action = Enable
	}
	plugin.Enabled = enabled
	if s.files != nil && !s.frozen {
		if _, named := s.files.Plugins[plugin.ID()]; named {
			s.files.Plugins[plugin.ID()] = enabled
		}
	}
	change := s.describe(action, plugin)
	change.Reason = reason
	for i := range s.plan.Plugins {
		if planned := &s.plan.Plugins[i]; planned.ID == change.ID && planned.Scope == change.Scope {
			planned.Enabled = enabled
			return
		}
	}
	s.plan.Plugins = append(s.plan.Plugins, change)
}

func (s *scope) enableDependencies(plugin *state.Plugin) {
	for _, dependency := range plugin.Dependencies {
		if needed := s.plugins[dependencyID(dependency)]; needed != nil && !needed.Enabled {
			s.toggle(needed, true, "needed by "+plugin.Name)
			s.enableDependencies(needed)
		}
	}
}

// SwitchedOff tells whether "c4o disable --all" is in force.
func (in *Installer) SwitchedOff() bool {
	_, err := os.Stat(in.Paths.OffSwitch())
	return err == nil
}

// Switch turns all of c4o off, or on again, and leaves each plugin's own setting.
// It is the way out when c4o is broken, so it depends on no other file.
func (in *Installer) Switch(on bool) error {
	if in.DryRun {
		return nil
	}
	var err error
	if !on {
		err = atomicfile.Write(in.Paths.OffSwitch(), nil, 0o600)
	} else if err = os.Remove(in.Paths.OffSwitch()); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err == nil {
		_, _ = Refresh(in.Paths) // what is broken must not fail this verb
	}
	return err
}
