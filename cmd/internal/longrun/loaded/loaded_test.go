package loaded

import (
	"testing"
	"time"
)

func TestLiveNeedsARecordAProcessAndAHook(t *testing.T) {
	home := t.TempDir()
	expect := func(state, verdict string) {
		t.Helper()
		if proof := Prove(home); proof.State != state || proof.Verdict != verdict || proof.Reason == "" {
			t.Fatalf("want %s, got %+v", state, proof)
		}
	}
	expect(AwaitingRestart, "NOT_VERIFIED")
	withdraw, err := Announce(home, Record{Tools: []string{"a", "b"}, Started: time.Now().Add(-time.Minute)})
	if err != nil {
		t.Fatal(err)
	}
	expect(NoHookActivity, "NOT_VERIFIED")
	NoteHook(home)
	expect(Live, "VERIFIED")

	older := *Prove(home).Record
	older.C4OVersion = "0.0.1"
	if state, _ := judge(older, time.Now()); state != AwaitingRestart {
		t.Errorf("another build is %s", state)
	}
	withdraw()
	expect(AwaitingRestart, "NOT_VERIFIED")
}
