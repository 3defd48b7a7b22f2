//go:build unix

package process

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// guardianScript reads lists of live groups. Its input ends when this program
// does, however that happens; it then kills the last list and, as killMarked
// does, whatever carries the mark in $1.
const guardianScript = `while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
for file in $(grep -lsF -e "$1" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -s KILL "${file%/*}"; done`

// guardian is one small shell that cleans up after a SIGKILL. The kernel's own
// parent-death signal reaches only direct children, and only on Linux.
var guardian guardianProcess

type guardianProcess struct {
	mutex    sync.Mutex
	command  *exec.Cmd
	lifeline *os.File
	groups   []group
}

// prepare starts the guardian before a command, which is then never unguarded for long.
func (g *guardianProcess) prepare() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.start()
}

// start gives up quietly: a system that cannot start a shell will say so for the command itself.
func (g *guardianProcess) start() {
	if g.command != nil {
		return
	}
	input, lifeline, err := os.Pipe()
	if err != nil {
		return
	}
	defer input.Close()
	command := exec.Command(Shell, "-c", guardianScript, "c4o-guardian", markName()+"=")
	command.Stdin, command.Dir = input, "/"
	command.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if command.Start() != nil {
		lifeline.Close()
		return
	}
	g.command, g.lifeline = command, lifeline
}

func (g *guardianProcess) stop() {
	if g.command != nil {
		_ = g.command.Process.Kill()
		_ = g.command.Wait()
		g.lifeline.Close()
		g.command = nil
	}
}

func (g *guardianProcess) watch(started group) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.groups = append(g.groups, started)
	g.tell()
}

func (g *guardianProcess) forget(ended group) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.groups = slices.DeleteFunc(g.groups, func(other group) bool { return other == ended })
	g.tell()
}

func (g *guardianProcess) tell() {
	var line []byte
	for _, live := range g.groups {
		line = append(strconv.AppendInt(line, int64(live), 10), ' ')
	}
	line = append(line, '\n')
	for range 2 {
		if g.start(); g.command == nil {
			return
		}
		if _, err := g.lifeline.Write(line); err == nil {
			return
		}
		g.stop() // someone killed it
	}
}

// Dismiss ends the shell that guards against a SIGKILL, if it has nothing to
// guard, so that it does not trail the program's exit. The next command starts another.
func Dismiss() {
	guardian.mutex.Lock()
	defer guardian.mutex.Unlock()
	if len(guardian.groups) == 0 && openFamilies.Load() == 0 {
		guardian.stop()
	}
}
