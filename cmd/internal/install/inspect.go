package install

import (
	"context"
	"errors"
	"fmt"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
)

// Inspection is one plugin, read afresh.
type Inspection struct {
	*generate.Loaded
	Receipt *state.Plugin
	Source  string
}

// Inspect reads an installed plugin, or else one that a known marketplace has. It changes nothing.
func (in *Installer) Inspect(ctx context.Context, name string) (inspection *Inspection, err error) {
	r, err := in.start(ctx)
	if err != nil {
		return nil, err
	}
	defer r.close()
	_, err = r.plan(func(d *draft) error {
		found, err := d.findAll([]string{name})
		if _, absent := errors.AsType[notInstalledError](err); absent {
			inspection, err = d.inspectOffered(name, err)
			return err
		} else if err != nil {
			return err
		}
		s, plugin := found[0].scope, found[0].plugin
		loaded, err := generate.Read(in.Paths, s.Scope, plugin, r.settings.Translation())
		if err != nil {
			return fmt.Errorf("%s: %w", plugin.Name, err)
		}
		inspection = &Inspection{loaded, plugin, s.describe(Keep, plugin).Source}
		return nil
	})
	return inspection, err
}

func (d *draft) inspectOffered(name string, notInstalled error) (*Inspection, error) {
	w, err := d.user.named(name)
	if _, marketplace := project.SplitID(name); err != nil && (marketplace == "" || d.user.Marketplace(marketplace) == nil) {
		if _, ambiguous := errors.AsType[ambiguousError](err); !ambiguous {
			return nil, notInstalled
		}
	}
	if err == nil {
		err = d.user.locate(&w)
	}
	if err != nil {
		return nil, err
	}
	found, err := d.user.obtain(w)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.id(), err)
	}
	return &Inspection{found.loaded, &found.receipt, d.user.describe(Keep, &found.receipt).Source}, nil
}
