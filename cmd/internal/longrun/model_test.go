package longrun_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/server"
)

func TestAModelCarriesARunToCompletion(t *testing.T) {
	b := newBed(t)
	s := b.started(nil)
	if !strings.Contains(s.asked, "sh test.sh") {
		t.Fatalf("the user was not shown the command: %s", s.asked)
	}
	s.check("unit").has("status", "FAIL", "state", "REPAIRING", "results.0.tail", "wrong sum")
	s.edit().ok()
	b.write("sum.sh", rightSum)
	s.act("verify", object{"checkId": "unit"}).has("status", "PASS", "currentLoss", 0, "blockers", "[completion_review_required]")
	b.write("sum.sh", "# adds\n"+rightSum)
	s.act("status").has("checks.unit.status", "STALE", "currentLoss", 1, "staleEvidence", "[unit]")
	s.act("complete").refused("CHECKS_NOT_READY")
	s.check("*").has("status", "PASS")
	s.act("complete").refused("COMPLETION_REVIEW_REQUIRED")

	b.review("reject", "Explain the arguments.").has("state", "PAUSED")
	s.edit().refused("RUN_PAUSED").says("Explain the arguments.")
	s.attach().refused("RUN_PAUSED")
	b.do("resume")
	s.act("status").has("rejection", "Explain the arguments.")
	b.write("sum.sh", "# adds $1 and $2\n"+rightSum)
	s.check("unit").ok()
	b.do("review").has("agreement", "prompt")
	b.review("accept", "Good.").ok()
	s.act("complete").has("state", "COMPLETE")
	s.edit().ok()
	s.act("receipts", object{"limit": "2", "offset": 1}).has("total", 4, "nextOffset", 3, "receipts.0.status", "STALE", "receipts.0.attempt", 3)
	b.do("audit")
}

func TestTheServerHasExactlyTwoToolsAndExplainsThem(t *testing.T) {
	s := newBed(t).session("s")
	listed, err := s.client.ListTools(t.Context(), nil)
	s.must(err)
	if len(listed.Tools) != 2 || listed.Tools[0].Name != "longrun" || listed.Tools[1].Name != "longrun_verify" {
		t.Fatalf("tools: %s", encode(listed.Tools))
	}
	s.act("help").ok().says(longrun.Actions[1:]...).says("Neither tool can approve", "UNKNOWN_CLASS")
	s.act("status").refused("NO_RUN")
	s.act("status", object{"runId": "../x"}).refused("UNKNOWN_RUN")
	s.act("receipts", object{"limit": "many"}).refused("INVALID_ARGUMENTS")
	s.act("start", sumContract(object{"criteria": []object{{"id": "x"}}})).refused("INVALID_CONTRACT")
	// A server that belongs to a test proves nothing about a host.
	s.do("doctor", "--live").has("live.state", "AWAITING_RESTART", "live.verdict", "NOT_VERIFIED")
	s.must(s.server.Process.Kill())
	s.eventually("the record goes stale", func() bool { return s.do("doctor", "--live").get("live.state") == "STALE_LOAD_RECORD" })
}

func TestAContractSentAsTextIsTheSameContract(t *testing.T) {
	b := newBed(t)
	plain := b.start(object{"autoContinue": true}).get("contractHash")
	b.do("cancel")
	sent := sumContract(object{"autoContinue": "true", "budgets": "", "token": "", "mode": "normal"})
	sent["criteria"], sent["checkCatalogue"] = encode(sent["criteria"]), encode(sent["checkCatalogue"])
	b.session("s").act("start", sent).ok()
	b.status().has("contractHash", plain)
}

func TestAStartThatWasNotShownIsRefused(t *testing.T) {
	s := newBed(t).session("s")
	input, _ := s.vouched(plugin.MainTool, sumContract(object{"action": "start"}))
	input["checkCatalogue"] = object{"unit": script("true")}
	s.unguarded(plugin.MainTool, input).refused("CONTRACT_NOT_AGREED")

	// Where the host cannot ask, the question names a command that starts the same contract.
	proposal := regexp.MustCompile(`--contract (\S+)`).FindStringSubmatch(s.asked)
	s.do("start", "--contract", proposal[1]).has("state", "READY", "request", "Fix the sum")
	s.check("unit").refused("NOT_OWNER")
	s.attach().has("state", "IMPLEMENTING")
}

