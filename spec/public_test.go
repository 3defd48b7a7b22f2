package spec

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// publicMarketplace opens a clone under $C4O_MARKETPLACES, or skips.
func publicMarketplace(t testing.TB, name string) fs.FS {
	t.Helper()
	dir := os.Getenv("C4O_MARKETPLACES")
	if dir == "" {
		t.Skip("set C4O_MARKETPLACES to a folder with clones of the public marketplaces")
	}
	root, err := os.OpenRoot(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	return root.FS()
}

func loadLocalPlugins(t testing.TB, fsys fs.FS) []*Plugin {
	t.Helper()
	marketplace, err := LoadMarketplace(fsys)
	if err != nil {
		t.Fatal(err)
	}
	var plugins []*Plugin
	for _, entry := range marketplace.Entries {
		if entry.Source.Kind == "" {
			t.Errorf("%s has no usable source: %v", entry.Name, entry.Problems)
		}
		if entry.Source.Kind != SourceRelative {
			continue
		}
		folder, err := fs.Sub(fsys, entry.Source.Path)
		if err != nil {
			t.Fatal(err)
		}
		plugins = append(plugins, LoadPlugin(folder, &entry, path.Base(entry.Source.Path)))
	}
	return plugins
}

func TestPublicMarketplacesYieldClaudeCodesNames(t *testing.T) {
	data, err := os.ReadFile("testdata/inventory.json")
	if err != nil {
		t.Fatal(err)
	}
	var inventory map[string]struct {
		LocalEntries      int
		Invocable, Agents []string
	}
	if err := json.Unmarshal(data, &inventory); err != nil {
		t.Fatal(err)
	}
	for name, want := range inventory {
		t.Run(name, func(t *testing.T) {
			plugins := loadLocalPlugins(t, publicMarketplace(t, name))
			if len(plugins) != want.LocalEntries {
				t.Errorf("loaded %d plugins, want %d", len(plugins), want.LocalEntries)
			}
			var invocable, agents []string
			for _, plugin := range plugins {
				for _, problem := range plugin.Problems {
					t.Logf("%s: %v", plugin.Name, problem)
				}
				if damage := plugin.Damaged(); damage != nil {
					t.Errorf("%s is damaged: %v", plugin.Name, damage)
				}
				// Claude Code refuses this one, for the folder in its "agents".
				if plugin.Name == "pptx-deck-creation" {
					continue
				}
				for _, skill := range plugin.Skills {
					if skill.UserInvocable {
						invocable = append(invocable, skill.Name)
					}
				}
				for _, agent := range plugin.Agents {
					agents = append(agents, agent.Name)
				}
			}
			sameNames(t, invocable, want.Invocable)
			sameNames(t, agents, want.Agents)
		})
	}
}

func sameNames(t *testing.T, got, want []string) {
	t.Helper()
	for _, name := range want {
		if !slices.Contains(got, name) {
			t.Errorf("%s is missing", name)
		}
	}
	for _, name := range got {
		if !slices.Contains(want, name) {
			t.Errorf("%s is extra", name)
		}
	}
}

func BenchmarkLoadPublicMarketplace(b *testing.B) {
	for _, name := range []string{"agents", "claude-plugins-official"} {
		b.Run(name, func(b *testing.B) {
			fsys := publicMarketplace(b, name)
			b.ReportAllocs()
			for b.Loop() {
				loadLocalPlugins(b, fsys)
			}
		})
	}
}
