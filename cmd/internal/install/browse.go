package install

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/state"
	"c4o/spec"
)

// Listing is a known marketplace as it was last fetched.
type Listing struct {
	Name      string `json:"name"`
	Scope     string `json:"scope"`
	Source    string `json:"source"`
	Commit    string `json:"commit,omitempty"`
	Plugins   int    `json:"plugins"`
	Installed int    `json:"installed"`
	Error     string `json:"error,omitempty"` // why it cannot be read

	lone    bool
	entries []spec.Entry
	present map[string]bool
}

// Marketplaces lists the marketplaces known in this folder, without the network.
func (in *Installer) Marketplaces(ctx context.Context) ([]Listing, error) {
	listings, err := in.listings(ctx, false)
	return slices.DeleteFunc(listings, func(listing Listing) bool { return listing.lone }), err
}

func (in *Installer) listings(ctx context.Context, builtin bool) ([]Listing, error) {
	r, _ := in.start(ctx) // broken settings do not matter to a listing
	defer r.close()
	installed, err := state.Read(in.Paths)
	if err != nil {
		return nil, err
	}
	listings := []Listing{}
	var records []state.Marketplace
	for _, s := range []*state.Scope{r.places.Accepted(installed), installed.User} {
		if s == nil {
			continue
		}
		present := map[string]bool{}
		for _, plugin := range s.Plugins {
			present[plugin.ID()] = true
		}
		for _, known := range s.Marketplaces {
			listings = append(listings, Listing{Name: known.Name, Scope: s.Name(), Source: known.Origin.String(), Commit: known.Commit, lone: known.Lone, present: present})
			records = append(records, known)
		}
	}
	if builtin {
		listings, records = append(listings, Listing{Name: builtinName}), append(records, state.Marketplace{Origin: builtinOrigin})
	}
	generate.Parallel(len(listings), func(i int) { listings[i].read(r, records[i]) })
	return listings, nil
}

func (l *Listing) read(r *run, known state.Marketplace) {
	for id := range l.present {
		if strings.HasSuffix(id, "@"+l.Name) {
			l.Installed++
		}
	}
	opened, err := r.kept(known)
	if err != nil {
		l.Error = err.Error()
		return
	}
	l.entries, l.Plugins = opened.Entries, len(opened.Entries)
}

// Match is a plugin that a known marketplace offers.
type Match struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Marketplace string `json:"marketplace"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description"`
	Installed   bool   `json:"installed"`

	rank int
}

// Search finds the plugins whose name, description or keywords hold every word
// of text, those that match by name first. It needs no network.
func (in *Installer) Search(ctx context.Context, text string) (matches []Match, warnings []string, err error) {
	listings, err := in.listings(ctx, true)
	matches = []Match{}
	seen := map[string]int{}
	for _, listing := range listings {
		if listing.Error != "" {
			warnings = append(warnings, listing.Name+" was not searched: "+listing.Error)
		}
		for _, entry := range listing.entries {
			id := entry.Name + "@" + listing.Name
			rank, matched := Rank(entry, text)
			if first, again := seen[id]; again {
				matches[first].Installed = matches[first].Installed || listing.present[id]
			} else if matched {
				seen[id] = len(matches)
				matches = append(matches, Match{id, entry.Name, listing.Name, entry.Version, entry.Description, listing.present[id], rank})
			}
		}
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.ID, b.ID)) })
	return matches, warnings, err
}

// Rank tells whether an entry matches a search, and how well; lower is better.
func Rank(entry spec.Entry, text string) (rank int, matched bool) {
	name, words := strings.ToLower(entry.Name), strings.Fields(strings.ToLower(text))
	if name == strings.Join(words, "-") {
		return -1, true
	}
	rest := strings.ToLower(entry.Description + "\n" + strings.Join(entry.Keywords, "\n"))
	for _, word := range words {
		if strings.Contains(name, word) {
			continue
		}
		if rank++; !strings.Contains(rest, word) {
			return 0, false
		}
	}
	return rank, true
}
