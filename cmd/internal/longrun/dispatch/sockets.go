package dispatch

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// Listener is a listening TCP socket.
type Listener struct {
	PID     int
	Address netip.AddrPort
}

// SocketTable lists the listeners of this user's processes whose command line matches.
type SocketTable func(ctx context.Context, matcher *regexp.Regexp) ([]Listener, error)

// SystemSockets is the operating system's SocketTable. It connects to nothing.
// gopsutil would do this, but it samples the CPU at every start of the binary.
func SystemSockets(ctx context.Context, matcher *regexp.Regexp) ([]Listener, error) {
	switch runtime.GOOS {
	case "linux":
		return procSockets(os.DirFS("/proc"), os.Getuid(), matcher)
	case "windows":
		out, err := exec.CommandContext(ctx, "powershell", "-NoProfile", "-NonInteractive", "-Command", windowsQuery).Output()
		return parseWindowsSockets(string(out), matcher), err
	default:
		return lsofSockets(ctx, matcher)
	}
}

// windowsQuery prints a line for each of this user's listeners: process, address, port, command line.
const windowsQuery = `Get-NetTCPConnection -State Listen | ForEach-Object {
  $p = Get-CimInstance Win32_Process -Filter ('ProcessId=' + $_.OwningProcess)
  if ($p -and (Invoke-CimMethod -InputObject $p -MethodName GetOwner).User -eq $env:USERNAME) {
    ($_.OwningProcess, $_.LocalAddress, $_.LocalPort, $p.CommandLine) -join ' '
  }
}`

func parseWindowsSockets(output string, matcher *regexp.Regexp) (listeners []Listener) {
	for line := range strings.Lines(output) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 4)
		if len(fields) < 4 || !matcher.MatchString(fields[3]) {
			continue
		}
		pid, badPID := strconv.Atoi(fields[0])
		address, badAddress := netip.ParseAddr(fields[1])
		port, badPort := strconv.ParseUint(fields[2], 10, 16)
		if errors.Join(badPID, badAddress, badPort) == nil {
			listeners = append(listeners, Listener{pid, netip.AddrPortFrom(address, uint16(port))})
		}
	}
	return listeners
}

func lsofSockets(ctx context.Context, matcher *regexp.Regexp) ([]Listener, error) {
	processes, err := exec.CommandContext(ctx, "ps", "-ww", "-U", strconv.Itoa(os.Getuid()), "-o", "pid=", "-o", "args=").Output()
	var pids []string
	for line := range strings.Lines(string(processes)) {
		if pid, commandLine, _ := strings.Cut(strings.TrimSpace(line), " "); matcher.MatchString(commandLine) {
			pids = append(pids, pid)
		}
	}
	if err != nil || len(pids) == 0 {
		return nil, err
	}
	out, err := exec.CommandContext(ctx, "lsof", "-nP", "-a", "-p", strings.Join(pids, ","), "-iTCP", "-sTCP:LISTEN", "-Fpn").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil // one of the processes has no listener
	}
	return parseLsof(string(out)), err
}

func parseLsof(output string) (listeners []Listener) {
	pid := 0
	for field := range strings.FieldsSeq(output) {
		switch field[0] {
		case 'p':
			pid, _ = strconv.Atoi(field[1:])
		case 'n':
			if address, err := netip.ParseAddrPort(field[1:]); err == nil {
				listeners = append(listeners, Listener{pid, address})
			}
		}
	}
	return listeners
}
