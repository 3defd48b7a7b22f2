package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "c4o/e2e/harness"
)

// pipeToBridge stands where the shim does, so that the bridge can be timed apart from a host.
type pipeToBridge struct {
	b    *testing.B
	in   io.WriteCloser
	out  *bufio.Reader
	wait func() error
}

func startBridge(b *testing.B, w *World) *pipeToBridge {
	cmd := w.Command(Binary(b), "bridge")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	p := &pipeToBridge{b, in, bufio.NewReaderSize(out, 1<<20), cmd.Wait}
	home := func(path string) string { return filepath.Join(w.Home, path) }
	p.ask("start", JSON(Object{"host": 2, "directory": w.Project, "instance": "bench", "paths": Object{
		"config": home(".config/c4o"), "data": home(".local/share/c4o"), "state": home(".local/state/c4o"),
		"cache": home(".cache/c4o"), "host": home(".config/opencode"),
	}}))
	return p
}

func (p *pipeToBridge) close() {
	_ = p.in.Close()
	_ = p.wait()
}

// ask returns once the bridge has answered. What the bridge asks meanwhile gets an empty answer.
func (p *pipeToBridge) ask(method, params string) {
	frame := `{"id":1,"method":"` + method + `","params":` + params + "}\n"
	for {
		if frame != "" {
			_, _ = io.WriteString(p.in, frame) // a dead bridge shows in the read
		}
		line, err := p.out.ReadBytes('\n')
		// The members that matter come first, and a registration is long.
		head := string(line[:min(len(line), 200)])
		if err != nil || strings.Contains(head, `"error"`) || strings.Contains(head, `"refusal"`) {
			p.b.Fatalf("%s: %v %s", method, err, line)
		}
		if frame = ""; strings.HasPrefix(head, `{"method"`) {
			continue
		}
		if !strings.Contains(head, `"method"`) {
			return
		}
		var asked struct{ ID json.RawMessage }
		if err := json.Unmarshal(line, &asked); err != nil {
			p.b.Fatal(err)
		}
		frame = `{"id":` + string(asked.ID) + `,"result":{}}` + "\n"
	}
}

// call sends what OpenCode 2 sends for one tool call. It also waits for the result, which the shim need not.
func (p *pipeToBridge) call(tool, input string) {
	call := `{"session":"s","id":"c","agent":"build","tool":"` + tool + `","input":` + input
	p.ask("before", call+`}`)
	p.ask("after", call+`,"text":"1: content"}`)
}

func BenchmarkBridgeStart(b *testing.B) {
	withPlugins(b, []*Host{V2}, allSizes, func(b *testing.B, w *World) {
		for b.Loop() {
			bridge := startBridge(b, w)
			b.StopTimer()
			bridge.close()
			b.StartTimer()
		}
	})
}

// BenchmarkBridgeUnhookedCall also gives the time of a call after 10,000 others, relative to the first ones.
func BenchmarkBridgeUnhookedCall(b *testing.B) {
	withPlugins(b, []*Host{V2}, allSizes, func(b *testing.B, w *World) {
		bridge := startBridge(b, w)
		defer bridge.close()
		read := func() { bridge.call("read", `{"path":"a.txt"}`) }
		timed := func(calls int) float64 {
			start := time.Now()
			for range calls {
				read()
			}
			return time.Since(start).Seconds()
		}
		early := timed(2000)
		timed(8000)
		late := timed(2000)
		for b.Loop() {
			read()
		}
		b.ReportMetric(late/early, "late/early")
		reportBridgeMemory(b, w)
	})
}

// BenchmarkBridgeHookedCall starts the hook's script directly as well, turn about.
func BenchmarkBridgeHookedCall(b *testing.B) {
	withPlugins(b, []*Host{V2}, []int{1, 91}, func(b *testing.B, w *World) {
		bridge := startBridge(b, w)
		defer bridge.close()
		var through, direct time.Duration
		for b.Loop() {
			script := w.Command(filepath.Join(w.Dir, "plugins/guard/hooks/0.sh"))
			script.Stdin = strings.NewReader("{}\n")
			start := time.Now()
			bridge.call("write", `{"path":"a.txt","content":"content"}`)
			between := time.Now()
			if out, err := script.CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
			through, direct = through+between.Sub(start), direct+time.Since(between)
		}
		b.ReportMetric(float64(through.Nanoseconds())/float64(b.N), "ns/op")
		b.ReportMetric(float64(direct.Nanoseconds())/float64(b.N), "direct-ns/op")
	})
}
