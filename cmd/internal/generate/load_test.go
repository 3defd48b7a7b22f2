package generate

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
	"c4o/spec"
)

const (
	agentText  = "---\nname: look\ndescription: Looks\ntools: Read\n---\nLook.\n"
	hooksText  = `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}`
	marketText = `{"name": "m", "plugins": [{"name": "p", "source": "./p", "description": "listed"}]}`
)

// fixture is one folder plugin, p@m, installed for the user.
type fixture struct {
	*testing.T
	paths  paths.Paths
	market string
}

func newFixture(t *testing.T) fixture {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	f := fixture{t, paths.Paths{Config: in("config"), Data: in("data"), State: in("state"), Host: in("opencode")}, in("market")}
	f.write(spec.MarketplaceFile, marketText)
	f.write("p/agents/look.md", agentText)
	f.write("p/hooks/hooks.json", hooksText)
	installed, _ := state.Encode(state.State{Version: state.Version, User: &state.Scope{
		Marketplaces: []state.Marketplace{{Name: "m", Origin: state.Origin{Kind: state.Folder, Location: f.market}}},
		Plugins: []state.Plugin{{
			Name: "p", EntryName: "p", Marketplace: "m", Enabled: true, Source: spec.Source{Kind: spec.SourceRelative, Path: "p"}, Entry: []byte(`{"name":"p"}`),
		}},
	}})
	f.write(f.paths.Installed(), string(installed))
	return f
}

func (f fixture) write(file, text string) {
	f.Helper()
	if !filepath.IsAbs(file) {
		file = filepath.Join(f.market, file)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) load() *Active {
	f.Helper()
	active, err := Load(f.paths, f.market)
	if err != nil {
		f.Fatal(err)
	}
	return active
}

// settle loads until the stamps can be trusted, so that the next load takes the fast path.
func (f fixture) settle() {
	for ; ; time.Sleep(fineTick) {
		f.load()
		if last, _ := readLedger(ConfigFile(f.paths, ""), &state.Scope{}); last.Units[0].Inputs.Stamp != 0 && last.Units[0].Catalog != 0 {
			return
		}
	}
}

func TestNothingIsWrittenWhileNothingMoves(t *testing.T) {
	f := newFixture(t)
	f.settle()
	before, _ := markOf(f.paths.Generated())
	active := f.load()
	if after, _ := markOf(f.paths.Generated()); after != before || len(active.Plugins) != 1 {
		t.Errorf("the generated folder changed, or the plugin is gone: %+v", active)
	}
	for _, folder := range []string{f.paths.State, filepath.Join(f.market, "p", "agents"), filepath.Join(f.market, ".claude-plugin")} {
		if !slices.Contains(active.Watch, folder) {
			t.Errorf("%s is not among %q", folder, active.Watch)
		}
	}
}

func TestEveryKindOfEditIsSeen(t *testing.T) {
	f := newFixture(t)
	for _, edit := range []struct{ file, text, want string }{
		{"p/agents/look.md", strings.Replace(agentText, "Looks", "Peeks", 1), "Peeks"}, // the same size
		{"p/skills/new/deep.txt", "", ""},
		{"p/skills/new/SKILL.md", "A skill.", "p:new"},
		{"p/.claude-plugin/plugin.json", `{"name": "p", "version": "7.7.7"}`, "7.7.7"},
		{spec.MarketplaceFile, strings.Replace(marketText, "listed", "relisted", 1), "relisted"},
		{f.paths.Settings(), `{"mcpAllow": {"p:look": ["db:query"]}}`, "db:query"},
	} {
		f.settle()
		f.write(edit.file, edit.text)
		f.load()
		if config, _ := os.ReadFile(ConfigFile(f.paths, "")); !strings.Contains(string(config), edit.want) {
			t.Errorf("after writing %s the config lacks %q: %s", edit.file, edit.want, config)
		}
	}
}

func TestAHalfSavedFileKeepsTheLastGoodVersion(t *testing.T) {
	for file, whole := range map[string]string{"p/agents/look.md": agentText, "p/hooks/hooks.json": hooksText, spec.MarketplaceFile: marketText} {
		f := newFixture(t)
		f.load()
		for length := range strings.LastIndexAny(whole, "-}") {
			f.write(file, whole[:length])
			active := f.load()
			p := active.Plugins[0]
			if len(p.Hooks) != 1 || len(p.Agents) != 1 || !p.Agents[0].Restricted || p.Description != "listed" || len(active.Notices) != 1 {
				t.Fatalf("%s cut to %q: %+v with %q", file, whole[:length], p, active.Notices)
			}
		}
		f.write(file, whole)
		if notices := f.load().Notices; len(notices) > 0 {
			t.Errorf("%s is whole again, and still: %q", file, notices)
		}
	}
}

func TestABrokenMarkdownFileCostsOnlyItselfAndADeletionCounts(t *testing.T) {
	f := newFixture(t)
	f.load()
	f.write("p/agents/look.md", "")
	f.write("p/commands/new.md", "New.")
	if err := os.Remove(filepath.Join(f.market, "p/hooks/hooks.json")); err != nil {
		t.Fatal(err)
	}
	if p := f.load().Plugins[0]; len(p.Agents) != 1 || len(p.Skills) != 1 || len(p.Hooks) != 0 {
		t.Errorf("got %+v", p)
	}
}

func TestHalfSavedSettingsKeepTheLastGoodOnes(t *testing.T) {
	f := newFixture(t)
	f.write(f.paths.Settings(), `{"mcpAllow": {"p:look": ["db:query"]}}`)
	f.load()
	f.write(f.paths.Settings(), `{"mcpAllow": {"p:lo`)
	if active := f.load(); len(active.Plugins[0].Agents[0].MCPAllow) != 1 || len(active.Notices) != 1 {
		t.Errorf("got %+v", active)
	}
}

func TestAMissingFolderIsANotice(t *testing.T) {
	f := newFixture(t)
	f.load()
	if err := os.RemoveAll(filepath.Join(f.market, "p")); err != nil {
		t.Fatal(err)
	}
	if active := f.load(); len(active.Plugins) != 0 || len(active.Notices) != 1 || !strings.Contains(active.Notices[0], "c4o uninstall p") {
		t.Errorf("got %+v", active)
	}
}

func TestTheStoredFormatsAreReadAndNewerOnesRefused(t *testing.T) {
	last, err := readLedger("testdata/user.json", &state.Scope{})
	if err != nil || len(last.Units) != 1 || last.Units[0].plugin.Agents[0].Name != "p:look" || len(last.Units[0].Inputs.Names) == 0 {
		t.Fatalf("got %+v, %v", last, err)
	}
	for _, name := range []string{"user.json", "user.ledger"} {
		f := newFixture(t)
		file := filepath.Join(f.paths.Generated(), name)
		f.write(file, `{"version": 2}`)
		_, err := Load(f.paths, f.market)
		kept, _ := os.ReadFile(file)
		if _, newer := errors.AsType[*state.NewerError](err); !newer || string(kept) != `{"version": 2}` {
			t.Errorf("%s: %v, and it now holds %s", name, err, kept)
		}
	}
}
