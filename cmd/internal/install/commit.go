package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/fetch"
	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/hostdir"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/store"
)

// step runs one write. Every write of a change goes through here.
func (in *Installer) step(write func() error) error {
	if in.beforeStep != nil {
		if err := in.beforeStep(); err != nil {
			return err
		}
	}
	return write()
}

// prepare does the slow work that changes nothing yet: a tree in the store has
// no effect until the state names it.
func (d *draft) prepare() error {
	if err := d.askOptions(); err != nil {
		return err
	}
	var writing errgroup.Group
	writing.SetLimit(parallelFetches)
	for tree := range d.packs {
		writing.Go(func() error { return d.step(func() error { return d.store.Pack(tree) }) })
	}
	notices := make([][]string, len(d.admitted))
	for i, found := range d.admitted {
		if !found.receipt.InPlace() {
			writing.Go(func() (err error) {
				notices[i], err = d.place(found)
				return err
			})
		}
	}
	if err := writing.Wait(); err != nil {
		return unchanged(err)
	}
	for _, notice := range slices.Concat(notices...) {
		d.warn("%s", notice)
	}
	return d.ctx.Err()
}

func (d *draft) place(found *candidate) ([]string, error) {
	return d.placed.get(found.receipt.Hash, func() (notices []string, err error) {
		if found.tree != nil {
			err = d.step(func() (err error) {
				notices, err = d.store.Put(found.tree)
				return err
			})
		}
		if err != nil {
			return nil, err
		}
		if fetch.PendingInstaller(d.store.Root(found.receipt.Hash)) != "" {
			defer d.progress("Installing the Node dependencies of " + found.receipt.Name)()
		}
		if err := fetch.NodeDependencies(d.ctx, d.store.Root(found.receipt.Hash)); err != nil {
			notices = append(notices, fmt.Sprintf("%s: %v", found.receipt.Name, err))
		}
		return notices, nil
	})
}

func unchanged(cause error) error {
	return fmt.Errorf("%w; the installation is unchanged, so mend that and try again", cause)
}

// current tells whether what the draft was planned on is still there.
func (d *draft) current() bool {
	return d.before.Current(d.Paths) && (d.project == nil || d.project.files.Current())
}

func (d *draft) after() *state.State {
	var finished []*state.Scope
	for _, s := range d.opened() {
		finished = append(finished, s.finish())
	}
	after := d.before.With(finished...)
	after.Former = slices.DeleteFunc(slices.Concat(d.before.Former, d.former), func(held state.Copy) bool { return !d.store.Has(held.Hash) })
	return after
}

// commit makes the draft the installation. The caller holds the lock. Every file
// is written in full before any is renamed into place, and the state's rename decides.
func (d *draft) commit() error {
	after := d.after()
	var staged []atomicfile.Staged
	defer func() {
		for _, file := range staged {
			file.Discard()
		}
	}()
	var deciding int
	var hostWarnings []string
	var writing errgroup.Group
	if after.HasPlugins() {
		// The shim and the binary do nothing until the state names a plugin.
		writing.Go(func() error { return d.step(func() error { return generate.KeepBinary(d.Paths) }) })
		writing.Go(func() error {
			return d.step(func() (err error) {
				hostWarnings, err = hostdir.Attach(d.Paths)
				return err
			})
		})
	}
	writing.Go(func() (err error) {
		staged, deciding, err = d.stage(after)
		return err
	})
	err := writing.Wait()
	if err == nil {
		err = d.step(d.saveOptions)
	}
	if err == nil {
		err = d.rename(staged[:deciding])
	}
	if err != nil {
		if !d.before.HasPlugins() {
			_, _ = hostdir.Detach(d.Paths) // the first error says more
		}
		return unchanged(err)
	}
	d.plan.Applied, d.plan.First = true, after.HasPlugins() && !d.before.HasPlugins()
	d.plan.Warnings = append(d.plan.Warnings, hostWarnings...)
	if err := errors.Join(d.rename(staged[deciding:]), d.tidy(after)); err != nil {
		d.warn("the change is made, but tidying up after it failed: %v", err)
	}
	d.warnOfHost()
	return nil
}

func (d *draft) rename(files []atomicfile.Staged) error {
	for _, file := range files {
		if err := d.step(file.Commit); err != nil {
			return err
		}
	}
	return nil
}

type newFile struct {
	generate.File
	mode    fs.FileMode
	durable bool
}

