package generate

import (
	"fmt"
	"os"
	"runtime"
	"time"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/version"
)

// BinaryCurrent tells whether the private copy that the shim starts is this build.
func BinaryCurrent(p paths.Paths) bool {
	info, err := os.Stat(p.Binary())
	return err == nil && (runtime.GOOS == "windows" || info.Mode()&0o100 != 0) && version.BuildOf(p.Binary()) == version.Build()
}

// KeepBinary makes the private copy this build. The caller holds the state's lock.
// A hard link would be faster, but then damage to either file would reach the other.
func KeepBinary(p paths.Paths) error {
	if BinaryCurrent(p) {
		return nil
	}
	source, err := os.Open(version.Running())
	if err != nil {
		return fmt.Errorf("cannot read c4o's own program: %w", err)
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	staged, err := atomicfile.Stage(p.Binary(), source, 0o755, false)
	if err != nil {
		return err
	}
	defer staged.Discard()
	if err := os.Chtimes(staged.Name(), time.Time{}, info.ModTime()); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		// A running program can be moved aside there, but not replaced.
		_ = os.Rename(p.Binary(), p.Binary()+".old")
	}
	return staged.Commit()
}
