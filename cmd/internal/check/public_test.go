package check

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"c4o/spec"
)

func publicMarketplace(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("C4O_MARKETPLACES")
	if dir == "" {
		t.Skip("set C4O_MARKETPLACES to a folder with clones of the public marketplaces")
	}
	return filepath.Join(dir, name)
}

func TestDocsTableOfPublicMarketplaces(t *testing.T) {
	for _, name := range []string{"claude-plugins-official", "claude-code", "agents", "knowledge-work-plugins", "superpowers", "compound-engineering-plugin"} {
		report, err := Folder(t.Context(), publicMarketplace(t, name), Options{})
		if err != nil {
			t.Fatal(err)
		}
		plugins := map[Status]int{}
		for _, plugin := range report.Plugins {
			plugins[plugin.Status]++
		}
		_, row, _ := strings.Cut(docsPage(t), "/"+name+" |")
		row, _, _ = strings.Cut(row, "\n")
		if want := fmt.Sprintf("| %d | %d | %d | %d |", plugins[Works], plugins[Differs], plugins[Broken], plugins[Unchecked]); !strings.HasSuffix(row, want) {
			t.Errorf("the row of %s should end in %s", name, want)
		}
		if name == "claude-plugins-official" && report.Fails(false) {
			t.Errorf("%s has errors", name)
		}
	}
}

func benchmarkFolder(b *testing.B, dir string) {
	b.ReportAllocs()
	for b.Loop() {
		report, err := Folder(b.Context(), dir, Options{})
		if err != nil {
			b.Fatal(err)
		}
		if err := report.WriteText(io.Discard, View{Base: dir}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPublicMarketplace(b *testing.B) {
	for _, name := range []string{"claude-plugins-official", "agents"} {
		b.Run(name, func(b *testing.B) { benchmarkFolder(b, publicMarketplace(b, name)) })
	}
}

func BenchmarkGeneratedMarketplace(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			files, entries := tree{}, make([]string, size)
			for i := range entries {
				entries[i] = fmt.Sprintf(`{"name": "p%d", "source": "./p%d"}`, i, i)
				files[fmt.Sprintf("p%d/agents/a.md", i)] = "---\ndescription: d\ntools: Read, Grpe\n---\n" + strings.Repeat("Some text.\n", 500)
			}
			files[spec.MarketplaceFile] = `{"name": "m", "owner": {}, "plugins": [` + strings.Join(entries, ",\n") + "]}"
			benchmarkFolder(b, files.write(b, b.TempDir()))
		})
	}
}
