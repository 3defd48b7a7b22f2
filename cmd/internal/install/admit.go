package install

import (
	"cmp"
	"encoding/json"
	"fmt"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/state"
	"c4o/spec"
	"c4o/translate"
)

// admit resolves wants and puts the result into the scope. With alwaysAsk any
// new content needs consent, and else only what would execute something new.
func (s *scope) admit(wants []want, carryOn, alwaysAsk bool) error {
	candidates, err := s.resolve(wants, carryOn)
	if err != nil {
		return err
	}
	changes := make([]Change, len(candidates))
	generate.Parallel(len(candidates), func(i int) { changes[i] = s.compare(candidates[i], alwaysAsk) })
	s.plan.Plugins = append(s.plan.Plugins, changes...)
	for i, found := range candidates {
		if err := s.put(found, changes[i].Action); err != nil {
			return err
		}
	}
	for _, found := range candidates {
		if found.receipt.Enabled {
			s.enableDependencies(&found.receipt)
		}
	}
	return nil
}

// compare completes a candidate's receipt, and says how it differs from what is installed.
func (s *scope) compare(found *candidate, alwaysAsk bool) Change {
	receipt, old := &found.receipt, cmp.Or(s.plugins[found.id()], s.plugins[found.replaces])
	receipt.Enabled, receipt.Auto = found.loaded.Spec.DefaultEnabled, found.neededBy != ""
	if old != nil {
		receipt.Enabled, receipt.Auto = old.Enabled, receipt.Auto && (old.Auto || found.pinned) || old.Auto && found.updating
	}
	if found.enabled != nil {
		receipt.Enabled = *found.enabled
	}
	change := s.describe(Install, receipt)
	change.Plugin, change.Diagnostics = &found.loaded.Plugin, found.loaded.Diagnostics
	if found.neededBy != "" && old == nil {
		change.Reason = "needed by " + found.neededBy
	}
	switch {
	case old == nil:
		change.Executes, change.asks = translate.Summarize(found.loaded.Spec).Executes(), true
	case old.ID() != receipt.ID() || !sameContent(old, receipt):
		change.Action, change.Previous = Update, old.Version
		s.describeUpdate(&change, old, found)
		change.asks = alwaysAsk || len(change.Executes) > 0
	case old.Enabled == receipt.Enabled:
		change.Action, change.Diagnostics = Keep, nil
		if found.updating || found.pinned {
			change.Plugin = nil // the user did not ask for it, and needs no next step
		}
	case receipt.Enabled:
		change.Action, change.asks = Enable, found.pinned
		change.Executes = translate.Summarize(found.loaded.Spec).Executes()
	default:
		change.Action, change.Diagnostics, change.asks = Disable, nil, found.pinned
	}
	return change
}

func sameContent(a, b *state.Plugin) bool {
	return a.Hash == b.Hash && a.Source.Path == b.Source.Path && (a.InPlace() || project.SameJSON(a.Entry, b.Entry))
}

func (s *scope) describe(action Action, plugin *state.Plugin) Change {
	source := s.Marketplace(plugin.Marketplace).Origin.String()
	if plugin.Source.Kind != spec.SourceRelative {
		source = describeSource(plugin.Source)
	}
	return Change{
		Action: action, ID: plugin.ID(), Name: plugin.Name, Scope: s.Name(), Version: plugin.Version,
		Source: source, Commit: plugin.Commit, Enabled: plugin.Enabled, hash: plugin.Hash, key: s.Key(plugin.ID()),
	}
}

func (s *scope) put(found *candidate, action Action) error {
	if found.replaces != "" {
		s.forget(s.plugins[found.replaces])
		s.renamed = append(s.renamed, [2]string{s.Key(found.replaces), s.Key(found.id())})
	}
	s.plugins[found.id()] = &found.receipt
	s.admitted = append(s.admitted, found)
	if action != Keep {
		s.fresh[found.id()] = found.loaded
	}
	if found.warning != "" {
		s.warn("%s: %s", found.receipt.Name, found.warning)
	}
	if found.tree != nil && action != Keep {
		for _, warning := range found.tree.Warnings {
			s.warn("%s: %s", found.receipt.Name, warning)
		}
	}
	if s.files == nil {
		return nil
	}
	if !found.receipt.Auto {
		s.files.Plugins[found.id()] = found.receipt.Enabled
	}
	return s.pin(found)
}

func (s *scope) pin(found *candidate) (err error) {
	marketplace := s.Marketplace(found.marketplace)
	pin, locked := project.NewPin(marketplace, &found.receipt), s.files.Pins[found.id()]
	if marketplace.Origin.Kind != state.Builtin {
		var summary []byte
		if summary, err = state.Encode(translate.Summarize(found.loaded.Spec)); err != nil {
			return err
		}
		pin.Summary = json.RawMessage(summary)
	}
	if s.frozen && (!pin.SameContent(locked) || !project.SameJSON(pin.Summary, locked.Summary)) {
		return fmt.Errorf("%s is not what %s says it is; run 'c4o install' without --frozen, and review the change to the lock", found.id(), project.LockName)
	}
	s.files.Pins[found.id()] = pin
	return nil
}
