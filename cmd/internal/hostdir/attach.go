package hostdir

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"c4o/cmd/internal/bridge/shim"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
)

const receiptVersion = 1

// receipt remembers each config folder that holds a shim, and the folders that
// c4o made there, innermost first.
type receipt struct {
	Version int                 `json:"version"`
	Created map[string][]string `json:"created"`
}

func receiptFile(p paths.Paths) string { return filepath.Join(p.State, "hosts.json") }

func readReceipt(p paths.Paths) (receipt, error) {
	hosts := receipt{Version: receiptVersion, Created: map[string][]string{}}
	data, err := os.ReadFile(receiptFile(p))
	if errors.Is(err, fs.ErrNotExist) {
		return hosts, nil
	}
	if err == nil {
		err = state.Decode(receiptFile(p), data, &hosts, &hosts.Version, receiptVersion)
	}
	if _, newer := errors.AsType[*state.NewerError](err); err != nil && !newer {
		err = fmt.Errorf("%w. Or delete the file", err)
	}
	return hosts, err
}

// Attach makes OpenCode load the current shim, and brings the shims in config
// folders used earlier up to date. The caller holds the state's lock.
func Attach(p paths.Paths) (warnings []string, err error) {
	hosts, err := readReceipt(p)
	if err != nil {
		return nil, err
	}
	if _, known := hosts.Created[p.Host]; !known {
		hosts.Created[p.Host] = missingFolders(filepath.Dir(p.Shim()))
		data, err := state.Encode(hosts)
		if err = errors.Join(err, replace(receiptFile(p), data)); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(p.Shim()), 0o755); err != nil {
		return nil, fmt.Errorf("cannot write to OpenCode's config folder: %w; make it writable, or name another with --config-dir", err)
	}
	if err := preventStall(p); err != nil {
		return nil, err
	}
	for _, dir := range slices.Sorted(maps.Keys(hosts.Created)) {
		there := p
		there.Host = dir
		found, err := Shim(there)
		switch {
		case err != nil:
		case found == ShimEdited:
			warnings = append(warnings, fmt.Sprintf("%s was edited, so c4o kept it as it is; to get c4o's own, delete it and run 'c4o install'", there.Shim()))
		case found == ShimStale, found == ShimMissing && dir == p.Host:
			err = replace(there.Shim(), sealed(shim.Source(there)))
		}
		if err != nil {
			return nil, fmt.Errorf("cannot write the shim: %w", err)
		}
	}
	return warnings, nil
}

func missingFolders(dir string) []string {
	missing := []string{}
	for ; !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		missing = append(missing, dir)
	}
	return missing
}

// Detach removes what Attach wrote, except a shim that the user edited. The
// caller holds the state's lock.
func Detach(p paths.Paths) (warnings []string, err error) {
	hosts, err := readReceipt(p)
	if err != nil {
		return nil, err
	}
	for _, dir := range slices.Sorted(maps.Keys(hosts.Created)) {
		p.Host = dir
		found, err := Shim(p)
		if err == nil && found == ShimEdited {
			warnings = append(warnings, fmt.Sprintf("%s was edited, so c4o left it; delete it when you no longer need it", p.Shim()))
		} else if err == nil && found != ShimMissing {
			err = os.Remove(p.Shim())
		}
		if err = errors.Join(err, withdrawSeed(dir)); err != nil {
			return warnings, err
		}
		for _, created := range hosts.Created[dir] {
			removeIfEmpty(created)
		}
	}
	return warnings, os.RemoveAll(receiptFile(p))
}
