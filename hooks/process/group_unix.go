//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// group is a process group's id.
type group int

// startGroup gives the command a session, not just a group, so that it cannot
// draw on the user's terminal or be stopped for reading it.
func startGroup(command *exec.Cmd) (group, error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	guardian.prepare()
	if err := command.Start(); err != nil {
		return 0, err
	}
	started := group(command.Process.Pid)
	guardian.watch(started)
	return started, nil
}

func (g group) alive() bool { return syscall.Kill(-int(g), 0) == nil }

func (g group) terminate() { _ = syscall.Kill(-int(g), syscall.SIGTERM) }

// kill is the last call on a group.
func (g group) kill() {
	_ = syscall.Kill(-int(g), syscall.SIGKILL)
	guardian.forget(g)
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func sameVariable(a, b string) bool { return a == b }

// Shell is the program that runs shell text, given "-c" and the text.
const Shell = "/bin/sh"
