package runs

import (
	"testing"
	"time"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
)

func TestAPermitHoldsOnlyWhileTheStateWouldAllow(t *testing.T) {
	run, start := Run{Dir: t.TempDir()}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	writer := run.Begin()
	started := &core.Started{Contract: &contract.Contract{Budgets: contract.DefaultBudgets}}
	if err := writer.Append(start, started, &core.Resumed{By: core.Model, Session: "owner"}); err != nil {
		t.Fatal(err)
	}
	for after, want := range map[time.Duration]bool{0: true, 23 * time.Hour: true, 24 * time.Hour: false, -time.Second: false} {
		if run.Permits("owner", start.Add(after)) != want {
			t.Errorf("after %v: want %t", after, want)
		}
	}
	if run.Permits("other", start) {
		t.Error("another session is permitted")
	}
	if err := writer.Append(start, &core.Pause{Cause: core.ByOperator}); err != nil || run.Permits("owner", start) {
		t.Errorf("the permit outlived a pause: %v", err)
	}
}
