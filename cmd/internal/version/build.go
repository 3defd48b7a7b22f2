package version

import (
	"fmt"
	"os"
	"runtime"
	"sync"
)

// BuildOf tells builds of c4o apart without reading them. The private copy is
// given the time of its source, so the two count as one build.
func BuildOf(file string) string {
	info, err := os.Stat(file)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), "@", info.ModTime().Unix())
}

// Running names this process's program, on Linux even after an upgrade has replaced it.
func Running() string {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil && runtime.GOOS == "linux" {
		return self
	}
	file, _ := os.Executable() // "" fails where it is opened
	return file
}

// Build is BuildOf this process's program.
var Build = sync.OnceValue(func() string { return BuildOf(Running()) })
