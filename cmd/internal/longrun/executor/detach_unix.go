//go:build unix

package executor

import "syscall"

// Detached starts a process in a session of its own, out of reach of the host's signals.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func killGroup(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }
