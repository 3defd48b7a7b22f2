package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Process is a living process that a test started, directly or not.
type Process struct {
	PID     int
	Command string // the arguments, joined by spaces
}

// Kill ends the process with no chance to clean up.
func (p Process) Kill() {
	if process, err := os.FindProcess(p.PID); err == nil {
		_ = process.Kill()
	}
}

// processesOf knows a test's processes by their throw-away home, which survives
// detaching and the death of a parent. It finds none on a system without /proc.
func processesOf(home string) []Process {
	var found []Process
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		environ, _ := os.ReadFile(filepath.Join(dir, "environ"))
		if !slices.Contains(strings.Split(string(environ), "\x00"), "HOME="+home) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(dir))
		arguments, _ := os.ReadFile(filepath.Join(dir, "cmdline"))
		found = append(found, Process{pid, strings.TrimSpace(strings.ReplaceAll(string(arguments), "\x00", " "))})
	}
	return found
}
