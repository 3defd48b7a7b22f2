package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/generate"
	"c4o/spec"
	"c4o/translate"
)

// ErrNoPlugin is returned for a folder that holds nothing to check.
var ErrNoPlugin = errors.New("holds no plugin or marketplace")

// parallelFetches is set by patience with the network, not by the number of cores.
const parallelFetches = 8

// Root returns the absolute folder that a path on the command line stands for:
// it may also name a manifest, or the folder that holds one.
func Root(name string) (string, error) {
	dir, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist; name the folder of a plugin, a marketplace or a project", name)
	}
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	if filepath.Base(dir) == path.Dir(spec.ManifestFile) {
		return filepath.Dir(dir), nil
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is a file; name the folder of a plugin, a marketplace or a project", name)
	}
	return dir, nil
}

// Folder checks the marketplace or the plugin at dir. The user's settings play no
// part, so that the result is the same on every machine.
func Folder(ctx context.Context, dir string, options Options) (*Report, error) {
	folder, err := generate.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	top := &place{files: folder.FS(), dir: dir}
	marketplace, err := folder.Marketplace()
	if malformed, ok := errors.AsType[*spec.FormatError](err); ok {
		return newReport([]Finding{top.finding(translate.Diagnose("", malformed.Problem))}, nil, options.Host), nil
	}
	if err != nil {
		if results := listedAbove(dir); len(results) > 0 {
			return newReport(nil, results, options.Host), nil
		}
		return lonePlugin(top, options)
	}
	var general []Finding
	for _, problem := range marketplace.Problems {
		general = append(general, top.finding(translate.Diagnose("", problem)))
	}
	c := marketplaceCheck{Marketplace: marketplace, top: top, checked: dir}
	results := make([]result, len(marketplace.Entries))
	generate.Parallel(len(results), func(i int) { results[i] = c.local(&marketplace.Entries[i]) })
	if options.Fetch {
		c.fetchAll(ctx, results)
	}
	c.reportSharedNames(results)
	return newReport(general, results, options.Host), ctx.Err()
}

