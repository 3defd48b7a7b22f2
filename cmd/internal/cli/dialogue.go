package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/terminal"
	"c4o/spec"
)

// dialogue is the installer's user: a person at the terminal, or else the flags.
type dialogue struct {
	*app
	ctx   context.Context
	flags *changeFlags

	mutex sync.Mutex
}

func (d *dialogue) Pick(marketplace string, entries []spec.Entry, installed []string) ([]string, error) {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return nil, fmt.Errorf("%s has %d plugins (%s); name those to install after the source, or pass --all", marketplace, len(names), generate.Few(names))
}

func (d *dialogue) Accept(plan *install.Plan) error {
	if !d.flags.asJSON {
		d.Printf("%s", planText(plan))
	}
	if !plan.Asks() || d.flags.yes || d.flags.dryRun {
		return nil
	}
	return errors.New("nothing was changed, because there is no terminal to ask on; pass --yes to accept")
}

func (d *dialogue) Option(plugin string, option spec.Option) (string, error) {
	return "", nil
}

func (d *dialogue) Progress(text string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if text != "" {
		d.Errorf("%s\n", terminal.Line(text))
	}
}
