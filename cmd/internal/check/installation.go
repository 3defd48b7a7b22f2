package check

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/hostdir"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
	"c4o/spec"
	"c4o/translate"
)

// Installation checks the user's enabled plugins, their stored copies, the generated config and the shim.
func Installation(p paths.Paths, options Options) (*Report, error) {
	installed, err := state.Read(p)
	if err != nil {
		return nil, err
	}
	chosen, err := settings.Load(p)
	if err != nil {
		return nil, err
	}
	general, err := generated(p, installed.User, chosen.Translation())
	if err != nil {
		return nil, err
	}
	scope := installed.User
	enabled := slices.DeleteFunc(slices.Clone(scope.Plugins), func(plugin state.Plugin) bool { return !plugin.Enabled })
	results := make([]result, len(enabled))
	c := installationCheck{paths: p, scope: scope, marketplaces: map[string]*place{}}
	for _, marketplace := range scope.Marketplaces {
		if dir := marketplace.Origin.Location; marketplace.Origin.Kind == state.Folder {
			c.marketplaces[marketplace.Name] = &place{files: os.DirFS(dir), dir: dir}
		}
	}
	generate.ReadEach(p, scope, enabled, chosen.Translation(), func(i int, loaded *generate.Loaded, err error) {
		results[i] = c.plugin(&enabled[i], loaded, err)
	})
	if len(scope.Plugins) > 0 {
		general = append(general, shim(p)...)
	}
	return newReport(general, results, options.Host), nil
}

type installationCheck struct {
	paths        paths.Paths
	scope        *state.Scope
	marketplaces map[string]*place // the folders
}

func (c installationCheck) plugin(plugin *state.Plugin, loaded *generate.Loaded, err error) result {
	var damage []Finding
	if !plugin.InPlace() && c.scope.Marketplace(plugin.Marketplace).Origin.Kind != state.Builtin {
		damage = storedDamage(store.Open(c.paths), plugin)
	}
	if err != nil {
		if len(damage) == 0 {
			root := generate.Identify(c.paths, c.scope, plugin).Root
			damage = append(damage, aboutFile(plugin.Name, translate.CodeInstallationDamaged, root, "%s is not loaded: %v", plugin.Name, err))
		}
		return result{Plugin: Plugin{Name: plugin.Name, Version: plugin.Version}, findings: damage}
	}
	own := &place{files: os.DirFS(loaded.Plugin.Root), dir: loaded.Plugin.Root}
	// Only a folder's marketplace.json is at hand; the entry of any other was recorded without its lines.
	marketplace := &place{files: noFiles{}}
	if plugin.InPlace() {
		marketplace = c.marketplaces[plugin.Marketplace]
	}
	judged := judge(plugin.Name, loaded, own, marketplace)
	judged.findings = append(judged.findings, damage...)
	return judged
}

type noFiles struct{}

func (noFiles) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }

// aboutFile is a finding about one of c4o's own files.
func aboutFile(plugin string, code spec.Code, file, format string, args ...any) Finding {
	folder := place{dir: filepath.Dir(file), prefix: filepath.ToSlash(filepath.Dir(file))}
	return folder.report(plugin, code, spec.Position{File: filepath.Base(file)}, format, args...)
}

func storedDamage(trees store.Store, plugin *state.Plugin) (findings []Finding) {
	root := trees.Root(plugin.Hash)
	damage, err := trees.Verify(plugin.Hash)
	if errors.Is(err, fs.ErrNotExist) {
		return []Finding{aboutFile(plugin.Name, translate.CodeInstallationDamaged, root, "the stored copy of %s is gone", plugin.Name)}
	} else if err != nil {
		return []Finding{aboutFile(plugin.Name, translate.CodeInstallationDamaged, root, "the stored copy of %s cannot be verified: %v", plugin.Name, err)}
	}
	for _, file := range damage {
		findings = append(findings, aboutFile(plugin.Name, translate.CodeInstallationDamaged, filepath.Join(root, file.Path),
			"%s in the stored copy of %s is %s", file.Path, plugin.Name, file.State))
	}
	return findings
}

// generated compares a scope's config with the one that would be generated now.
func generated(p paths.Paths, scope *state.Scope, chosen translate.Settings) ([]Finding, error) {
	config := generate.ConfigFile(p, scope.Root)
	files, edits, err := generate.Files(p, scope, nil, chosen)
	if err != nil || !slices.ContainsFunc(files, func(file generate.File) bool { return file.Path == config }) {
		return nil, err
	}
	switch info, err := os.Stat(config); {
	case len(edits) > 0:
		return []Finding{aboutFile("", translate.CodeInstallationDamaged, config, "the generated config has been edited")}, nil
	case err == nil && info.Size() > 0:
		return []Finding{aboutFile("", translate.CodeInstallationStale, config, "the generated config is behind the plugins or the settings; OpenCode renews it when it next starts")}, nil
	case scope.Root != "":
		return nil, nil // a new worktree has none until OpenCode first starts there
	}
	return []Finding{aboutFile("", translate.CodeInstallationDamaged, config, "the generated config is missing")}, nil
}

func shim(p paths.Paths) []Finding {
	switch found, err := hostdir.Shim(p); {
	case err != nil:
		return []Finding{aboutFile("", translate.CodeInstallationDamaged, p.Shim(), "the shim cannot be read: %v", err)}
	case found == hostdir.ShimMissing:
		return []Finding{aboutFile("", translate.CodeInstallationDamaged, p.Shim(), "the shim is missing, so OpenCode loads none of the plugins")}
	case found == hostdir.ShimEdited:
		return []Finding{aboutFile("", translate.CodeInstallationDamaged, p.Shim(), "the shim has been edited")}
	case found == hostdir.ShimStale:
		return []Finding{aboutFile("", translate.CodeInstallationStale, p.Shim(), "the shim was written by another version of c4o")}
	}
	return nil
}
