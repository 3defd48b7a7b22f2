// Package shim builds the one TypeScript file that OpenCode loads.
package shim

import (
	"bytes"
	"embed"
	"encoding/json"

	"c4o/cmd/internal/paths"
)

//go:embed src/*.ts
var sources embed.FS

// Each part comes after those that it uses.
var parts = []string{"protocol", "child", "bridge", "v2-host", "v2", "v1-host", "v1-turns", "v1-tools", "v1", "main"}

const header = "// Written by c4o, which runs Claude Code plugins here. \"c4o uninstall\" removes it with the last plugin.\n"

// Source returns the shim for the installation at p. OpenCode loads every file
// in its plugins folder as a plugin, so the parts are joined into one module.
func Source(p paths.Paths) []byte {
	places, _ := json.Marshal(map[string]any{ // strings always encode
		"binary": p.Binary(), "generated": p.Generated(), "offSwitch": p.OffSwitch(), "paths": p,
	})
	joined := bytes.NewBufferString(header + "const PLACES = " + string(places) + "\n")
	for _, part := range parts {
		source, _ := sources.ReadFile("src/" + part + ".ts") // a test holds parts to the embedded files
		joined.WriteByte('\n')
		for line := range bytes.Lines(source) {
			joined.Write(joinedLine(line))
		}
	}
	return joined.Bytes()
}

// joinedLine drops what only separate modules need. OpenCode 1 takes every
// named export for a plugin.
func joinedLine(line []byte) []byte {
	switch {
	case bytes.HasPrefix(line, []byte("import ")) && !bytes.Contains(line, []byte(`from "node:`)),
		bytes.HasPrefix(line, []byte("declare ")):
		return nil
	case bytes.HasPrefix(line, []byte("export default ")):
		return line
	}
	return bytes.TrimPrefix(line, []byte("export "))
}
