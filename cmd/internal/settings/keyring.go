package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/zalando/go-keyring"

	"c4o/cmd/internal/paths"
)

// secrets is secrets.json. It lists the values that are in the keyring too, so
// the keyring, which may ask the user to unlock it, is opened only when it has one.
type secrets struct {
	Version int                          `json:"version"`
	Plugins map[string]map[string]secret `json:"plugins"`
}

type secret struct {
	Value   string `json:"value,omitempty"`
	Account string `json:"keyring,omitempty"` // the value's name in the keyring
}

const keyringService = "c4o"

// A locked keyring waits for a person. One who is typing a value is there to
// unlock it; a host that is starting must not be held up.
const (
	keyringWriteTime = time.Minute
	keyringReadTime  = 2 * time.Second
)

var errNoKeyring = errors.New("there is no keyring in this session")

// hasKeyring keeps the library from starting a message bus where there is none.
var hasKeyring = func() bool {
	switch {
	case os.Getenv("C4O_KEYRING") == "off":
		return false
	case runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") != "":
		return true
	}
	dir := os.Getenv("XDG_RUNTIME_DIR")
	_, err := os.Stat(filepath.Join(dir, "bus"))
	return dir != "" && err == nil
}

func askKeyring(limit time.Duration, call func() (string, error)) (string, error) {
	if !hasKeyring() {
		return "", errNoKeyring
	}
	type answer struct {
		value string
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := call()
		answered <- answer{value, err}
	}()
	select {
	case result := <-answered:
		return result.value, result.err
	case <-time.After(limit):
		return "", errors.New("the keyring did not answer")
	}
}

// conceal puts a value in the keyring if one will take it.
func conceal(p paths.Paths, id, key, value string) secret {
	// The folder's key keeps two c4o homes of one user apart.
	account := fmt.Sprintf("%s/%s/%s", id, key, paths.ProjectKey(p.Config))
	if _, err := askKeyring(keyringWriteTime, func() (string, error) { return "", keyring.Set(keyringService, account, value) }); err != nil {
		return secret{Value: value}
	}
	return secret{Account: account}
}

func discard(account string) error {
	_, err := askKeyring(keyringWriteTime, func() (string, error) { return "", keyring.Delete(keyringService, account) })
	if err != nil && !errors.Is(err, keyring.ErrNotFound) {
		return fmt.Errorf("the option is removed, but its value is still in the keyring (%[2]w); delete %[1]q there", account, err)
	}
	return nil
}

func (s *Settings) reveal(id, key string, stored secret) (value string, found bool) {
	if stored.Account == "" {
		return stored.Value, true
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if value, found = s.unlocked[stored.Account]; found || s.locked != nil && !errors.Is(s.locked, keyring.ErrNotFound) {
		return value, found
	}
	value, err := askKeyring(keyringReadTime, func() (string, error) { return keyring.Get(keyringService, stored.Account) })
	if err != nil {
		s.locked = fmt.Errorf("cannot read the option %s of %s: %w; unlock the keyring and restart OpenCode, or run 'c4o config set %s.%s'", key, id, err, id, key)
		return "", false
	}
	s.unlocked[stored.Account] = value
	return value, true
}

// KeyringError says why Scope left a stored option unset, if it did.
func (s *Settings) KeyringError() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.locked
}
