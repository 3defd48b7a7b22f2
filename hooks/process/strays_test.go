package process

import "testing"

func TestS6_OnlyProcessesKnownToBeOlderArePassedOver(t *testing.T) {
	before := census{lastPID: 500, forks: 9000}
	for _, c := range []struct {
		pid  int
		now  census
		want bool
	}{
		{500, census{520, 9020}, false},
		{501, census{520, 9020}, true},
		{310, census{320, 9400}, true},   // the ids have wrapped
		{310, census{520, 42_000}, true}, // and have come round again
		{310, census{}, true},
	} {
		if got := before.mayHaveStarted(c.pid, c.now); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