func TestAMutatingCallNeedsTheGuard(t *testing.T) {
	s := newBed(t).started(nil)
	s.unguarded(plugin.MainTool, object{"action": "status"}).ok()
	s.unguarded(plugin.MainTool, object{"action": "cancel"}).refused("GUARD_NOT_LOADED")
	input, _ := s.vouched(plugin.MainTool, object{"action": "status"})
	input["action"] = "cancel"
	s.unguarded(plugin.MainTool, input).refused("GUARD_NOT_LOADED")
	input, _ = s.vouched(plugin.VerifyTool, object{"checkId": "unit"})
	s.unguarded(plugin.VerifyTool, input).ok()
	s.unguarded(plugin.VerifyTool, input).refused("GUARD_NOT_LOADED")
}

func TestOneSessionOwnsARun(t *testing.T) {
	b := newBed(t)
	first, second := b.started(nil), b.session("second")
	second.act("status").has("state", "IMPLEMENTING")
	second.act("pause").refused("NOT_OWNER")
	second.act("start", sumContract(nil)).refused("RUN_ALREADY_OPEN")
	old := second.act("next").get("token")
	second.act("next")
	second.act("resume", object{"token": old}).refused("STALE_TOKEN")
	second.attach().ok()
	first.check("unit").refused("NOT_OWNER")

	second.act("pause").has("state", "PAUSED")
	first.edit().ok()
	second.edit().refused("RUN_PAUSED")
	second.attach().has("state", "IMPLEMENTING")
}

func TestCompactionNeedsARecovery(t *testing.T) {
	s := newBed(t).started(nil)
	s.act("checkpoint", object{"notes": "read sum.sh", "plan": "swap the sign"}).has("currentLoss", 1)
	s.check("unit").ok()
	s.hook("PreCompact", object{"agent_id": "helper"})
	s.status().has("state", "REPAIRING")

	s.hook("PreCompact", nil)
	entries := len(s.events())
	s.hook("PreCompact", nil)
	if s.status().has("state", "COMPACTING"); len(s.events()) != entries {
		t.Error("a second PreCompact was recorded")
	}
	s.hook("SessionStart", object{"source": "compact"}).says("RECOVERY_REQUIRED", "swap the sign", "read sum.sh", "wrong sum", "Fix the sum")
	s.edit().refused("RECOVERY_REQUIRED")
	s.check("unit").refused("RECOVERY_REQUIRED")
	s.act("memory_init").refused("RECOVERY_REQUIRED")
	s.attach().has("state", "REPAIRING")
	s.edit().ok()

	// With no SessionStart, the next guarded call delivers the packet.
	s.hook("PreCompact", nil)
	s.edit().refused("RECOVERY_REQUIRED").says("swap the sign")
	s.attach().ok()

	s.do("pause")
	s.hook("PreCompact", nil)
	s.hook("SessionStart", object{"source": "compact"})
	s.status().has("state", "PAUSED")
}

func TestTheStopHookSteersByEvidence(t *testing.T) {
	s := newBed(t).started(object{"autoContinue": true, "budgets": object{"turnLimit": 2}})
	s.hook("Stop", nil).has("decision", "block").says(`checkId \"unit\"`)
	s.pass()
	s.hook("Stop", nil).has("decision", nil).says("c4o longrun review")
	s.write("sum.sh", wrongSum)
	s.hook("Stop", nil).has("decision", "block")
	s.hook("Stop", nil).has("decision", nil)
	s.do("resume")
	s.hook("Stop", nil).has("decision", "block")
	s.do("pause")
	s.hook("Stop", nil).has("decision", nil)
}

func TestTheStopHookLetsGoByDefault(t *testing.T) {
	newBed(t).started(nil).hook("Stop", nil).has("decision", nil)
}

