package executor

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// Identify reads a live process's identity.
func Identify(pid int) Identity {
	identity := Identity{PID: pid}
	identity.Boot, _ = unix.Sysctl("kern.bootsessionuuid")
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", pid); err == nil {
		identity.Started = strconv.FormatInt(info.Proc.P_starttime.Nano(), 10)
	}
	return identity
}
