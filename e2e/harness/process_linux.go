package harness

import "syscall"

// diesWithTests covers a test binary that times out or is killed before it can clean up.
func diesWithTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
