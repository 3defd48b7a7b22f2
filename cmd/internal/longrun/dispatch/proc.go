package dispatch

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/netip"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// procSockets is the SocketTable of Linux's /proc.
func procSockets(proc fs.FS, uid int, matcher *regexp.Regexp) ([]Listener, error) {
	addresses, err := listeningSockets(proc, uid)
	if err != nil {
		return nil, err
	}
	processes, err := fs.ReadDir(proc, ".")
	var listeners []Listener
	// What cannot be read below belongs to a process that has gone, or to another user.
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		words, err := fs.ReadFile(proc, path.Join(process.Name(), "cmdline"))
		if err != nil || !matcher.MatchString(strings.TrimSpace(strings.ReplaceAll(string(words), "\x00", " "))) {
			continue
		}
		files, _ := fs.ReadDir(proc, path.Join(process.Name(), "fd"))
		for _, file := range files {
			target, _ := fs.ReadLink(proc, path.Join(process.Name(), "fd", file.Name()))
			if address, listening := addresses[target]; listening {
				listeners = append(listeners, Listener{pid, address})
			}
		}
	}
	return listeners, err
}

// listeningSockets maps the user's listening sockets, named as in /proc/PID/fd, to their addresses.
func listeningSockets(proc fs.FS, uid int) (map[string]netip.AddrPort, error) {
	const local, state, owner, inode, listen = 1, 3, 7, 9, "0A"
	ipv4, err := fs.ReadFile(proc, "net/tcp")
	ipv6, _ := fs.ReadFile(proc, "net/tcp6") // absent where IPv6 is off
	addresses := map[string]netip.AddrPort{}
	for line := range strings.Lines(string(ipv4) + string(ipv6)) {
		columns := strings.Fields(line)
		if len(columns) <= inode || columns[state] != listen || columns[owner] != strconv.Itoa(uid) {
			continue
		}
		if address, ok := parseProcAddress(columns[local]); ok {
			addresses["socket:["+columns[inode]+"]"] = address
		}
	}
	return addresses, err
}

// parseProcAddress reads hex, in which the address is 32-bit words in the machine's byte order.
func parseProcAddress(text string) (netip.AddrPort, bool) {
	hexAddress, hexPort, _ := strings.Cut(text, ":")
	raw, badAddress := hex.DecodeString(hexAddress)
	port, badPort := strconv.ParseUint(hexPort, 16, 16)
	for word := raw; len(word) >= 4; word = word[4:] {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, ok := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(address.Unmap(), uint16(port)), ok && errors.Join(badAddress, badPort) == nil
}
