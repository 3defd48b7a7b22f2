// Package hostdir looks after c4o's files in OpenCode's config folder, and
// leaves that folder as it was once nothing is installed.
package hostdir

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"c4o/cmd/internal/bridge/shim"
	"c4o/cmd/internal/paths"
)

// ShimState compares the shim on disk with the one that this c4o writes.
type ShimState int

// The states of the shim.
const (
	ShimMissing ShimState = iota
	ShimCurrent
	ShimStale  // written by another version of c4o, and untouched since
	ShimEdited // or never c4o's
)

// The shim ends in its own checksum. So no record that a kill could leave
// behind is needed to tell an older shim from an edited one.
const sealPrefix = "// c4o replaces this file only while it has this checksum: "

func sealed(source []byte) []byte {
	return fmt.Appendf(bytes.Clone(source), "%s%x\n", sealPrefix, sha256.Sum256(source))
}

// Shim tells the state of the shim in OpenCode's config folder.
func Shim(p paths.Paths) (ShimState, error) {
	found, err := os.ReadFile(p.Shim())
	if errors.Is(err, fs.ErrNotExist) {
		return ShimMissing, nil
	}
	if err != nil {
		return ShimEdited, err
	}
	source, _, _ := bytes.Cut(found, []byte(sealPrefix))
	switch {
	case !bytes.Equal(found, sealed(source)):
		return ShimEdited, nil
	case bytes.Equal(source, shim.Source(p)):
		return ShimCurrent, nil
	}
	return ShimStale, nil
}
