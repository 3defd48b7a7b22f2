package live

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"c4o/cmd/internal/paths"
	"c4o/translate"
)

func plugins(root string) []translate.Plugin {
	return []translate.Plugin{{Identity: translate.Identity{ID: "p@m", Root: root}}}
}

// With BRIDGE_STATE set, the test binary stands for a bridge until its input ends.
func TestMain(m *testing.M) {
	if state := os.Getenv("BRIDGE_STATE"); state != "" {
		handle, err := Start(paths.Paths{State: state}, Record{Host: translate.V2, Plugins: plugins("/one")})
		fmt.Println(err)
		_, _ = io.ReadAll(os.Stdin)
		_ = handle.Close()
		return
	}
	os.Exit(m.Run())
}

func only(t *testing.T, p paths.Paths) Record {
	t.Helper()
	records, err := List(p)
	if err != nil || len(records) != 1 {
		t.Fatalf("got %+v, %v", records, err)
	}
	return records[0]
}

func TestRecordDiesWithItsProcess(t *testing.T) {
	p := paths.Paths{State: t.TempDir()}
	bridge := exec.CommandContext(t.Context(), os.Args[0])
	bridge.Env = append(os.Environ(), "BRIDGE_STATE="+p.State)
	_, _ = bridge.StdinPipe()
	output, _ := bridge.StdoutPipe()
	if err := bridge.Start(); err != nil {
		t.Fatal(err)
	}
	if said, _ := bufio.NewReader(output).ReadString('\n'); said != "<nil>\n" {
		t.Fatal(said)
	}
	if record := only(t, p); !record.Alive || record.PID != bridge.Process.Pid || record.Loaded[0].ID != "p@m" {
		t.Errorf("running: %+v", record)
	}
	_ = bridge.Process.Kill()
	_ = bridge.Wait()
	if roots, _ := Roots(p); only(t, p).Alive || roots["/one"] {
		t.Error("a killed bridge counts as alive")
	}

	next, err := Start(p, Record{})
	if err != nil || only(t, p).PID != os.Getpid() {
		t.Fatal("the dead record was not cleared", err)
	}
	if err := next.Close(); err != nil {
		t.Fatal(err)
	}
	_ = next.Update(plugins("/late"))
	if left, _ := os.ReadDir(p.Live()); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

// The fixture's pid is 1, which is always running.
func TestALivingPidIsNoProof(t *testing.T) {
	p := paths.Paths{State: t.TempDir()}
	if err := os.CopyFS(p.Live(), os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	if record := only(t, p); record.Alive || record.PID != 1 || record.HostVersion != "2.2.5" || record.Loaded[0].ID != "p@m" {
		t.Errorf("got %+v", record)
	}
}

func TestNewerLivingRecordIsReportedAndKept(t *testing.T) {
	p := paths.Paths{State: t.TempDir()}
	file := recordFile(p, "new")
	_ = os.MkdirAll(filepath.Dir(file), 0o700)
	_ = os.WriteFile(file, []byte(`{"version":2}`), 0o600)
	lock := flock.New(lockFile(file))
	defer lock.Close()
	_ = lock.Lock()
	handle, err := Start(p, Record{})
	if err != nil {
		t.Fatal(err)
	}
	defer handle.Close()
	if _, err := Roots(p); err == nil || !strings.Contains(err.Error(), "newer c4o") {
		t.Errorf("got %v", err)
	}
}