// stage writes each changed file beside its place. The first deciding of them end with the state.
func (d *draft) stage(after *state.State) (staged []atomicfile.Staged, deciding int, err error) {
	files, err := d.projectFiles()
	if err != nil {
		return nil, 0, err
	}
	encoded, err := state.Encode(after)
	if err != nil {
		return nil, 0, err
	}
	if !d.before.StoredAs(encoded) {
		files = append(files, newFile{generate.File{Path: d.Paths.Installed(), Data: encoded}, 0o600, true})
	}
	write := func(file newFile) error {
		return d.step(func() error {
			one, err := atomicfile.Stage(file.Path, bytes.NewReader(file.Data), file.mode, file.durable)
			if err == nil {
				staged = append(staged, one)
			}
			return err
		})
	}
	generated, err := d.generated()
	for _, file := range slices.Concat(files, generated) {
		if err == nil {
			err = write(file)
		}
	}
	return staged, len(files), err
}

func (d *draft) generated() ([]newFile, error) {
	var files []newFile
	for _, s := range d.opened() {
		generated, notices, err := generate.Files(d.Paths, s.finish(), s.fresh, d.settings.Translation())
		if err != nil {
			return nil, err
		}
		d.plan.Warnings = append(d.plan.Warnings, notices...)
		for _, file := range generated {
			files = append(files, newFile{file, 0o600, false})
		}
	}
	return files, nil
}

// projectFiles puts the lock first, so that c4o.json never names what it lacks.
func (d *draft) projectFiles() ([]newFile, error) {
	if d.project == nil || d.project.frozen {
		return nil, nil
	}
	manifest, lock, err := d.project.files.Changed()
	var files []newFile
	for _, file := range []generate.File{{Path: project.LockName, Data: lock}, {Path: project.ManifestName, Data: manifest}} {
		if file.Data == nil {
			continue
		}
		file.Path = filepath.Join(d.project.Root, file.Path)
		mode := fs.FileMode(0o644)
		if info, err := os.Stat(file.Path); err == nil {
			mode = info.Mode().Perm()
		}
		files = append(files, newFile{file, mode, true})
	}
	return files, err
}

// tidy removes what the new state no longer names.
func (d *draft) tidy(after *state.State) error {
	collect := func(work func() ([]string, error)) error {
		return d.step(func() error {
			notices, err := work()
			d.plan.Warnings = append(d.plan.Warnings, notices...)
			return err
		})
	}
	failures := []error{d.step(func() error { return generate.Sweep(d.Paths, after) }), d.step(d.moveData)}
	if !after.HasPlugins() {
		failures = append(failures, collect(func() ([]string, error) { return hostdir.Detach(d.Paths) }))
	}
	return errors.Join(append(failures, collect(func() ([]string, error) { return d.store.Prune(hashes(after), store.Grace) }))...)
}

func hashes(installed *state.State) []string {
	var all []string
	for _, s := range installed.Scopes() {
		for _, plugin := range s.Plugins {
			all = append(all, plugin.Hash)
		}
		for _, marketplace := range s.Marketplaces {
			all = append(all, marketplace.Hash)
			if marketplace.Origin.Kind != state.Builtin {
				continue
			}
			if tree, err := generate.Builtin(); err == nil {
				all = append(all, tree.Hash())
			}
		}
	}
	return slices.DeleteFunc(all, func(hash string) bool { return hash == "" })
}

func (d *draft) moveData() error {
	var failures []error
	for _, rename := range d.renamed {
		from, to := generate.DataFolder(d.Paths, rename[0]), generate.DataFolder(d.Paths, rename[1])
		if _, err := os.Lstat(from); err == nil {
			_ = os.Remove(to) // only if it is empty
			failures = append(failures, os.Rename(from, to))
		}
	}
	for _, key := range d.erased {
		failures = append(failures, os.RemoveAll(generate.DataFolder(d.Paths, key)), settings.Change(d.Paths, func(editor *settings.Editor) error {
			editor.Forget(key)
			return nil
		}))
	}
	return errors.Join(failures...)
}

// warnOfHost says what would keep a plugin that was just installed from working at once.
func (d *draft) warnOfHost() {
	if !slices.ContainsFunc(d.plan.Plugins, func(change Change) bool { return change.Action == Install || change.Action == Enable }) {
		return
	}
	if d.SwitchedOff() {
		d.warn("c4o is switched off, so no plugin runs; 'c4o enable --all' switches it on")
	}
	for _, dir := range []string{d.Paths.Host, filepath.Join(d.places.Target().Root, ".opencode")} {
		if stall := hostdir.Stall(dir); stall != "" {
			d.warn("%s", stall)
		}
	}
}

// Refresh keeps the private binary and the shim current, for a verb that changes
// something other than what is installed. It leaves them to another c4o that is at work.
func Refresh(p paths.Paths) (warnings []string, err error) {
	unlock, locked := state.TryLock(p)
	if !locked {
		return nil, nil
	}
	defer unlock()
	installed, err := state.Read(p)
	if err != nil {
		return nil, err
	}
	if !installed.HasPlugins() {
		return hostdir.Detach(p)
	}
	if err := generate.KeepBinary(p); err != nil {
		return nil, err
	}
	return hostdir.Attach(p)
}
