package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "c4o/e2e/harness"
)

// job is a command line to time. Before runs ahead of each timed run, off the clock.
type job struct {
	name   string
	line   []string
	before func()
	stdin  string
	// A marketplace's own faults make a checker exit 1, which is still the whole job.
	mayReportFaults bool
}

func (j job) run(b *testing.B, w *World, prefix ...string) time.Duration {
	if j.before != nil {
		b.StopTimer()
		j.before()
		b.StartTimer()
	}
	line := slices.Concat(prefix, j.line)
	cmd := w.Command(line[0], line[1:]...)
	cmd.Stdin = strings.NewReader(j.stdin)
	if out, err := cmd.CombinedOutput(); err != nil && (!j.mayReportFaults || cmd.ProcessState.ExitCode() != 1) {
		b.Fatalf("%s: %v\n%s", j.name, err, out)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func (j job) measure(b *testing.B, w *World) {
	b.Run(j.name, func(b *testing.B) {
		w := w.With(b)
		peak := j.warmUp(b, w)
		var cpu time.Duration
		for b.Loop() {
			cpu += j.run(b, w)
		}
		b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
		if peak > 0 {
			b.ReportMetric(peak, "peak-MiB")
		}
	})
}

// warmUp runs the job once and returns its peak memory, or 0 without GNU time.
// Go's own figure for a child starts from the size of the test process.
func (j job) warmUp(b *testing.B, w *World) float64 {
	report := filepath.Join(w.Dir, "peak")
	gnuTime := []string{"/usr/bin/time", "-q", "-f", "%M", "-o", report}
	if w.Command(gnuTime[0], append(gnuTime[1:], "true")...).Run() != nil {
		j.run(b, w)
		return 0
	}
	j.run(b, w, gnuTime...)
	kib, _ := strconv.ParseFloat(strings.TrimSpace(w.File(report)), 64)
	return kib / 1024
}

func forEachSize(b *testing.B, sizes []int, bench func(*testing.B, *World, market)) {
	for _, size := range sizes {
		b.Run(fmt.Sprintf("plugins=%d", size), func(b *testing.B) {
			w := Alone(b, V2)
			bench(b, w, marketOf(b, w, size))
		})
	}
}

var allSizes = []int{1, 91, 1000}

func c4o(b *testing.B, args ...string) []string { return append([]string{Binary(b)}, args...) }

// claude also switches off the peer's own use of the network.
func claude(b *testing.B, w *World, args ...string) []string {
	w.Setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
	return append([]string{Claude(b), "plugin"}, args...)
}

func BenchmarkInstallFromAFolder(b *testing.B) {
	forEachSize(b, allSizes, func(b *testing.B, w *World, m market) {
		copied := filepath.Join(w.Dir, "copy")
		job{name: "c4o", line: c4o(b, m.install()...), before: w.ForgetC4O}.measure(b, w)
		job{
			name: "cp", line: []string{"cp", "-r", filepath.Join(m.dir, "plugins"), copied},
			before: func() { w.Sh("chmod -Rf u+w ../copy || true; rm -rf ../copy") },
		}.measure(b, w)
	})
}

func BenchmarkInstallOneFromGit(b *testing.B) {
	forEachSize(b, []int{91}, func(b *testing.B, w *World, m market) {
		// Claude Code takes no file URL, so git maps an address onto the local repository for both.
		const address = "https://example.invalid/market.git"
		repository := filepath.Join(w.Dir, "repository")
		w.Exec("cp", "-R", m.dir, repository)
		w.In(repository).Sh("chmod -R u+w . && rm -rf .git && git init -q && git add -A && git commit -qm market && git gc -q")
		w.Exec("git", "config", "--global", "url.file://"+repository+".insteadOf", address)
		job{name: "c4o", line: c4o(b, "install", address, m.plugins[0], "--yes"), before: w.ForgetC4O}.measure(b, w)
		job{
			name:   "claude",
			line:   []string{"sh", "-ec", `"$0" plugin marketplace add "$1"; "$0" plugin install "$2"`, claude(b, w)[0], address, m.plugins[0]},
			before: func() { w.Sh("rm -rf ~/.claude") },
		}.measure(b, w)
	})
}

func BenchmarkCheck(b *testing.B) {
	compare := func(b *testing.B, w *World, m market) {
		job{name: "c4o", line: c4o(b, "check", m.dir), mayReportFaults: true}.measure(b, w)
		job{name: "claude", line: claude(b, w, "validate", m.dir), mayReportFaults: true}.measure(b, w)
	}
	forEachSize(b, allSizes, compare)
	b.Run("official", func(b *testing.B) { compare(b, Alone(b, V2), market{dir: checkout(b, official)}) })
}

func BenchmarkList(b *testing.B) {
	forEachSize(b, allSizes, func(b *testing.B, w *World, m market) {
		w.C4O(m.install()...)
		job{name: "c4o", line: c4o(b, "list")}.measure(b, w)
		if len(m.plugins) <= 91 { // the peer installs one plugin per run
			installInClaude(b, w, m)
			job{name: "claude", line: claude(b, w, "list")}.measure(b, w)
		}
	})
}

func installInClaude(b *testing.B, w *World, m market) {
	peer := claude(b, w)[0]
	w.Exec(peer, "plugin", "marketplace", "add", m.dir)
	for _, plugin := range m.plugins {
		_ = w.Command(peer, "plugin", "install", plugin).Run() // it refuses one public plugin
	}
}

func BenchmarkVerbs(b *testing.B) {
	forEachSize(b, allSizes, func(b *testing.B, w *World, m market) {
		w.C4O(m.install()...)
		probe := w.Install("probe", merged(Files{"commands/c.md": "Review $ARGUMENTS."}, hooks(on("Notification", "", "true"))))
		first := func(args ...string) func() { return func() { w.C4O(args...) } }
		for _, j := range []job{
			{name: "version", line: c4o(b, "--version")},
			{name: "info", line: c4o(b, "info", m.plugins[0])},
			{name: "search", line: c4o(b, "search", "review")},
			{name: "render", line: c4o(b, "render", "probe:c", "this")},
			{name: "hook-run", line: c4o(b, "hook", "run", "Notification"), stdin: `{"message": "hello"}`},
			{name: "hook-log", line: c4o(b, "hook", "log")},
			{name: "explain", line: c4o(b, "explain", "unknown-tool")},
			{name: "check-installation", line: c4o(b, "check"), mayReportFaults: true},
			{name: "doctor", line: c4o(b, "doctor"), mayReportFaults: true},
			{name: "marketplace-list", line: c4o(b, "marketplace", "list")},
			{name: "marketplace-update", line: c4o(b, "marketplace", "update")},
			{name: "update", line: c4o(b, "update", "--yes")},
			{name: "config-set", line: c4o(b, "config", "set", "models.haiku", "fake/a"), before: first("config", "set", "models.haiku", "fake/b")},
			{name: "disable", line: c4o(b, "disable", "probe"), before: first("enable", "probe")},
			{name: "enable", line: c4o(b, "enable", "probe"), before: first("disable", "probe")},
			{name: "uninstall", line: c4o(b, "uninstall", "probe", "--yes"), before: first("install", probe, "--yes")},
		} {
			j.measure(b, w)
		}
	})
}

func BenchmarkProjectInstall(b *testing.B) {
	forEachSize(b, allSizes, func(b *testing.B, w *World, m market) {
		if err := os.CopyFS(w.Path("market/plugins"), os.DirFS(filepath.Join(m.dir, "plugins"))); err != nil {
			b.Fatal(err)
		}
		w.Exec("cp", "-R", filepath.Join(m.dir, ".claude-plugin"), "market")
		w.C4O(append(market{"./market", m.plugins}.install(), "--scope", "project")...)
		job{name: "frozen", line: c4o(b, "install", "--frozen", "--yes"), before: w.ForgetC4O}.measure(b, w)
		job{name: "check", line: c4o(b, "check"), mayReportFaults: true}.measure(b, w)
	})
}

// BenchmarkWatch times "c4o watch" from the saving of a file to its report.
func BenchmarkWatch(b *testing.B) {
	forEachSize(b, allSizes, func(b *testing.B, w *World, m market) {
		w.C4O(m.install()...)
		probe := w.Install("probe", Files{"commands/c.md": "First."})
		watch := w.Command(Binary(b), "watch", "--json")
		output, err := watch.StdoutPipe()
		if err == nil {
			err = watch.Start()
		}
		if err != nil {
			b.Fatal(err)
		}
		defer func() { _, _ = watch.Process.Kill(), watch.Wait() }()
		reports, round := bufio.NewReader(output), 0
		edit := func() {
			round++
			unknown := fmt.Sprintf("Tool%dx", round)
			Files{"agents/a.md": markdown("Body.", "name: a", "description: d", "tools: "+unknown)}.Write(b, probe)
			for report := ""; !strings.Contains(report, unknown); {
				if report, err = reports.ReadString('\n'); err != nil {
					b.Fatal(err)
				}
			}
		}
		edit() // the first report comes before the watches are set
		edit()
		for b.Loop() {
			edit()
		}
	})
}

func BenchmarkImport(b *testing.B) {
	forEachSize(b, []int{1, 91}, func(b *testing.B, w *World, m market) {
		installInClaude(b, w, m)
		job{name: "c4o", line: c4o(b, "import", "--yes"), before: w.ForgetC4O}.measure(b, w)
	})
}
