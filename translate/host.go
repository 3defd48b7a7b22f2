package translate

import (
	"fmt"
	"strings"
)

// TestedVersions holds the release of each host that the end-to-end tests run.
var TestedVersions = map[Host]string{V1: "1.19.5", V2: "2.2.5"}

// Untested returns a warning for a version outside the tested minor release, else "".
func (h Host) Untested(version string) string {
	tested := TestedVersions[h]
	series := tested[:strings.LastIndex(tested, ".")+1]
	if strings.HasPrefix(version, series) {
		return ""
	}
	return fmt.Sprintf("c4o is tested on OpenCode %sx, and this is %s. Run \"c4o doctor --live\" to see whether your hooks fire.", series, version)
}
