// Package install changes the installation. Each verb first makes a plan, which
// writes nothing; the plan is shown and accepted, and then takes effect whole (S-5).
package install

import (
	"slices"

	"c4o/spec"
	"c4o/translate"
)

// Action is what a plan does to one plugin or marketplace.
type Action string

// The actions of a plan.
const (
	Install   Action = "install"
	Update    Action = "update"
	Uninstall Action = "uninstall"
	Enable    Action = "enable"
	Disable   Action = "disable"
	Keep      Action = "keep" // it is already as asked
	Add       Action = "add"
	Remove    Action = "remove"
)

// Plan is what a verb will do, or has done.
type Plan struct {
	Applied      bool                `json:"applied"`
	First        bool                `json:"-"` // it put the shim in place, which a running OpenCode 1 does not notice
	Plugins      []Change            `json:"plugins"`
	Marketplaces []MarketplaceChange `json:"marketplaces,omitempty"`
	Failures     []Failure           `json:"failures,omitempty"` // the casualties of a batch that carried on
	Warnings     []string            `json:"warnings,omitempty"`
}

// Change is what happens to one plugin.
type Change struct {
	Action      Action                 `json:"action"`
	ID          string                 `json:"id"`
	Name        string                 `json:"name"`
	Scope       string                 `json:"scope"`
	Version     string                 `json:"version"`
	Previous    string                 `json:"previousVersion,omitempty"`
	Source      string                 `json:"source,omitempty"`
	Commit      string                 `json:"commit,omitempty"`
	Enabled     bool                   `json:"enabled"`
	Reason      string                 `json:"reason,omitempty"`      // why, if the user did not name it
	Executes    []string               `json:"executes,omitempty"`    // what it will run that was not accepted before
	Differences []string               `json:"differences,omitempty"` // the rest of what an update changes
	Diagnostics []translate.Diagnostic `json:"diagnostics,omitempty"`
	DeletesData string                 `json:"deletesData,omitempty"` // the folder

	Plugin *translate.Plugin `json:"-"` // as it will be; nil unless it was read

	asks bool
	hash string
	key  string // of its options and data
}

// MarketplaceChange is what happens to one marketplace.
type MarketplaceChange struct {
	Action  Action `json:"action"`
	Name    string `json:"name"`
	Scope   string `json:"scope"`
	Source  string `json:"source"`
	Commit  string `json:"commit,omitempty"`
	Plugins int    `json:"plugins"` // how many it lists
}

// Failure is a plugin or marketplace that a batch had to leave as it was.
type Failure struct {
	ID    string `json:"id"`
	Error string `json:"error"`
}

// Asks tells whether the plan needs the user's consent.
func (p *Plan) Asks() bool {
	return slices.ContainsFunc(p.Plugins, func(change Change) bool { return change.asks })
}

// covers tells whether accepting p also accepted all that other asks about.
func (p *Plan) covers(other *Plan) bool {
	accepted := make(map[string]*Change, len(p.Plugins))
	for i, change := range p.Plugins {
		accepted[change.Scope+" "+change.ID] = &p.Plugins[i]
	}
	return !slices.ContainsFunc(other.Plugins, func(change Change) bool {
		seen := accepted[change.Scope+" "+change.ID]
		return change.asks && (seen == nil || seen.hash != change.hash ||
			slices.ContainsFunc(change.Executes, func(line string) bool { return !slices.Contains(seen.Executes, line) }))
	})
}

// User is the person, or script, for whom a verb runs.
type User interface {
	// Pick chooses among a marketplace's entries, or fails if nobody can be asked.
	Pick(marketplace string, entries []spec.Entry, installed []string) ([]string, error)
	// Accept is shown each plan before it takes effect. An error stops the verb.
	Accept(*Plan) error
	// Option asks for one option's value; "" leaves it unset.
	Option(plugin string, option spec.Option) (string, error)
	// Progress tells of slow work, from any goroutine; "" ends it.
	Progress(text string)
}
