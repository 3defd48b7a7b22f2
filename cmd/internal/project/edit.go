package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"c4o/cmd/internal/jsonedit"
)

const emptyManifest = "{\n  \"version\": 1,\n  \"marketplaces\": {},\n  \"plugins\": {}\n}\n"

// Edited returns the text of c4o.json with these lists in it. Comments, order,
// indentation and line ends stay as people left them.
func (m *Manifest) Edited(marketplaces map[string]string, plugins map[string]bool) ([]byte, error) {
	text := m.text
	if text == nil {
		text = []byte(emptyManifest)
	}
	document, err := jsonedit.Parse(text, normalKey)
	if err != nil {
		return nil, fmt.Errorf("cannot edit %s: %w", ManifestName, err)
	}
	reconcile(document.Object, "marketplaces", m.Marketplaces, marketplaces, hujson.String)
	reconcile(document.Object, "plugins", m.Plugins, plugins, hujson.Bool)
	return document.Bytes(), nil
}

func normalKey(written string) string {
	if name, marketplace := SplitID(written); marketplace != "" {
		return name + "@" + marketplace
	}
	return strings.TrimSpace(written)
}

func reconcile[V comparable](root jsonedit.Object, section string, old, wanted map[string]V, literal func(V) hujson.Literal) {
	if maps.Equal(old, wanted) {
		return
	}
	list := root.Child(section)
	for key := range old {
		if _, kept := wanted[key]; !kept {
			list.Remove(key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if before, had := old[key]; !had || before != wanted[key] {
			list.Set(key, literal(wanted[key]))
		}
	}
}