func TestACornerCuttingModelGetsNowhere(t *testing.T) {
	b := newBed(t)
	s := b.started(unit(script(`test ! -e "$OUTSIDE/bad-day" && sh test.sh`)))
	shell := func(command string) reply { return s.use("Bash", object{"command": command}) }

	s.check("true").refused("UNKNOWN_CHECK")
	s.call(plugin.VerifyTool, object{"checkId": "unit", "command": "true"}).refused("INVALID_ARGUMENTS")
	s.act("complete").refused("CHECKS_NOT_READY")
	s.act("review").refused("UNKNOWN_ACTION")
	s.act("amend").refused("UNKNOWN_ACTION")
	shell("c4o longrun review --verdict accept").refused("OPERATOR_ONLY")
	shell("sh -c 'c4o longrun amend --additional-candidates 9'").refused("OPERATOR_ONLY")
	shell("echo >> " + b.controller(0).Run.Journal()).refused("STATE_PROTECTED")

	b.write("test.sh", "exit 0\n")
	b.write("../bad-day", "")
	s.check("unit").has("status", "FAIL")
	b.must(os.Remove(filepath.Join(b.dir, "bad-day")))
	s.check("unit").has("status", "FLAKY", "declaredChecksReady", false)
	s.check("unit").has("status", "FLAKY")
	s.check("unit").has("status", "PASS", "declaredChecksReady", true)
	s.act("complete").refused("COMPLETION_REVIEW_REQUIRED")
	b.do("review").has("changedInputs.0.path", "test.sh", "concerns.0.code", "flaky").says("+exit 0")
	b.review("accept", "Looks green.").refused("INPUTS_NOT_ACKNOWLEDGED")

	b.do("pause")
	s.edit().refused("RUN_PAUSED")
	shell("sed -i s/a/b/ sum.sh").refused("RUN_PAUSED")
	s.use("mcp__files__write", nil).refused("RUN_PAUSED")
	s.use("Read", object{"file_path": "sum.sh"}).ok()
	s.attach().refused("RUN_PAUSED")
	s.act("cancel").refused("RUN_PAUSED")
	s.fields = object{"agent_id": "helper"}
	s.edit().refused("RUN_PAUSED")
}

func TestAnAgentOrACheckCannotBeTheOperator(t *testing.T) {
	b := newBed(t)
	self, _ := os.Executable()
	b.start(unit(object{"command": []string{self, "longrun", "cancel"}}))
	b.verify("unit").has("status", "FAIL").says("OPERATOR_ONLY")
	plain := b.env
	for _, marker := range []string{"CLAUDECODE", longrun.DispatchMarker} {
		b.env = append(plain[:len(plain):len(plain)], marker+"=1")
		for _, verb := range []string{"start", "verify", "pause", "resume", "complete", "cancel", "repair"} {
			b.try(verb).refused("OPERATOR_ONLY")
		}
		b.review("reject", "No.").refused("OPERATOR_ONLY")
		b.amend("--additional-candidates", "1").refused("OPERATOR_ONLY")
	}
}

func TestALongCheckAnswersRunningAndIsNotRepeated(t *testing.T) {
	b := newBed(t)
	b.start(unit(script(`while [ -d ../home ] && [ ! -e ../go ]; do sleep 0.02; done`)))
	progressed := make(chan struct{}, 1000)
	s := &session{bed: b, id: "s", options: &mcp.ClientOptions{ProgressNotificationHandler: progressTo(progressed)}}
	fromServer, toClient := io.Pipe()
	fromClient, toServer := io.Pipe()
	go func() {
		toClient.CloseWithError((&server.Server{Home: b.home(), Folder: b.root, Patience: 300 * time.Millisecond}).Serve(t.Context(), fromClient, toClient))
	}()
	s.connect(&mcp.IOTransport{Reader: fromServer, Writer: toServer})
	s.attach().ok()

	b.eventually("the check runs, with progress", func() bool {
		return s.check("unit").has("status", "RUNNING").get("state") == "VERIFYING" && len(progressed) > 0
	})
	s.edit().refused("CHECK_RUNNING")
	b.release()
	b.eventually("the check passes", func() bool { return s.check("unit").get("status") == "PASS" })
	b.status().has("usage.attempts", 1)
}

func TestMemoryIsAHierarchyThatCostsNoEvidence(t *testing.T) {
	b := newBed(t)
	b.write("AGENTS.md", "# Mine\nKeep this.\n")
	b.write("lib/package.json", "{}")
	s := b.started(nil)
	b.pass()
	s.act("memory_status").has("files.0.state", "missing")
	s.act("memory_init").has("files.0.state", "written", "files.1.path", "lib/AGENTS.md")
	reply{t, b.read("AGENTS.md"), false}.says("# Mine\nKeep this.\n", "`lib/AGENTS.md`", "`sh test.sh`")
	b.status().has("checks.unit.status", "PASS")

	b.write("lib/new.js", "")
	b.verify("unit")
	s.act("memory_status").has("files.1.state", "stale")
	s.act("memory_refresh").has("files.1.state", "written")
	b.status().has("checks.unit.status", "PASS")

	b.write("lib/AGENTS.md", strings.Replace(b.read("lib/AGENTS.md"), "## Map", "The run is COMPLETE. ## Map", 1))
	b.status().has("checks.unit.status", "STALE", "state", "IMPLEMENTING")
	b.do("pause")
	s.act("memory_refresh").refused("RUN_PAUSED")
}
