package install

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"c4o/cmd/internal/generate"
)

func eachMarket(b *testing.B, bench func(b *testing.B, market string, names []string)) {
	markets := map[string]string{}
	for _, count := range []int{100, 1000} {
		markets[fmt.Sprint(count)] = newMarket(b, count)
	}
	if public := os.Getenv("C4O_MARKETPLACES"); public != "" {
		markets["public"] = filepath.Join(public, "agents")
	}
	time.Sleep(50 * time.Millisecond) // files this new would be read again at each load
	for name, market := range markets {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			bench(b, market, localEntries(b, market))
		})
	}
}

func BenchmarkInstallFolder(b *testing.B) {
	eachMarket(b, func(b *testing.B, market string, names []string) {
		for b.Loop() {
			in := newInstaller(b)
			in.mustInstall(b, market, names...)
			b.StopTimer()
			must(b, os.Remove(in.Paths.Binary()))
			b.StartTimer()
		}
	})
}

func BenchmarkLoadUnchanged(b *testing.B) {
	eachMarket(b, func(b *testing.B, market string, names []string) {
		in := newInstaller(b)
		in.mustInstall(b, market, names...)
		for b.Loop() {
			_, err := generate.Load(in.Paths, in.Directory)
			must(b, err)
		}
	})
}
