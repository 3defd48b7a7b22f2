package executor

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// Detached starts a process with no console, out of reach of the host's signals.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// killGroup has nothing to do: a check's job object dies with its worker.
func killGroup(int) {}
