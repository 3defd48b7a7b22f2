package process

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job object. Windows kills its members when the handle closes, so
// they cannot outlive this program and need no guardian and no mark.
type group struct{ *job }

type job struct {
	mutex  sync.Mutex
	handle windows.Handle // zero once closed
}

func startGroup(command *exec.Cmd) (group, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	started := group{&job{handle: handle}}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
		err = command.Start()
	}
	if err != nil {
		started.kill()
		return group{}, err
	}
	// This fails only for a command that has already ended.
	_ = command.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(handle, windows.Handle(process)) })
	return started, nil
}

func (g group) alive() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_               [4]int64
		_, _, active, _ uint32
	}
	err := windows.QueryInformationJobObject(g.handle, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return g.handle != 0 && err == nil && accounting.active > 0
}

// terminate is not polite: Windows has no signal for a program without a console.
func (g group) terminate() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.handle != 0 {
		_ = windows.TerminateJobObject(g.handle, 1)
	}
}

func (g group) kill() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	_ = windows.CloseHandle(g.handle)
	g.handle = 0
}

// Dismiss has nothing to do on Windows.
func Dismiss() {}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

func sameVariable(a, b string) bool { return strings.EqualFold(a, b) }

// Shell is the program that runs shell text, given "-c" and the text. Git for Windows brings it.
const Shell = "sh"
