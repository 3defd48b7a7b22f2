package dispatch

import (
	"fmt"
	"io/fs"
	"regexp"
	"testing"
	"testing/fstest"
)

func TestSocketTablesGiveOnlyThisUsersMatchingListeners(t *testing.T) {
	socket := func(inode string) *fstest.MapFile {
		return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("socket:[" + inode + "]")}
	}
	proc := fstest.MapFS{
		"net/tcp": {Data: []byte(`  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 11 1
   1: 0100007F:1F90 0100007F:C000 01 00000000:00000000 00:00000000 00000000  1000        0 12 1
   2: 0100007F:1F91 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 13 1
   3: 0100007F:1F92 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1001        0 14 1
`)},
		"net/tcp6":  {Data: []byte("   0: 00000000000000000000000001000000:1F90 00000000000000000000000000000000:0000 0A 0:0 0:0 0 1000 0 15 1\n")},
		"7/cmdline": {Data: []byte("runtime\x00serve\x00")}, "7/fd/3": socket("11"), "7/fd/4": socket("12"), "7/fd/5": socket("15"),
		"8/cmdline": {Data: []byte("database\x00")}, "8/fd/3": socket("13"),
		"9/cmdline": {Data: []byte("runtime\x00serve\x00")}, "9/fd/3": socket("14"),
	}
	matcher := regexp.MustCompile("runtime serve$")
	linux, err := procSockets(proc, 1000, matcher)
	if err != nil {
		t.Fatal(err)
	}
	for system, got := range map[string][]Listener{
		"linux":   linux,
		"darwin":  parseLsof("p7\nf3\nn127.0.0.1:8080\nf4\nn*:9000\nf5\nn[::1]:8080\n"),
		"windows": parseWindowsSockets("7 127.0.0.1 8080 runtime serve\r\n8 127.0.0.1 8081 database\r\n7 ::1 8080 runtime serve\r\n", matcher),
	} {
		if want := "[{7 127.0.0.1:8080} {7 [::1]:8080}]"; fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", system, got, want)
		}
	}
}