// listedAbove checks the plugin at dir under each entry that the nearest marketplace
// above it, within its repository, has for it. An entry can add and replace components.
func listedAbove(dir string) (results []result) {
	for above := dir; above != filepath.Dir(above) && !exists(above, ".git"); {
		if above = filepath.Dir(above); exists(above, spec.MarketplaceFile) {
			return listedIn(above, dir)
		}
	}
	return nil
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// listedIn has nothing to say if the marketplace cannot be read: a check of its own folder tells why.
func listedIn(above, dir string) (results []result) {
	folder, err := generate.OpenFolder(above)
	if err != nil {
		return nil
	}
	defer folder.Close()
	marketplace, err := folder.Marketplace()
	if err != nil {
		return nil
	}
	up, _ := filepath.Rel(dir, above) // both are absolute
	c := marketplaceCheck{Marketplace: marketplace, top: &place{files: folder.FS(), dir: above, prefix: filepath.ToSlash(up)}, checked: dir}
	for i := range c.Entries {
		if entry := &c.Entries[i]; entry.Source.Kind == spec.SourceRelative && filepath.Join(above, entry.Source.Path) == dir {
			results = append(results, c.local(entry))
		}
	}
	return results
}

func lonePlugin(top *place, options Options) (*Report, error) {
	loaded := generate.Translate(top.files, nil, filepath.Base(top.dir), translate.Identity{}, translate.Settings{})
	p := loaded.Spec
	_, err := fs.Stat(top.files, spec.ManifestFile)
	if err != nil && len(p.Skills)+len(p.Agents)+len(p.Hooks)+len(p.MCPServers)+len(p.LSPServers)+len(p.OutputStyles)+len(loaded.Diagnostics) == 0 {
		return nil, fmt.Errorf("%s %w; name the folder that has .claude-plugin/, commands/, skills/ or agents/", top.dir, ErrNoPlugin)
	}
	return newReport(nil, []result{judge(p.Name, loaded, top, top)}, options.Host), nil
}

// judge anchors each of a plugin's diagnostics in its file.
func judge(name string, loaded *generate.Loaded, own, marketplace *place) result {
	judged := result{Plugin: Plugin{Name: name, Version: loaded.Spec.Version}, prefix: loaded.Spec.Name}
	for _, diagnostic := range loaded.Diagnostics {
		diagnostic.Plugin = name
		if diagnostic.InMarketplace {
			judged.findings = append(judged.findings, marketplace.finding(diagnostic))
		} else {
			judged.findings = append(judged.findings, own.finding(diagnostic))
		}
	}
	return judged
}

type marketplaceCheck struct {
	*spec.Marketplace
	top     *place
	checked string // the folder that findings are named from
}

// local checks an entry as far as the marketplace's own files allow.
func (c marketplaceCheck) local(entry *spec.Entry) result {
	if entry.Source.Kind != spec.SourceRelative {
		return c.unloaded(entry)
	}
	dir := entry.Source.Path
	if info, err := fs.Stat(c.top.files, dir); err != nil || !info.IsDir() {
		return c.unloaded(entry, c.top.report(entry.Name, spec.CodeMissingPath, c.keyOf(entry, "source"), "the source %q is not a folder in the marketplace", dir))
	}
	files, _ := fs.Sub(c.top.files, dir) // dir has just been found
	own := &place{files: files, dir: filepath.Join(c.top.dir, filepath.FromSlash(dir))}
	prefix, _ := filepath.Rel(c.checked, own.dir) // both are absolute
	own.prefix = filepath.ToSlash(prefix)
	return c.load(entry, own, filepath.Base(own.dir))
}

func (c marketplaceCheck) keyOf(entry *spec.Entry, key string) spec.Position {
	at := c.top.locate(spec.MarketplaceFile, entry.At.Line, `"`+key+`"`)
	if at.Line == entry.At.Line && at.Column < entry.At.Column {
		return entry.At // that key is an earlier entry's, on the same line
	}
	return at
}

// unloaded is the result for an entry whose files are not at hand.
func (c marketplaceCheck) unloaded(entry *spec.Entry, findings ...Finding) result {
	for _, problem := range entry.Problems {
		findings = append(findings, c.top.finding(translate.Diagnose(entry.Name, problem)))
	}
	return result{Plugin: Plugin{Name: entry.Name, Version: entry.Version, Status: Unchecked}, findings: findings}
}

func (c marketplaceCheck) load(entry *spec.Entry, own *place, folderName string) result {
	loaded := generate.Translate(own.files, entry, folderName, translate.Identity{}, translate.Settings{})
	judged := judge(entry.Name, loaded, own, c.top)
	for _, dependency := range loaded.Spec.Dependencies {
		if fault, fix := c.dependencyFault(dependency); fault != "" {
			holder, at := own, own.locate(spec.ManifestFile, 0, `"dependencies"`)
			if at.Line == 0 {
				holder, at = c.top, c.keyOf(entry, "dependencies")
			}
			found := holder.report(entry.Name, translate.CodeMissingDependency, at, "%s", fault)
			found.Fix = cmp.Or(fix, found.Fix)
			judged.findings = append(judged.findings, found)
		}
	}
	return judged
}

func (c marketplaceCheck) dependencyFault(dependency spec.Dependency) (fault, fix string) {
	if other := dependency.Marketplace; other != "" && other != c.Name {
		if slices.Contains(c.AllowedElsewhere, other) {
			return "", ""
		}
		return fmt.Sprintf("the dependency %q is in the marketplace %q, which this one does not allow", dependency.Name, other),
			fmt.Sprintf(`Add %q to the marketplace's "allowCrossMarketplaceDependenciesOn".`, other)
	}
	if c.Renames[dependency.Name] != "" || slices.ContainsFunc(c.Entries, func(entry spec.Entry) bool { return entry.Name == dependency.Name }) {
		return "", ""
	}
	names := make([]string, len(c.Entries))
	for i := range c.Entries {
		names[i] = c.Entries[i].Name
	}
	return fmt.Sprintf("the dependency %q is not in the marketplace", dependency.Name), spec.Suggest(dependency.Name, names)
}

// reportSharedNames finds entries whose manifests give one name, as only one plugin of a name can be installed.
func (c marketplaceCheck) reportSharedNames(results []result) {
	owners := map[string]string{}
	for i := range results {
		judged := &results[i]
		if owner, taken := owners[judged.prefix]; !taken {
			owners[judged.prefix] = judged.Name
		} else if judged.prefix != "" {
			found := c.top.report(judged.Name, spec.CodeDuplicateName, c.keyOf(&c.Entries[i], "source"),
				"this plugin and %q are both named %q, so only one of them can be installed", owner, judged.prefix)
			found.Fix = `Give each its own "name" in its plugin.json.`
			judged.findings = append(judged.findings, found)
		}
	}
}

func (c marketplaceCheck) fetchAll(ctx context.Context, results []result) {
	var fetches errgroup.Group
	fetches.SetLimit(parallelFetches)
	for i := range c.Entries {
		if entry := &c.Entries[i]; entry.Source.Kind != spec.SourceRelative && entry.Source.Kind != "" {
			fetches.Go(func() error {
				results[i] = c.remote(ctx, entry)
				return nil
			})
		}
	}
	_ = fetches.Wait() // a failure is a finding
}

func (c marketplaceCheck) remote(ctx context.Context, entry *spec.Entry) result {
	fetched, err := fetch.Fetcher{}.Source(ctx, entry.Source)
	if err != nil {
		return c.unloaded(entry, c.top.report(entry.Name, translate.CodeFetchFailed, c.keyOf(entry, "source"), "%v", err))
	}
	own := &place{files: fetched.Tree}
	judged := c.load(entry, own, path.Base(cmp.Or(entry.Source.Path, entry.Name)))
	for _, warning := range fetched.Tree.Warnings {
		judged.findings = append(judged.findings, own.report(entry.Name, spec.CodeBrokenLink, spec.Position{File: warning.Path}, "%s", warning))
	}
	return judged
}
