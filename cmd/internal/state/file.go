package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"c4o/cmd/internal/paths"
)

// Read returns the installation, which is empty before the first install.
func Read(p paths.Paths) (*State, error) {
	data, err := os.ReadFile(p.Installed())
	if errors.Is(err, fs.ErrNotExist) {
		return &State{Version: Version, User: &Scope{}}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read what is installed: %w", err)
	}
	state := &State{stored: data}
	err = Decode(p.Installed(), data, state, &state.Version, Version)
	if _, newer := errors.AsType[*NewerError](err); newer {
		return nil, err
	}
	if err == nil {
		err = state.validate(p.Installed())
	}
	if err != nil {
		return nil, fmt.Errorf("%w. Or move the file away and install the plugins again", err)
	}
	return state, nil
}

func (s *State) validate(file string) error {
	for _, scope := range s.Scopes() {
		if scope == nil || s.Version < 1 {
			return fmt.Errorf("%s is not a record of installed plugins", file)
		}
		for _, plugin := range scope.Plugins {
			if scope.Marketplace(plugin.Marketplace) == nil {
				return fmt.Errorf("%s lacks the marketplace of %s", file, plugin.ID())
			}
		}
	}
	return nil
}

// StoredAs tells whether the state was read from exactly these bytes.
func (s *State) StoredAs(data []byte) bool { return bytes.Equal(s.stored, data) }

// Current tells whether the file still holds what Read found.
func (s *State) Current(p paths.Paths) bool {
	data, err := os.ReadFile(p.Installed())
	return (err == nil || errors.Is(err, fs.ErrNotExist)) && s.StoredAs(data)
}

const (
	lockRetry = 5 * time.Millisecond
	lockQuiet = time.Second // a shorter wait is not worth a message
)

func lockFile(p paths.Paths) *flock.Flock { return flock.New(filepath.Join(p.State, "lock")) }

// Lock waits until no other c4o is changing the installation, and calls waiting
// if that takes long. The system releases the lock of a killed process.
func Lock(ctx context.Context, p paths.Paths, waiting func()) (unlock func(), err error) {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return nil, err
	}
	timer := time.AfterFunc(lockQuiet, waiting)
	defer timer.Stop()
	lock := lockFile(p)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// TryLock is Lock for a reader that can do without writing.
func TryLock(p paths.Paths) (unlock func(), ok bool) {
	lock := lockFile(p)
	ok, _ = lock.TryLock()
	return func() { _ = lock.Unlock() }, ok
}
