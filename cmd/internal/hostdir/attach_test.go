package hostdir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
)

func newPaths(t *testing.T, files map[string]string) paths.Paths {
	p := paths.Paths{State: t.TempDir(), Host: t.TempDir()}
	for name, text := range files {
		if err := replace(filepath.Join(p.Host, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func TestAnOlderShimIsReplaced(t *testing.T) {
	p := newPaths(t, map[string]string{"plugins/c4o.ts": string(sealed([]byte("// an older one\n")))})
	before, _ := Shim(p)
	warnings, err := Attach(p)
	if after, _ := Shim(p); before != ShimStale || after != ShimCurrent || len(warnings) > 0 || err != nil {
		t.Errorf("%v became %v: %q, %v", before, after, warnings, err)
	}
}

func TestTheSeedIsNeverPlantedBesideTheUsersCode(t *testing.T) {
	for _, name := range []string{"package.json", lockName, "node_modules/x/index.js", "plugins/mine.ts", "tool/mine.ts", "opencode.jsonc"} {
		const text = `{"plugin": ["./mine.ts"]}`
		p := newPaths(t, map[string]string{name: text})
		if _, err := Attach(p); err != nil || seeded(p.Host) || Stall(p.Host) == "" {
			t.Errorf("with %s: seeded %v, %v", name, seeded(p.Host), err)
		}
		_, err := Detach(p)
		entries, _ := os.ReadDir(p.Host)
		if kept, _ := os.ReadFile(filepath.Join(p.Host, name)); string(kept) != text || len(entries) != 1 || err != nil {
			t.Errorf("with %s, the folder ends as %v: %v", name, entries, err)
		}
	}
}

func TestTheSeedMakesWayForCodeAddedLater(t *testing.T) {
	p := newPaths(t, nil)
	if _, err := Attach(p); errors.Join(err, MakeWay(p)) != nil || Stall(p.Host) != "" {
		t.Fatalf("not seeded: %v", err)
	}
	err := errors.Join(replace(filepath.Join(p.Host, "tools/mine.ts"), nil), MakeWay(p))
	if err != nil || seeded(p.Host) || exists(filepath.Join(p.Host, modules)) {
		t.Errorf("the seed is still there: %v", err)
	}
}

func TestTheStoredFormatIsReadAndANewerOneRefused(t *testing.T) {
	if hosts, err := readReceipt(paths.Paths{State: "testdata"}); err != nil || len(hosts.Created["/home/.config/opencode"]) != 3 {
		t.Errorf("got %+v, %v", hosts, err)
	}
	p := newPaths(t, nil)
	written := replace(receiptFile(p), []byte(`{"version": 2}`))
	_, err := Attach(p)
	if _, newer := errors.AsType[*state.NewerError](err); !newer || written != nil {
		t.Errorf("got %v, %v", err, written)
	}
}
