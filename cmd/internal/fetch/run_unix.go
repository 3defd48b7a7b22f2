//go:build unix

package fetch

import (
	"os/exec"
	"syscall"
)

// detach gives cmd a session of its own. A process group would not do: it could
// still open the terminal, and would be stopped for good on reading from it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
