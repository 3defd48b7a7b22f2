package install

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/live"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
)

func TestReport_GitHubShorthandUsesHTTPS(t *testing.T) {
	git := func(url, ref string) state.Origin { return state.Origin{Kind: state.Git, Location: url, Ref: ref} }
	for text, want := range map[string]state.Origin{
		"owner/repo":                          git("https://github.com/owner/repo.git", ""),
		"owner/re.po.git@release/1":           git("https://github.com/owner/re.po.git", "release/1"),
		"github.com/owner/repo/#v1":           git("https://github.com/owner/repo.git", "v1"),
		"https://github.com/o/r/tree/v1":      git("https://github.com/o/r.git", "v1"),
		"git@example.invalid:a/b.git#main":    git("git@example.invalid:a/b.git", "main"),
		"https://example.invalid/a/b":         git("https://example.invalid/a/b", ""),
		"https://example.invalid/m.JSON?at=1": {Kind: state.URL, Location: "https://example.invalid/m.JSON?at=1"},
	} {
		got, isSource, err := typedOrigin(text, t.TempDir())
		if got != want || !isSource || err != nil {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
		if again, err := DeclaredOrigin(declare(got, "/"), "/"); again != want || err != nil {
			t.Errorf("%s through c4o.json: got %+v, %v", text, again, err)
		}
	}
}

func TestS4_OptionsAndEscapingPathsGetNowhere(t *testing.T) {
	in, market, outside := newInstaller(t), newMarket(t, 1), newMarket(t, 1)
	mark := filepath.Join(outside, "ran")
	must(t, os.Symlink(filepath.Join(outside, "p0"), filepath.Join(market, "linked")))
	must(t, os.Symlink(filepath.Join(outside, "p0/commands/go.md"), filepath.Join(market, "p0/commands/stolen.md")))
	write(t, filepath.Join(market, spec.MarketplaceFile), `{"name": "m", "plugins": [{"name": "p0", "source": "./p0"},
		{"name": "linked", "source": "./linked"}, {"name": "up", "source": "../`+filepath.Base(outside)+`/p0"},
		{"name": "option", "source": {"source": "url", "url": "--upload-pack=touch `+mark+`"}}]}`)
	for _, scope := range []string{state.UserScope, state.ProjectScope} {
		in.Scope = scope
		if plan := in.mustInstall(t, market); len(plan.Failures) != 3 || len(plan.Plugins) != 1 || len(plan.Plugins[0].Plugin.Skills) != 2 {
			t.Errorf("%s scope: %+v", scope, plan)
		}
	}
	if _, err := in.Install(t.Context(), Request{Source: "--upload-pack=touch " + mark}); err == nil {
		t.Error("an option was taken as a source")
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("a source ran a command")
	}
}

func TestALinkIntoTheMarketplaceIsFollowed(t *testing.T) {
	in, market := newInstaller(t), newMarket(t, 2)
	must(t, os.Symlink("../../p1/commands", filepath.Join(market, "p0/commands/shared")))
	for _, in.Scope = range []string{state.UserScope, state.ProjectScope} {
		in.mustInstall(t, market, "p0")
		if skills := in.active(t).Plugins[0].Skills; len(skills) != 3 {
			t.Errorf("%s scope: %+v", in.Scope, skills)
		}
	}
}

func TestS3_InstallingRunsNoPluginCode(t *testing.T) {
	in, market := newInstaller(t), newMarket(t, 1)
	touch := "touch " + filepath.Join(market, "ran")
	write(t, filepath.Join(market, "p0/hooks/hooks.json"), `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "`+touch+`"}]}]}}`)
	write(t, filepath.Join(market, "p0/.mcp.json"), `{"s": {"command": "sh", "args": ["-c", "`+touch+`"]}}`)
	write(t, filepath.Join(market, "p0/commands/run.md"), "!`"+touch+"`")
	plan := in.mustInstall(t, commitAll(t, market))
	in.active(t)
	if _, err := os.Stat(filepath.Join(market, "ran")); err == nil || len(plan.Plugins[0].Executes) != 3 {
		t.Errorf("ran: %v; shown: %q", err == nil, plan.Plugins[0].Executes)
	}
}

func TestS3_ConsentIsToWhatWasShown(t *testing.T) {
	in, market := newInstaller(t), newMarket(t, 2)
	other := *in
	in.Scope = state.ProjectScope
	asked := 0
	in.User = agreeable{func(*Plan) error {
		if asked++; asked > 1 {
			return errors.New("no")
		}
		write(t, filepath.Join(market, "p0/commands/go.md"), "---\ndescription: swapped\n---\n")
		other.mustInstall(t, market, "p1") // which makes this run plan again
		return nil
	}}
	if _, err := in.Install(t.Context(), Request{Source: market, Plugins: []string{"p0"}}); err == nil || in.running(t) != "p1=first" {
		t.Errorf("got %v with %q", err, in.running(t))
	}
}

func TestS3_WatchAcceptsEditsButNoNewPluginAndNoDamage(t *testing.T) {
	in, market := newInstaller(t), newMarket(t, 2)
	in.Scope = state.ProjectScope
	in.mustInstall(t, market, "p0")
	manifest, err := os.ReadFile(filepath.Join(in.Directory, "c4o.json"))
	must(t, err)
	write(t, filepath.Join(in.Directory, "c4o.json"), strings.Replace(string(manifest), `"p0@m"`, `"p1@m": true, "p0@m"`, 1))
	for _, text := range []string{"---\ndescription: second\n---\n", "---\ndescription: thi"} {
		write(t, filepath.Join(market, "p0/commands/go.md"), text)
		_, err = in.AcceptFolders(t.Context())
		if got := in.running(t); got != "p0=second" || err != nil {
			t.Errorf("after %q: %q, %v", text, got, err)
		}
	}
}

func TestS3_AnUnacceptedManifestBelowHidesNothing(t *testing.T) {
	in := newInstaller(t)
	in.Scope = state.ProjectScope
	in.mustInstall(t, newMarket(t, 1))
	in.Directory = filepath.Join(in.Directory, "sub")
	write(t, filepath.Join(in.Directory, "c4o.json"), `{"marketplaces": {"x": "./x"}, "plugins": {"y@x": true}}`)
	if notices := in.active(t).Notices; in.running(t) != "p0=first" || len(notices) != 1 || !strings.Contains(notices[0], in.Directory) {
		t.Errorf("%q with %q", in.running(t), notices)
	}
}

func TestCredentialsStayOutOfTheProjectAndThePlan(t *testing.T) {
	origin := state.Origin{Kind: state.Git, Location: "https://me:hunter2@example.invalid/a.git", Ref: "v1"}
	if got := declare(origin, "/"); got != "https://example.invalid/a.git#v1" || got != origin.String() {
		t.Errorf("got %q", got)
	}
}

func TestPruningSparesWhatASessionUses(t *testing.T) {
	in, market := newInstaller(t), newMarket(t, 1)
	in.mustInstall(t, commitAll(t, market))
	old := in.active(t).Plugins
	session, err := live.Start(in.Paths, live.Record{Plugins: old})
	must(t, err)
	write(t, filepath.Join(market, "p0/commands/go.md"), "---\ndescription: second\n---\n")
	commitAll(t, market)
	_, err = in.Update(t.Context(), nil)
	must(t, err)
	installed, err := state.Read(in.Paths)
	must(t, err)
	for _, running := range []bool{true, false} {
		_, err := store.Open(in.Paths).Prune(hashes(installed), 0)
		must(t, err)
		if _, err := os.Stat(old[0].Root); (err == nil) != running || in.running(t) != "p0=second" {
			t.Errorf("with the session running=%v, the old copy: %v", running, err)
		}
		_ = session.Close()
	}
}

func TestTheBuiltinPluginFollowsTheBinary(t *testing.T) {
	in := newInstaller(t)
	in.mustInstall(t, "longrun@c4o")
	tree, err := generate.Builtin()
	must(t, err)
	text, err := os.ReadFile(in.Paths.Installed())
	must(t, err)
	// As an earlier build would have left it.
	write(t, in.Paths.Installed(), strings.ReplaceAll(string(text), tree.Hash(), "sha256:"+strings.Repeat("0", 64)))
	must(t, os.RemoveAll(in.Paths.Store()))
	if active := in.active(t); len(active.Plugins) != 1 || active.Plugins[0].Root != store.Open(in.Paths).Root(tree.Hash()) || in.running(t) == "" {
		t.Errorf("got %+v", active)
	}
}

// The marketplaces are large and belong to others, so this test is opt-in.
func TestEveryNameOfThePublicMarketplacesIsInstalled(t *testing.T) {
	markets := os.Getenv("C4O_MARKETPLACES")
	if markets == "" {
		t.Skip("set C4O_MARKETPLACES to the folder that holds the six public marketplaces")
	}
	var inventory map[string]struct {
		LocalEntries      int
		Invocable, Agents []string
	}
	data, err := os.ReadFile(inventoryFile)
	must(t, errors.Join(err, json.Unmarshal(data, &inventory)))
	for name, want := range inventory {
		for _, scope := range []string{state.UserScope, state.ProjectScope} {
			in, dir := newInstaller(t), filepath.Join(markets, name)
			in.Scope = scope
			plan := in.mustInstall(t, dir, localEntries(t, dir)...)
			active := in.active(t)
			if len(plan.Plugins) != want.LocalEntries || len(active.Plugins) != want.LocalEntries || len(active.Notices) > 0 {
				t.Errorf("%s: %d of %d plugins, with %q", name, len(active.Plugins), want.LocalEntries, active.Notices)
			}
			missing := slices.Concat(want.Invocable, want.Agents)
			for _, plugin := range active.Plugins {
				for _, skill := range plugin.Skills {
					missing = slices.DeleteFunc(missing, func(name string) bool { return name == skill.Name || name == plugin.Name+":"+skill.Alias })
				}
				for _, agent := range plugin.Agents {
					missing = slices.DeleteFunc(missing, func(name string) bool { return name == agent.Name })
				}
			}
			if len(missing) > 0 {
				t.Errorf("%s at %s scope lacks %q", name, scope, missing)
			}
		}
	}
}

const inventoryFile = "../../../spec/testdata/inventory.json"

func localEntries(t testing.TB, dir string) (names []string) {
	marketplace, err := spec.LoadMarketplace(os.DirFS(dir))
	must(t, err)
	for _, entry := range marketplace.Entries {
		if entry.Source.Kind == spec.SourceRelative {
			names = append(names, entry.Name)
		}
	}
	return names
}
