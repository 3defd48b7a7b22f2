//go:build unix

package mcp

import (
	"os/exec"
	"syscall"
)

// isolate makes the end of a command's context end its children too (S-6).
func isolate(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
