package journal

import (
	"bytes"
	"os"
	"testing"

	"c4o/cmd/internal/longrun/core"
)

func FuzzAChangedJournalIsNeverIntact(f *testing.F) {
	stored, err := os.ReadFile("../testdata/v1/lr-c72b777f286b/journal.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(uint(5), []byte("2"))
	f.Add(uint(3000), []byte("\n"))
	f.Add(uint(len(stored)-1), []byte(" "))
	f.Fuzz(func(t *testing.T, offset uint, patch []byte) {
		changed := bytes.Clone(stored)
		copy(changed[offset%uint(len(changed)):], patch)
		var state core.State
		end, err := Read(bytes.NewReader(changed), state.Apply)
		if err != nil || !bytes.Equal(changed[:end.Intact], stored[:end.Intact]) || (end.Fault == nil && !end.Torn) != bytes.Equal(changed, stored) {
			t.Errorf("%+v, %v", end, err)
		}
	})
}
