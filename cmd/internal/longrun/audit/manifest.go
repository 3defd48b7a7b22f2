package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
)

const manifestHeader = "longrun-source-1\n"

// identity is a file's kind, its executable bit and its content's hash, as a manifest holds them.
type identity [2 + sha256.Size]byte

// manifest maps a source's paths to what they hold.
type manifest map[string]identity

func (m manifest) fingerprint() string {
	text := []byte(manifestHeader)
	for _, path := range slices.Sorted(maps.Keys(m)) {
		id := m[path]
		text = binary.BigEndian.AppendUint32(text, uint32(len(path)))
		text = append(append(text, path...), id[:]...)
	}
	return hashOf(text)
}

// parseManifest returns nil for anything but a whole manifest.
func parseManifest(text []byte) manifest {
	text, ok := bytes.CutPrefix(text, []byte(manifestHeader))
	if !ok {
		return nil
	}
	m := manifest{}
	for len(text) > 0 {
		const fixed = 4 + len(identity{})
		if len(text) < fixed || int64(binary.BigEndian.Uint32(text)) > int64(len(text)-fixed) {
			return nil
		}
		end := 4 + int(binary.BigEndian.Uint32(text))
		m[string(text[4:end])] = identity(text[end:])
		text = text[end+len(identity{}):]
	}
	return m
}

// differences lists the paths that were added, removed or changed.
func (m manifest) differences(other manifest) []string {
	all := maps.Clone(m)
	maps.Copy(all, other)
	maps.DeleteFunc(all, func(path string, _ identity) bool { return m[path] == other[path] })
	return slices.Sorted(maps.Keys(all))
}
