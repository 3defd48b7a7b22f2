package executor

import (
	"os"
	"strconv"
	"strings"
)

// Identify reads a live process's identity.
func Identify(pid int) Identity {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	identity := Identity{PID: pid, Boot: strings.TrimSpace(string(boot))}
	// The program's name may hold spaces, so fields are counted from its closing bracket.
	const startTime = 19
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > startTime {
		identity.Started = fields[startTime]
	}
	return identity
}
