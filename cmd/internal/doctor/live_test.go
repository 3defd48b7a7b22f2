package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/live"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/state"
	"c4o/spec"
	"c4o/translate"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func write(name, text string) {
	check(os.MkdirAll(filepath.Dir(name), 0o700))
	check(os.WriteFile(name, []byte(text), 0o700))
}

func TestLiveNeedsARecordAProcessAndTheInstalledBuild(t *testing.T) {
	p, folder := paths.Paths{State: t.TempDir(), Data: t.TempDir(), Config: t.TempDir(), Host: t.TempDir()}, t.TempDir()
	handler := `[{"hooks": [{"type": "command", "command": "true"}]}]`
	write(folder+"/hooks/hooks.json", `{"hooks": {"PreToolUse": `+handler+`, "Stop": `+handler+`}}`)
	write(folder+"/.claude-plugin/plugin.json", `{"name": "p"}`)
	write(p.Installed(), string(must(state.Encode(state.State{Version: state.Version, User: &state.Scope{
		Marketplaces: []state.Marketplace{{Name: "m", Origin: state.Origin{Kind: state.Folder, Location: folder}}},
		Plugins:      []state.Plugin{{Name: "p", EntryName: "p", Marketplace: "m", Enabled: true, Source: spec.Source{Kind: spec.SourceRelative, Path: "."}}},
	}}))))
	expect := func(wantState string, wantText ...string) {
		t.Helper()
		proof := must(Live(p))
		for _, want := range wantText {
			if text := fmt.Sprint(proof.Findings()); proof.State != wantState || !strings.Contains(text, want) || Healthy(proof.Findings()) != (wantState == Loaded) {
				t.Fatalf("got %s %s, want %s with %q", proof.State, text, wantState, want)
			}
		}
	}
	expect(AwaitingRestart, "AWAITING_RESTART, NOT_VERIFIED")

	write(p.Live()+"/dead.json", `{"version": 1, "pid": 1}`)
	expect(StaleLoadRecord, "STALE_LOAD_RECORD, NOT_VERIFIED: the process 1")

	bridge := must(live.Start(p, live.Record{Host: translate.V2, HostVersion: "2.99.0", Directory: folder}))
	defer bridge.Close()
	write(p.Binary(), "another program")
	expect(AwaitingRestart, "not the c4o that is installed")

	check(os.Remove(p.Binary()))
	check(os.Symlink(must(os.Executable()), p.Binary()))
	expect(AwaitingRestart, "has not taken up")

	check(bridge.Update(must(generate.Load(p, folder)).Plugins))
	run := func(pid int, at time.Time, event string) string {
		return fmt.Sprintf(`{"v":1,"pid":%d,"time":%q,"plugin":"p","event":%q}`+"\n", pid, at.Format(time.RFC3339Nano), event)
	}
	// Stop was run by another process, and by an earlier one with the same pid.
	write(p.HookLog(), run(os.Getpid(), time.Now(), "PreToolUse")+run(1, time.Now(), "Stop")+run(os.Getpid(), time.Now().Add(-time.Hour), "Stop"))
	expect(Loaded, "PreToolUse has fired (runs: 1;", "Stop has not fired yet", "2.99.0 is outside the tested range")
}
