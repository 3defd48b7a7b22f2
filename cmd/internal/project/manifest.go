package project

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/state"
	"c4o/spec"
)

// ManifestVersion is the format of c4o.json.
const ManifestVersion = 1

// Manifest is a c4o.json: what the people of a project ask for.
type Manifest struct {
	Marketplaces map[string]string // name to source
	Plugins      map[string]bool   // "plugin@marketplace" to whether it is enabled

	text []byte
}

// ReadManifest reads the c4o.json at root. A missing file asks for nothing.
func ReadManifest(root string) (*Manifest, error) {
	file := filepath.Join(root, ManifestName)
	data, err := state.ReadOptional(file)
	if err != nil {
		return nil, err
	}
	manifest := &Manifest{Marketplaces: map[string]string{}, Plugins: map[string]bool{}, text: data}
	if data == nil {
		return manifest, nil
	}
	if err := state.CheckVersion(file, data, ManifestVersion); err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(spec.StandardJSON(data)), []byte("{")) {
		return nil, fmt.Errorf("%s does not hold a JSON object; it should look like %s", file, manifestExample)
	}
	if err := manifest.parse(spec.StandardJSON(data)); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return manifest, nil
}

const manifestExample = `{"marketplaces": {"NAME": "owner/repo"}, "plugins": {"PLUGIN@NAME": true}}`

func (m *Manifest) parse(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	var marketplaces map[string]string
	var plugins map[string]bool
	known := map[string]any{"$schema": new(any), "version": new(any), "marketplaces": &marketplaces, "plugins": &plugins}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		target, ok := known[strings.TrimSpace(key)]
		if !ok {
			return fmt.Errorf("unknown key %q%s", key, Suggest(key, slices.Sorted(maps.Keys(known)), "remove it"))
		}
		if json.Unmarshal(fields[key], target) != nil {
			return fmt.Errorf("%q has the wrong form; it should look like %s", key, manifestExample)
		}
	}
	for name, source := range marketplaces {
		m.Marketplaces[strings.TrimSpace(name)] = strings.TrimSpace(source)
	}
	for _, id := range slices.Sorted(maps.Keys(plugins)) {
		name, marketplace := SplitID(id)
		if name == "" || marketplace == "" {
			return fmt.Errorf("plugin %q names no marketplace; write it as \"PLUGIN@MARKETPLACE\"", id)
		}
		if m.Marketplaces[marketplace] == "" {
			return fmt.Errorf("plugin %q is from %q, which \"marketplaces\" gives no source for%s",
				id, marketplace, Suggest(marketplace, slices.Sorted(maps.Keys(m.Marketplaces)), "add it there"))
		}
		m.Plugins[name+"@"+marketplace] = plugins[id]
	}
	return nil
}

// SplitID splits "plugin@marketplace". A bare name has no marketplace.
func SplitID(id string) (name, marketplace string) {
	at := strings.LastIndexByte(id, '@')
	if at <= 0 {
		return strings.TrimSpace(id), ""
	}
	return strings.TrimSpace(id[:at]), strings.TrimSpace(id[at+1:])
}

// Suggest ends an error about an unknown name with the nearest known one, or with otherwise.
func Suggest(name string, known []string, otherwise string) string {
	if nearest := spec.Nearest(name, known); nearest != "" && nearest != name {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return "; " + otherwise
}
