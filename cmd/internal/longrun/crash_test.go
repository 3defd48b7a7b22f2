//go:build unix

package longrun_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/executor"
	"c4o/cmd/internal/longrun/journal"
	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/refusal"
)

// awaitEnd takes a zombie for dead: in a container, nothing may be there to reap an orphan.
func (b *bed) awaitEnd(pid int) {
	b.Helper()
	b.eventually(fmt.Sprintf("process %d ends", pid), func() bool {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestTheWorkerOutlivesItsServer(t *testing.T) {
	b := newBed(t)
	s := b.started(unit(held))
	input, _ := s.vouched(plugin.VerifyTool, object{"checkId": "unit"})
	go s.client.CallTool(t.Context(), &mcp.CallToolParams{Name: plugin.VerifyTool, Arguments: input}) //nolint:errcheck // the server dies under it
	b.awaitPID("pid")
	b.must(s.server.Process.Kill())
	b.awaitEnd(s.server.Process.Pid)
	b.status().has("state", "VERIFYING")
	s.hook("PreCompact", nil)
	b.release()
	b.eventually("the result is recorded", func() bool { return b.status().get("checks.unit.status") == "PASS" })
	b.status().has("state", "COMPACTING", "usage.attempts", 1)
}

func TestAServerWhoseHostHangsUpEndsAndLeavesTheCheckRunning(t *testing.T) {
	b := newBed(t)
	s := &session{bed: b, id: "owner", server: b.verb("mcp")}
	toServer, _ := s.server.StdinPipe()
	fromServer, _ := s.server.StdoutPipe()
	b.must(s.server.Start())
	s.connect(&mcp.IOTransport{Reader: fromServer, Writer: toServer})
	s.act("start", sumContract(unit(held))).ok()
	input, _ := s.vouched(plugin.VerifyTool, object{"checkId": "unit"})
	go s.client.CallTool(t.Context(), &mcp.CallToolParams{Name: plugin.VerifyTool, Arguments: input}) //nolint:errcheck // it is never answered
	b.awaitPID("pid")
	toServer.Close()
	b.must(s.server.Wait())

	// Another server's call waits for the same attempt.
	next := b.session("owner")
	b.status().has("state", "VERIFYING")
	b.release()
	next.check("*").has("status", "PASS")
	b.status().has("usage.attempts", 1)
}

func TestAKilledWorkerIsInterruptedAndCharged(t *testing.T) {
	b := newBed(t)
	b.start(unit(held))
	wait := b.background("verify")
	check := b.awaitPID("pid")
	var heartbeat executor.Heartbeat
	b.eventually("a heartbeat", func() bool {
		heartbeat = executor.LastHeartbeat(b.controller(0).Run.Heartbeat(), 1)
		return heartbeat.ElapsedMs > 0
	})
	b.must(syscall.Kill(heartbeat.WorkerPID, syscall.SIGKILL))
	answer := wait().has("status", "INTERRUPTED", "receipts.0.reason", "WORKER_DIED", "usage.attempts", 1)
	if charged := answer.value("usage.checkTimeMs").(float64); charged < float64(heartbeat.ElapsedMs) {
		t.Errorf("charged %v ms of %d", charged, heartbeat.ElapsedMs)
	}
	b.awaitEnd(check)
	b.release()
	b.verify("unit").has("status", "PASS")
}

func TestAKilledCheckIsNoPass(t *testing.T) {
	b := newBed(t)
	b.start(unit(held))
	wait := b.background("verify")
	b.must(syscall.Kill(b.awaitPID("pid"), syscall.SIGKILL))
	wait().has("status", "FAIL", "receipts.0.termination", "signal")
}

func TestPauseAndCancelStopACheckThatIgnoresTerm(t *testing.T) {
	for verb, state := range map[string]string{"pause": "PAUSED", "cancel": "CANCELLED"} {
		t.Run(verb, func(t *testing.T) {
			b := newBed(t)
			b.start(object{"checkCatalogue": object{"other": script("exit 0"), "unit": script(`trap "" TERM; sleep 120 & echo $! > "$OUTSIDE/pid"; wait`)}})
			wait := b.background("verify", "--check", "unit")
			child := b.awaitPID("pid")
			b.try("verify", "--check", "other").refused("CHECK_RUNNING")
			b.do(verb).has("state", state)
			wait().has("status", "INTERRUPTED")
			b.awaitEnd(child)
		})
	}
}

func TestWhatACheckLeavesRunningDies(t *testing.T) {
	b := newBed(t)
	b.start(unit(script(`sleep 120 & echo $! > "$OUTSIDE/pid"; cat`)))
	b.verify("unit").has("status", "PASS")
	b.awaitEnd(b.awaitPID("pid"))
}

// The check fails, so any pass would be unearned. The delays only spread the kills over a worker's life.
func TestKillingTheWorkerAtAnyMoment(t *testing.T) {
	b := newBed(t)
	b.start(budgets(object{"sameFailureLimit": 1000}))
	job := encode(object{"home": b.home(), "root": b.root, "runId": b.controller(0).Run.ID, "orphaned": true,
		"request": longrun.Verification{Actor: longrun.Operator, CheckID: "unit"}})
	worker := func() *exec.Cmd {
		command := b.verb("worker")
		command.Stdin = strings.NewReader(job)
		return command
	}
	began := time.Now()
	b.run(worker()).has("receipts.0.status", "FAIL")
	life := time.Since(began)
	const kills = 12
	for i := range time.Duration(kills) {
		victim := worker()
		b.must(victim.Start())
		time.Sleep(life * i / kills)
		_ = victim.Process.Kill()
		_ = victim.Wait()
		b.eventually("the lock is free", func() bool { return !b.controller(0).Project.Checks().Held() })
		status := b.status().has("declaredChecksReady", false, "running", nil)
		status.has("receiptCount", status.get("usage.attempts"))
	}
	b.pass()
	b.do("audit")
}

// A crash at a write leaves the journal up to some entry or inside the next, and a snapshot that is no newer.
func TestACrashAtEachWriteOfAFailingCheck(t *testing.T) {
	b := newBed(t)
	b.start(unit(script(`test ! -e "$OUTSIDE/broken"`)))
	b.verify("unit").has("status", "PASS")
	controller := b.controller(0)
	snapshotFile := filepath.Join(controller.Run.Dir, "snapshot")
	before, snapshot := b.read(controller.Run.Journal()), b.read(snapshotFile)
	b.write("../broken", "")
	b.verify("unit").has("status", "FAIL")
	after := b.read(controller.Run.Journal())
	launched := len(before) + strings.Index(after[len(before):], "\n") + 1
	for length, want := range map[int]core.Status{
		launched - 1: core.Pass, // the second check never began
		launched:     core.Interrupted, len(after) - 1: core.Interrupted, len(after): core.Fail,
	} {
		for _, left := range []string{snapshot, snapshot[:len(snapshot)/2], ""} {
			b.must(os.WriteFile(controller.Run.Journal(), []byte(after[:length]), 0o600))
			b.must(os.WriteFile(snapshotFile, []byte(left), 0o600))
			b.status().has("checks.unit.status", want, "running", nil)
		}
	}
}

// The journal holds a pass, its acceptance, and a rejection that overrules it.
func TestCuttingTheJournalAtEachByte(t *testing.T) {
	b := newBed(t)
	b.start(nil)
	b.pass()
	b.review("accept", "Good.").ok()
	b.review("reject", "On second thought, no.").ok()
	controller := b.controller(0)
	snapshotFile := filepath.Join(controller.Run.Dir, "snapshot")
	whole, snapshot, source := b.read(controller.Run.Journal()), b.read(snapshotFile), b.status().get("fingerprint")
	passEnd := strings.Index(whole, `{"v":1,"seq":4,`)
	for cut := range len(whole) {
		var replayed core.State
		_, err := journal.Read(strings.NewReader(whole[:cut]), replayed.Apply)
		b.must(err)
		if ready := replayed.Contract != nil && replayed.Assess(source, nil).Ready; ready != (cut >= passEnd) {
			t.Fatalf("cut at %d, with the receipt ending at %d: ready is %t", cut, passEnd, ready)
		}
		// Every cut inside a line reads alike, so those at its ends stand for them on disk.
		if !strings.Contains(whole[max(0, cut-2):min(cut+1, len(whole))], "\n") {
			continue
		}
		b.must(os.WriteFile(controller.Run.Journal(), []byte(whole[:cut]), 0o600))
		b.must(os.WriteFile(snapshotFile, []byte(snapshot), 0o600))
		state, err := controller.State()
		b.must(err)
		if _, err := state.Complete(longrun.Operator, source); err == nil {
			t.Fatalf("cut at %d: the run can complete", cut)
		}
	}
}

func TestATornLineIsSetAside(t *testing.T) {
	b := newBed(t)
	b.start(nil)
	b.pass()
	run := b.controller(0).Run
	b.must(os.WriteFile(run.Journal(), []byte(b.read(run.Journal())+`{"v":1,"seq":4,"pr`), 0o600))
	b.do("pause").has("state", "PAUSED", "checks.unit.status", "PASS")
	if aside, _ := filepath.Glob(filepath.Join(run.Dir, "journal.torn-*")); len(aside) != 1 || len(b.events()) != 4 {
		t.Errorf("set aside: %v", aside)
	}
}

func TestDamageBlocksUntilAnOperatorRepairs(t *testing.T) {
	b := newBed(t)
	s := b.started(nil)
	b.verify("unit")
	file := b.controller(0).Run.Journal()
	b.must(os.WriteFile(file, []byte(strings.Replace(b.read(file), `"status":"FAIL"`, `"status":"PASS"`, 1)), 0o600))
	b.status().has("state", "BLOCKED", "declaredChecksReady", false)
	s.edit().refused("RUN_BLOCKED")
	s.act("cancel").refused("RUN_BLOCKED")
	b.try("start", "--contract", b.write("../contract.json", encode(sumContract(nil)))).refused("RUN_BLOCKED")
	b.do("repair").has("state", "PAUSED", "usage.attempts", 1, "checks.unit.status", "NOT_RUN")
	b.do("resume")
	b.pass()
	b.do("review").says(`"repaired"`)

	b.must(os.WriteFile(file, []byte(b.read(file)+`{"v":2}`+"\n"), 0o600))
	b.try("repair").refused("RUN_BLOCKED").says("Upgrade c4o")
}

func TestRacingVerifyPauseAndAmendLosesNoEvent(t *testing.T) {
	b := newBed(t)
	b.start(unit(script("exit 0")))
	controller := b.controller(0)
	var receipts, grants atomic.Int64
	var racers sync.WaitGroup
	race := func(step func(id string) error) {
		racers.Go(func() {
			for i := range 8 {
				if err := step(fmt.Sprintf("%p-%d", &step, i)); refusal.Is(err, "FAILED") {
					t.Error(err)
				}
			}
		})
	}
	race(func(string) error {
		_, _ = controller.Resume(t.Context(), longrun.Operator, "")
		done, err := controller.Verify(t.Context(), longrun.Verification{Actor: longrun.Operator, CheckID: "unit"})
		receipts.Add(int64(len(done)))
		return err
	})
	for range 2 {
		race(func(id string) error {
			_, _ = controller.Pause(t.Context(), longrun.Operator, "")
			status, err := controller.Status(t.Context())
			if err != nil {
				return err
			}
			applied, err := controller.Amend(t.Context(), core.Granted{ID: id, Basis: status.AmendmentBasis, Revision: status.ControlRevision, Candidates: 1, Authorization: "a", Reason: "r"})
			if applied {
				grants.Add(1)
			}
			return err
		})
	}
	racers.Wait()
	b.status().has("receiptCount", receipts.Load(), "usage.attempts", receipts.Load(), "candidates.effective", 40+grants.Load())
	cached, _ := json.Marshal(controller.Run.Cached())
	replayed, err := controller.Reconcile()
	if b.must(err); string(cached) != encode(replayed) {
		t.Errorf("snapshot: %s\njournal:  %s", cached, encode(replayed))
	}
}
