package state

import (
	"regexp"
	"strings"
	"sync"
)

// The kinds of Origin.
const (
	Folder  = "folder"
	Git     = "git"
	URL     = "url"     // of a marketplace.json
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
		return Redact(o.Location) + "#" + o.Ref
	}
	return Redact(o.Location)
}

// SamePlace tells whether two origins differ at most in ref, credentials or spelling.
func (o Origin) SamePlace(other Origin) bool { return o.Kind == other.Kind && o.place() == other.place() }

func (o Origin) place() string {
	place := Redact(o.Location)
	if o.Kind == Git {
		place = strings.TrimSuffix(strings.TrimRight(place, "/"), ".git")
		if strings.HasPrefix(place, "https://github.com/") {
			return strings.ToLower(place)
		}
	}
	return place
}

var credentials = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(https?://)[^/?#\s"]*@`) })

// Redact removes the user and password of each HTTP URL in text.
func Redact(text string) string {
	if !strings.Contains(text, "@") || !strings.Contains(text, "://") {
		return text
	}
	return credentials().ReplaceAllString(text, "$1")
}
