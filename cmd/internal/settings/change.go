package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/tailscale/hujson"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/jsonedit"
	"c4o/cmd/internal/paths"
	"c4o/spec"
)

// The sections of config.json.
const (
	modelsSection   = "models"
	mcpAllowSection = "mcpAllow"
	optionsSection  = "options"
)

const emptyConfig = "{\n  \"version\": 1\n}\n"

// Editor changes the settings inside Change.
type Editor struct {
	paths          paths.Paths
	config         *jsonedit.Document
	secrets        map[string]map[string]secret
	secretsChanged bool
	unreachable    []string // accounts that the keyring would not overwrite, and so will not delete
}

// Change applies edit to the settings as they are on disk. Concurrent changes
// wait for each other and all take effect. If edit fails, no file changes.
func Change(p paths.Paths, edit func(*Editor) error) error {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.State, "settings.lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("cannot lock the settings: %w", err)
	}
	defer lock.Close()
	editor, err := newEditor(p)
	if err != nil {
		return err
	}
	before, accounts := editor.config.Bytes(), editor.accounts()
	if err := edit(editor); err != nil {
		return err
	}
	if editor.secretsChanged {
		if err := editor.writeSecrets(); err != nil {
			return err
		}
	}
	if after := editor.config.Bytes(); !bytes.Equal(before, after) {
		if err := writeConfig(p.Settings(), after); err != nil {
			return err
		}
	}
	for _, account := range accounts {
		if !slices.Contains(editor.accounts(), account) && !slices.Contains(editor.unreachable, account) {
			err = errors.Join(err, discard(account))
		}
	}
	return err
}

func newEditor(p paths.Paths) (*Editor, error) {
	written, err := readFile(p.Settings(), new(config))
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(spec.StandardJSON(written))) == 0 {
		if len(written) > 0 && !bytes.HasSuffix(written, []byte("\n")) {
			written = append(written, '\n') // it may end in a comment
		}
		written = append(written, emptyConfig...)
	}
	document, err := jsonedit.Parse(written, strings.TrimSpace)
	if err != nil {
		return nil, fmt.Errorf("cannot edit %s: %w; correct it", p.Settings(), err)
	}
	if !document.Has("version") {
		document.Set("version", hujson.Int(formatVersion))
	}
	stored := secrets{}
	if _, err := readFile(p.Secrets(), &stored); err != nil {
		return nil, err
	}
	if stored.Plugins == nil {
		stored.Plugins = map[string]map[string]secret{}
	}
	return &Editor{paths: p, config: document, secrets: stored.Plugins}, nil
}

// writeConfig goes through a link and keeps the mode: people keep this file with their dotfiles.
func writeConfig(name string, data []byte) error {
	mode := os.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	if info, err := os.Stat(name); err == nil {
		mode = info.Mode().Perm()
	}
	return atomicfile.Write(name, data, mode)
}

func (e *Editor) writeSecrets() error {
	maps.DeleteFunc(e.secrets, func(_ string, options map[string]secret) bool { return len(options) == 0 })
	if len(e.secrets) == 0 {
		return os.RemoveAll(e.paths.Secrets())
	}
	data, err := json.MarshalIndent(secrets{formatVersion, e.secrets}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(e.paths.Secrets(), append(data, '\n'), 0o600)
}

func (e *Editor) accounts() (accounts []string) {
	for _, options := range e.secrets {
		for _, stored := range options {
			if stored.Account != "" {
				accounts = append(accounts, stored.Account)
			}
		}
	}
	return accounts
}

// SetOption validates and stores one option of the plugin with that id.
func (e *Editor) SetOption(id string, option spec.Option, value string) error {
	value, err := Validate(option, value)
	if err != nil {
		return err
	}
	if !option.Sensitive {
		e.unsetSecret(id, option.Key)
		e.config.Child(optionsSection).Child(id).Set(option.Key, optionJSON(option, value))
		return nil
	}
	remove(e.config.Object, optionsSection, id, option.Key)
	if e.secrets[id] == nil {
		e.secrets[id] = map[string]secret{}
	}
	stored := conceal(e.paths, id, option.Key, value)
	if stored.Account == "" {
		e.unreachable = append(e.unreachable, e.secrets[id][option.Key].Account)
	}
	e.secrets[id][option.Key], e.secretsChanged = stored, true
	return nil
}

func optionJSON(option spec.Option, value string) hujson.ValueTrimmed {
	switch {
	case option.Multiple:
		return listJSON(SplitList(value))
	case option.Type == "number" || option.Type == "boolean":
		return hujson.Literal(value)
	default:
		return hujson.String(value)
	}
}

func listJSON(items []string) *hujson.Array {
	array := &hujson.Array{}
	for i, item := range items {
		array.Elements = append(array.Elements, hujson.Value{BeforeExtra: hujson.Extra(" ")[:min(i, 1)], Value: hujson.String(item)})
	}
	return array
}

func (e *Editor) unsetSecret(id, key string) {
	if _, found := e.secrets[id][key]; found {
		delete(e.secrets[id], key)
		e.secretsChanged = true
	}
}

// Forget removes every option of a plugin.
func (e *Editor) Forget(id string) {
	for key := range e.secrets[id] {
		e.unsetSecret(id, key)
	}
	remove(e.config.Object, optionsSection, id)
}

// Rename moves a plugin's options to its new id, unless that has some already.
func (e *Editor) Rename(from, to string) {
	if len(e.secrets[from]) > 0 && len(e.secrets[to]) == 0 {
		e.secrets[to], e.secrets[from], e.secretsChanged = e.secrets[from], nil, true
	}
	if e.config.Has(optionsSection) {
		e.config.Child(optionsSection).Rename(from, to)
	}
}

// remove drops the value at a path of keys, and the objects that this empties.
func remove(object jsonedit.Object, keys ...string) {
	if len(keys) > 1 && object.Has(keys[0]) {
		child := object.Child(keys[0])
		if !child.Has(keys[1]) {
			return
		}
		if remove(child, keys[1:]...); !child.Empty() {
			return
		}
	}
	object.Remove(keys[0])
}
