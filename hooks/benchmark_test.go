package hooks

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"c4o/spec"
)

// BenchmarkNoMatch is a Bash call among 91 plugins that each hook other things.
func BenchmarkNoMatch(b *testing.B) {
	r := newRig(b)
	var sources []Source
	for i := range 91 {
		source := r.source(
			spec.Hook{Event: "PreToolUse", Matcher: []string{"Edit|Write", "mcp__.*"}[i%2], Command: "exit 2"},
			on("Stop", "exit 2"),
		)
		source.Plugin = fmt.Sprint("p", i)
		sources = append(sources, source)
	}
	r.SetSources(sources)
	in := sample("PreToolUse")
	b.ReportAllocs()
	for b.Loop() {
		if r.Run(b.Context(), in).Block {
			b.Fatal("a hook ran")
		}
	}
}

// BenchmarkOverhead runs a hook and its bare script in turns, so that load hits
// both alike. With -benchtime 10000x, "drift" and "heap" show any growth.
func BenchmarkOverhead(b *testing.B) {
	r := newRig(b, on("PreToolUse", `"${CLAUDE_PLUGIN_ROOT}/guard.sh"`))
	script := filepath.Join(r.scope.PluginRoot, "guard.sh")
	r.write(script, "#!/bin/sh\nread -r payload\necho '{\"decision\":\"block\"}'\n")
	in := sample("PreToolUse")
	payload, heapBefore := r.newEvent(in).payload, liveHeap()
	var direct, extra []time.Duration
	for b.Loop() {
		start := time.Now()
		command := exec.Command(script)
		command.Stdin, command.Env, command.Stderr = bytes.NewReader(payload), r.config.Environ, os.Stderr
		_, err := command.Output()
		middle := time.Now()
		if d := r.Run(b.Context(), in); err != nil || !d.Block {
			b.Fatal(d, err)
		}
		direct, extra = append(direct, middle.Sub(start)), append(extra, time.Since(middle)-middle.Sub(start))
	}
	tenth := len(extra)/10 + 1
	b.ReportMetric(medianMicroseconds(direct), "direct-µs")
	b.ReportMetric(medianMicroseconds(extra), "extra-µs")
	b.ReportMetric(medianMicroseconds(extra[len(extra)-tenth:])-medianMicroseconds(extra[:tenth]), "drift-µs")
	b.ReportMetric((liveHeap()-heapBefore)/1024, "heap-KiB")
}

func medianMicroseconds(samples []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(samples))[len(samples)/2].Microseconds())
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
