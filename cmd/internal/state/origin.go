package state

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"

	"c4o/cmd/internal/fetch"
)

// The kinds of Origin.
const (
	Folder  = "folder"
	Git     = "git"
	URL     = "url"     // of a bare marketplace.json, which may be a file on this machine
	Builtin = "builtin" // inside the c4o binary
)

// Origin is where a marketplace comes from.
type Origin struct {
	Kind     string `json:"kind"`
	Location string `json:"location"` // an absolute folder, or a URL
	Ref      string `json:"ref,omitempty"`
}

// String gives the origin as "c4o install" takes it, less any credentials.
func (o Origin) String() string {
	if o.Ref != "" {
		return o.public() + "#" + o.Ref
	}
	return o.public()
}

// Local tells whether the origin is a path on this machine.
func (o Origin) Local() bool { return filepath.IsAbs(o.Location) }

func (o Origin) public() string {
	if o.Local() {
		return o.Location
	}
	return fetch.PublicURL(o.Location)
}

// SamePlace tells whether two origins differ at most in ref, credentials or spelling.
func (o Origin) SamePlace(other Origin) bool { return o.place() == other.place() }

// SameSource is SamePlace, but also holds for a folder and its own file URL.
func (o Origin) SameSource(other Origin) bool {
	return strings.TrimPrefix(o.place(), "file://") == strings.TrimPrefix(other.place(), "file://")
}

// Mark is a short name for the origin's place.
func (o Origin) Mark() string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(o.place()))) }

func (o Origin) place() string {
	place := o.public()
	if o.Kind == Git {
		place = strings.TrimSuffix(strings.TrimRight(place, "/"), ".git")
		for _, github := range []string{"https://github.com/", "git@github.com:", "ssh://git@github.com/"} {
			if repository, ok := strings.CutPrefix(place, github); ok {
				return "github:" + strings.ToLower(repository)
			}
		}
	}
	return place
}
