// Package memory keeps a map of the project in a hierarchy of AGENTS.md files.
// It owns one marked block in each, and never touches the text around it.
package memory

import (
	"bytes"
	"slices"
	"strings"

	"c4o/cmd/internal/longrun/digest"
)

// FileName is what agents read in each folder.
const FileName = "AGENTS.md"

const (
	beginMarker = "<!-- longrun:memory:begin -->"
	endMarker   = "<!-- longrun:memory:end -->"
)

// IsFile reports whether a slash-separated path names a memory file.
func IsFile(path string) bool { return path == FileName || strings.HasSuffix(path, "/"+FileName) }

// split finds the managed block, markers included. It is nil when there is none.
func split(content []byte) (before, block, after []byte) {
	start := bytes.Index(content, []byte(beginMarker))
	if start < 0 {
		return content, nil, nil
	}
	length := bytes.Index(content[start:], []byte(endMarker))
	if length < 0 {
		return content, nil, nil
	}
	end := start + length + len(endMarker)
	return content[:start], content[start:end], content[end:]
}

// BlockHash is the hash of a file's managed block, or "" when it has none.
func BlockHash(content []byte) string {
	if _, block, _ := split(content); block != nil {
		return digest.Bytes(block)
	}
	return ""
}

// Without returns the file as it was before a block that longrun is known to have written.
func Without(content []byte, known []string) []byte {
	before, block, after := split(content)
	if block == nil || !slices.Contains(known, digest.Bytes(block)) {
		return content
	}
	return slices.Concat(bytes.TrimSuffix(before, []byte("\n")), bytes.TrimPrefix(after, []byte("\n")))
}

// with puts a block in place of the old one, or at the end, in the way that Without undoes.
func with(content, block []byte) []byte {
	before, old, after := split(content)
	switch {
	case old != nil:
		return slices.Concat(before, block, after)
	case len(content) == 0:
		return slices.Concat(block, []byte("\n"))
	}
	return slices.Concat(content, []byte("\n"), block, []byte("\n"))
}
