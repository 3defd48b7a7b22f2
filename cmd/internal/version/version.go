// Package version says which c4o this is.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in a release build.
var release string

// String is a release's or a module's version, such as "1.2.0". A build from a
// checkout gives the version that Go derives from the commit, else "devel".
func String() string {
	info, _ := debug.ReadBuildInfo()
	return describe(release, info)
}

func describe(release string, info *debug.BuildInfo) string {
	switch {
	case release != "":
		return release
	case info != nil && strings.HasPrefix(info.Main.Version, "v"):
		return info.Main.Version[1:]
	default:
		return "devel"
	}
}
