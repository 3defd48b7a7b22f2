package longrun_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/executor"
	"c4o/cmd/internal/longrun/runs"
	"c4o/cmd/internal/longrun/ticket"
)

// storedRun was written in format 1, and has every event but a cancellation. Never write it again: it must keep opening.
const storedRun = "lr-c72b777f286b"

func (b *bed) restore() runs.Run {
	project := runs.At(b.home(), b.root)
	b.must(os.CopyFS(project.Dir, os.DirFS(filepath.Join("testdata", "v1"))))
	b.write("sum.sh", rightSum)
	run, err := project.Run("")
	b.must(err)
	return run
}

func TestARunInFormatOneOpens(t *testing.T) {
	b := newBed(t)
	run := b.restore()
	b.status().has("runId", storedRun, "state", "COMPLETE", "sourceChangedSinceCompletion", nil, "declaredChecksReady", true, "review.state", "ACCEPTED",
		"checks.unit.controlOk", true, "usage.attempts", 4, "usage.checkTimeMs", 62, "candidates.used", 1, "candidates.effective", 42,
		"reviewBasis", "c69a1b7fb4c5fb88f563c5b3f54d31abe5303fb760baf5dd20850786a266bed1")
	b.do("receipts").has("total", 4, "receipts.0.control.ok", true, "receipts.3.tail", "wrong sum")
	b.do("review").says("-echo $(($1 - $2))", "more time")
	if heartbeat := executor.LastHeartbeat(run.Heartbeat(), 4); heartbeat.Check.Started != "285610" {
		t.Errorf("the heartbeat reads %+v", heartbeat)
	}
}

func TestASnapshotInFormatOneShowsThatEntriesAreGone(t *testing.T) {
	b := newBed(t)
	run := b.restore()
	first, _, _ := strings.Cut(b.read(run.Journal()), "\n")
	b.must(os.WriteFile(run.Journal(), []byte(first+"\n"), 0o600))
	b.status().has("state", "BLOCKED", "usage.attempts", 4)
}

func TestABindingAndATicketInFormatOneOpen(t *testing.T) {
	b := newBed(t)
	b.restore()
	id := strings.Repeat("a", 32)
	inHome, _ := filepath.Rel(b.root, b.home())
	b.write(inHome+"/sessions/"+digest.Bytes([]byte("s"))[:32], `{"v":1,"root":`+encode(b.root)+`,"runId":"`+storedRun+`"}`)
	b.write(inHome+"/tickets/"+id, `{"v":1,"session":"s","action":"pause"}`)
	if controller, err := longrun.ForSession(b.home(), "s"); controller == nil || controller.Run.ID != storedRun {
		t.Errorf("the binding: %v", err)
	}
	if redeemed, ok := ticket.Redeem(b.home(), id, "pause"); !ok || redeemed.Session != "s" {
		t.Errorf("the ticket: %+v", redeemed)
	}
}
