package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	fastjson "github.com/segmentio/encoding/json"

	"c4o/cmd/internal/paths"
	"c4o/spec"
)

// NewerError is a stored file whose format this c4o does not know yet.
type NewerError struct {
	File        string
	Found, Most int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, from a newer c4o (this one reads up to %d); upgrade c4o", e.File, e.Found, e.Most)
}

// Decode reads one of c4o's JSON files into value, whose version field is given.
// A newer version is a NewerError, even if the rest no longer fits value.
func Decode(file string, data []byte, value any, version *int, most int) error {
	// Every run of c4o decodes these files, and this decoder is several times faster.
	rest, err := fastjson.Parse(data, value, fastjson.DontCopyString|fastjson.DontCopyRawMessage)
	if err != nil || len(rest) > 0 {
		// A person has edited it, or it is damaged; the standard decoder explains better.
		data = spec.StandardJSON(data)
		err = json.Unmarshal(data, value)
	}
	if *version > most {
		return &NewerError{File: file, Found: *version, Most: most}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: %w", file, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// Encode gives value as indented JSON that reads well in a diff.
func Encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// maxFileSize is far above the lock of a thousand plugins.
const maxFileSize = 64 << 20

// ReadOptional reads a file that people edit, which may be a link to anything. A missing one is nil.
func ReadOptional(file string) ([]byte, error) {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fmt.Errorf("%s is not an ordinary file of at most %d MiB; remove it", file, maxFileSize>>20)
	}
	return os.ReadFile(file)
}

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
		return nil, fmt.Errorf("%w; repair the file, or move it away and install the plugins again", err)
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
