package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/prompt"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/terminal"
	"c4o/spec"
)

// dialogue is the installer's user: a person at the terminal, or else the flags.
type dialogue struct {
	*app
	ctx    context.Context
	flags  *changeFlags
	warned map[string]bool

	mutex   sync.Mutex
	showing bool // a line of progress is on the terminal
}

func (d *dialogue) Pick(marketplace string, entries []spec.Entry, installed []string) ([]string, error) {
	entries = slices.SortedFunc(slices.Values(entries), func(a, b spec.Entry) int { return cmp.Compare(a.Name, b.Name) })
	picker := prompt.Picker{
		Title: "Plugins of " + marketplace,
		Rank:  func(item int, search string) (int, bool) { return install.Rank(entries[item], search) },
	}
	var names []string
	for _, entry := range entries {
		item := prompt.Item{Name: entry.Name, Detail: entry.Description}
		if slices.Contains(installed, entry.Name) {
			item.Detail = "(installed) " + item.Detail
		}
		picker.Items, names = append(picker.Items, item), append(names, entry.Name)
	}
	if !d.Interactive {
		return nil, fmt.Errorf("%s has %d plugins (%s); name those to install after the source, or pass --all", marketplace, len(names), generate.Few(names))
	}
	return picker.Run(d.ctx, d.Streams)
}

func (d *dialogue) Accept(plan *install.Plan) error {
	asks := plan.Asks() && !d.flags.yes && !d.flags.dryRun
	// A person must see what they accept, even if the result goes to a file.
	if asks && d.Interactive {
		d.Errorf("%s", planText(plan, true))
		for _, failure := range plan.Failures {
			d.Errorf("Leave out %s: %s\n", failure.ID, terminal.Line(failure.Error))
		}
	} else if !d.flags.asJSON {
		d.Printf("%s", planText(plan, asks || d.flags.dryRun))
	}
	if !asks {
		return nil
	}
	d.warn(plan)
	if !d.Interactive {
		return errors.New("nothing was changed, because there is no terminal to ask on; pass --yes to accept")
	}
	answer, err := prompt.Line(d.ctx, d.Streams, "Go ahead? [y/N]", false)
	if answer = strings.ToLower(strings.TrimSpace(answer)); err == nil && answer != "y" && answer != "yes" {
		return prompt.ErrCancelled
	}
	return err
}

// warn prints those of a plan's warnings that the user has not seen.
func (d *dialogue) warn(plan *install.Plan) {
	for _, warning := range plan.Warnings {
		if !d.warned[warning] {
			d.Errorf("warning: %s\n", terminal.Line(warning))
		}
		d.warned[warning] = true
	}
}

func (d *dialogue) Option(plugin string, option spec.Option) (string, error) {
	if !d.Interactive || d.flags.yes {
		return "", nil
	}
	d.Errorf("\n%s\n", terminal.Line(fmt.Sprintf("%s: %s%s", plugin, cmp.Or(option.Title, option.Key), enclosed(". ", option.Description, ""))))
	for {
		value, err := prompt.Line(d.ctx, d.Streams, fmt.Sprintf("%s (%s):", option.Key, optionHint(option)), option.Sensitive)
		if err != nil || strings.TrimSpace(value) == "" {
			return "", err
		}
		if _, err = settings.Validate(option, value); err == nil {
			return value, nil
		}
		d.Errorf("%v\n", err)
	}
}

func optionHint(option spec.Option) string {
	hints := []string{cmp.Or(strings.Join(option.Choices, " or "), option.Type)}
	if option.Multiple {
		hints = append(hints, "several with commas")
	}
	switch {
	case option.Sensitive:
		hints = append(hints, "not shown")
	case option.Default != nil:
		return joined(append(hints, "Enter keeps "+*option.Default))
	}
	if option.Required {
		return joined(append(hints, "required; Enter leaves it for later"))
	}
	return joined(append(hints, "Enter skips it"))
}

func (d *dialogue) Progress(text string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	switch {
	case d.Interactive && (text != "" || d.showing):
		prompt.Status(d.Streams, text)
		d.showing = text != ""
	case text != "":
		d.Errorf("%s\n", terminal.Line(text))
	}
}
