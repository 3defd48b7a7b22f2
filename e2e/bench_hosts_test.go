package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "c4o/e2e/harness"
)

// withPlugins runs the benchmark on each host, for each number of installed plugins.
func withPlugins(b *testing.B, hosts []*Host, sizes []int, bench func(*testing.B, *World)) {
	for _, host := range hosts {
		for _, size := range sizes {
			b.Run(fmt.Sprintf("%s/plugins=%d", host.Name, size), func(b *testing.B) {
				w := Alone(b, host)
				installGuarded(b, w, size)
				bench(b, w)
			})
		}
	}
}

// installGuarded installs a marketplace, and a plugin with hooks on Write and Edit.
func installGuarded(b *testing.B, w *World, size int) {
	m := marketOf(b, w, size)
	// These two download a program on every tool call.
	m.plugins = slices.DeleteFunc(m.plugins, func(name string) bool { return name == "protect-mcp" || name == "review-agent-governance" })
	w.C4O(m.install()...)
	w.Install("guard", hooks(on("PreToolUse", "Write", "cat >/dev/null"), on("PostToolUse", "Edit", "true")))
}

// reportBridgeMemory reports the peak resident memory.
func reportBridgeMemory(b *testing.B, w *World) {
	for _, bridge := range w.Processes("c4o bridge") {
		status := w.File(fmt.Sprintf("/proc/%d/status", bridge.PID))
		if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(status); peak != nil {
			kib, _ := strconv.ParseFloat(peak[1], 64)
			b.ReportMetric(kib/1024, "bridge-MiB")
		}
	}
}

// besideNoPlugins times the work in w and on a host without c4o, turn about, so
// that the machine's drift falls on both. It reports medians.
func besideNoPlugins(b *testing.B, w *World, work func(*World)) {
	worlds := []*World{w, Alone(b, w.Host)}
	times := make([][]float64, len(worlds))
	for _, each := range worlds {
		each.Write(Files{"a.txt": "content"})
		work(each) // the first start sets up the host's database
	}
	for round := 0; b.Loop(); round++ {
		for i := range worlds {
			turn := (i + round) % len(worlds)
			start := time.Now()
			work(worlds[turn])
			times[turn] = append(times[turn], float64(time.Since(start).Nanoseconds()))
		}
	}
	with, without := median(times[0]), median(times[1])
	b.ReportMetric(with, "ns/op")
	b.ReportMetric(without, "plain-ns/op")
	b.ReportMetric(with/without, "ratio")
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

func BenchmarkHostStartAndFirstTurn(b *testing.B) {
	withPlugins(b, Hosts, []int{1, 91}, func(b *testing.B, w *World) {
		besideNoPlugins(b, w, func(w *World) { w.Run([]string{"go"}).First() })
	})
}

func fortyCalls(b *testing.B, w *World) {
	steps := slices.Repeat([]Step{Read("a.txt"), Bash("true")}, 20)
	besideNoPlugins(b, w, func(w *World) { w.Session().Prompt("go", steps...).Result(39) })
	reportBridgeMemory(b, w)
}

func BenchmarkFortyUnhookedCalls(b *testing.B) { withPlugins(b, Hosts, []int{1, 91}, fortyCalls) }

// BenchmarkFortyCallsWithNativeFiles is the floor for 91 plugins: no c4o, and
// the same skills and agents as the host's own files.
func BenchmarkFortyCallsWithNativeFiles(b *testing.B) {
	withPlugins(b, Hosts, []int{91}, func(b *testing.B, w *World) {
		var generated struct {
			Plugins []struct {
				Skills, Agents []struct {
					Name, Description string
					ModelInvocable    bool
				}
			}
		}
		if err := json.Unmarshal([]byte(w.File(filepath.Join(w.Home, ".local/state/c4o/generated/user.json"))), &generated); err != nil {
			b.Fatal(err)
		}
		w.ForgetC4O()
		files, plain := Files{}, strings.NewReplacer(":", "-").Replace
		for _, plugin := range generated.Plugins {
			for _, skill := range plugin.Skills {
				if name := plain(skill.Name); skill.ModelInvocable && skill.Description != "" {
					files["skills/"+name+"/SKILL.md"] = markdown("Body.", "name: "+name, "description: "+JSON(skill.Description))
				}
			}
			for _, agent := range plugin.Agents {
				files["agents/"+plain(agent.Name)+".md"] = markdown("Body.", "mode: subagent", "description: "+JSON(agent.Description))
			}
		}
		files.Write(b, filepath.Join(w.Home, ".config/opencode"))
		fortyCalls(b, w)
	})
}

func BenchmarkFortyHookedCalls(b *testing.B) {
	withPlugins(b, Hosts, []int{1}, func(b *testing.B, w *World) {
		w.Install("watcher", hooks(on("PreToolUse", "", "true")))
		fortyCalls(b, w)
	})
}

// BenchmarkLiveReload times from saving a file to the running host listing the change.
func BenchmarkLiveReload(b *testing.B) {
	withPlugins(b, []*Host{V2}, allSizes, func(b *testing.B, w *World) {
		root := w.Install("edited", Files{"agents/a.md": agent()})
		lists(b, w, Agents, "edited:a")
		for i := 0; b.Loop(); i++ {
			edition := fmt.Sprintf("edition %d.", i)
			Files{"agents/a.md": markdown("Body.", "description: "+edition)}.Write(b, root)
			Eventually(b, edition, func() bool { return strings.Contains(JSON(w.Get("/api/agent/edited:a")), edition) })
			b.StopTimer()
			time.Sleep(200 * time.Millisecond) // so that the next save is not debounced with this one
			b.StartTimer()
		}
	})
}
