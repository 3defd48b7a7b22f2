package process

import (
	"bytes"
	"os"
	"strconv"
)

// census is how far Linux has got in handing out process ids. It is zero where there is no /proc.
type census struct{ lastPID, forks int }

func takeCensus() (c census) {
	load, _ := os.ReadFile("/proc/loadavg")
	if fields := bytes.Fields(load); len(fields) > 0 {
		c.lastPID, _ = strconv.Atoi(string(fields[len(fields)-1]))
	}
	counts, _ := os.ReadFile("/proc/stat")
	_, rest, _ := bytes.Cut(counts, []byte("\nprocesses "))
	forks, _, _ := bytes.Cut(rest, []byte("\n"))
	c.forks, _ = strconv.Atoi(string(forks))
	return c
}

// mayHaveStarted reports whether a process may be younger than c. Ids rise until
// they wrap, and after many forks they may have gone all the way round.
func (c census) mayHaveStarted(pid int, now census) bool {
	const fewerThanARound = 10_000
	if c.lastPID == 0 || c.forks == 0 || now.lastPID < c.lastPID || now.forks-c.forks > fewerThanARound {
		return true
	}
	return pid > c.lastPID
}

// killMarked kills the descendants that left their group, as setsid and timeout
// do. It needs /proc; elsewhere it finds none. Reading an environment is slow, so
// it passes over the processes that were there before.
func killMarked(mark string, before census) {
	// A process may fork between the listing and the signal, so look again.
	for range 5 {
		found := false
		entries, _ := os.ReadDir("/proc")
		now := takeCensus()
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || !before.mayHaveStarted(pid, now) {
				continue
			}
			if environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); bytes.Contains(environ, []byte(mark)) {
				found = kill(pid) || found
			}
		}
		if !found {
			return
		}
	}
}

func kill(pid int) bool {
	stray, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	killed := stray.Kill() == nil
	_ = stray.Release() // it is no child, so nobody here waits for it
	return killed
}
