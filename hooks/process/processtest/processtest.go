// Package processtest helps tests to follow processes that are not their own children.
package processtest

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// WaitFor fails the test unless the condition comes true, however busy the machine is.
func WaitFor(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// ReadPid waits for a script to write a process id into a file.
func ReadPid(t testing.TB, file string) (pid int) {
	t.Helper()
	WaitFor(t, file, func() bool {
		data, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	return pid
}

// Alive reports whether a process runs. A zombie does not: in a container nobody may reap it.
func Alive(pid int) bool {
	if _, err := os.Stat("/proc/self"); err == nil {
		status, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		return err == nil && !strings.Contains(string(status), ") Z ")
	}
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !strings.Contains(string(state), "Z")
}

// WaitGone fails the test unless every process ends.
func WaitGone(t testing.TB, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		WaitFor(t, "the end of process "+strconv.Itoa(pid), func() bool { return !Alive(pid) })
	}
}
