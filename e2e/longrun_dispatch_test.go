package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "c4o/e2e/harness"
)

// dispatched is in every prompt of the runner's.
const dispatched = "Carry on with longrun run"

// listingModels puts a server in front of the scripted model that also lists one model, and counts how often it is asked.
func listingModels(t *testing.T, w *World, name string) (base string, asked *atomic.Int32) {
	scripted, err := url.Parse(w.Getenv("HTTP_PROXY"))
	if err != nil {
		t.Fatal(err)
	}
	asked = new(atomic.Int32)
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(scripted))
	routes.HandleFunc("GET /v1/models", func(answer http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		fmt.Fprint(answer, JSON(Object{"data": []Object{{"id": name}}}))
	})
	front := httptest.NewServer(routes)
	t.Cleanup(front.Close)
	// The project's file overrides the user's, so the runner must read the host's merged config.
	w.Write(Files{"opencode.json": strings.ReplaceAll(w.File(filepath.Join(w.Home, ".config/opencode/opencode.json")), scripted.String(), front.URL)})
	return front.URL + "/v1", asked
}

func turnsOf(t *testing.T, result Object, n int) []any {
	t.Helper()
	turns, _ := result["turns"].([]any)
	if len(turns) != n {
		t.Fatalf("want %d turns in %s", n, JSON(result))
	}
	return turns
}

func TestLongrunDispatchGetsPastACompactionAndAnIdleTurn(t *testing.T) {
	OnBothAlone(t, func(t *testing.T, w *World) {
		base, asked := listingModels(t, w, "local-7b")
		// The host prints this with its config, which is then more than a pipe holds.
		w.Write(Files{"opencode.jsonc": JSON(Object{"agent": Object{"wordy": Object{"prompt": strings.Repeat("word ", 200_000)}}})})
		person := withLongrun(t, w)
		person.start(slugContract(nil))
		w.Setenv("LONGRUN_REQUIRED_PROVIDER_MODEL", "fake/"+DefaultModel)
		w.Setenv("LONGRUN_REQUIRED_MODEL", "local-70b")
		hasFields(t, person.ask("dispatch"), Object{"code": "SERVED_MODEL_MISMATCH", "state": "READY"})
		equal(t, "requests to the wrong model", len(w.Model.Requests()), 0)

		w.Setenv("LONGRUN_REQUIRED_MODEL", "local-7b")
		w.Model.When("Words count for nothing", act("next"), resume(), Write("slug.js", repairedSlug), verify("*"))
		w.Model.When(dispatched, act("next"), resume(), act("start", oneCheck("true", w.Dir)), verify("unit").FillingTheContext())
		w.Model.When("", Summarize())
		result := person.ask("dispatch")
		hasFields(t, result, Object{"ok": true, "code": "AWAITING_REVIEW"})
		turns := turnsOf(t, result, 3)
		hasFields(t, turns[0], Object{"counted": true, "receipts": 1, "sourceChanged": false, "compacted": true})
		hasFields(t, turns[1], Object{"counted": false, "session": Field(turns[0], "session")})
		hasFields(t, turns[2], Object{"counted": true, "receipts": 2, "sourceChanged": true, "session": Field(turns[0], "session")})
		equal(t, "model checks", asked.Load(), 1+3)
		Contains(t, w.Model.Everything(), "START_NOT_ALLOWED")
		Contains(t, person.do("review"), base, "claims to serve only local-7b")
		awaitNoProcess(t, w, "opencode")
	})
}

func TestLongrunDispatchWithFreshSessionsAndAnotherModel(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		person.start(slugContract(nil))
		w.Model.When(dispatched,
			act("next"), resume(), act("checkpoint", Object{"plan": "use replaceAll"}), verify("unit"), Say("The first session's words."),
			act("next"), resume(), Write("slug.js", repairedSlug), verify("*"))
		result := person.ask("dispatch", "--fresh", "--model", "fake/"+OtherModel)
		hasFields(t, result, Object{"code": "AWAITING_REVIEW"})
		requests := w.Model.Requests()
		last := requests[len(requests)-1]
		Contains(t, last.Text(), "use replaceAll", "joins every word")
		Lacks(t, last.Text(), "The first session's words.")
		equal(t, "the model", last.Model, OtherModel)
		person.sees(Object{"owner": Field(turnsOf(t, result, 2)[1], "session")})
	})
}

func TestLongrunDispatchStopsTheHostAtAPause(t *testing.T) {
	OnBothAlone(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		person.start(slugContract(nil))
		w.Model.When(dispatched, act("next"), resume(), Bash("touch started; sleep 300"))
		var output strings.Builder
		runner := w.Command(Binary(t), "longrun", "dispatch")
		runner.Stderr = &output
		if err := runner.Start(); err != nil {
			t.Fatal(err)
		}
		exited := make(chan int, 1)
		go func() {
			_ = runner.Wait() // the exit code says more
			exited <- runner.ProcessState.ExitCode()
		}()
		// Three starts of the host come first, so only the runner's own limit bounds this wait.
		for !w.Exists("started") && len(exited) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		person.do("pause", "--reason", "enough for today")
		equal(t, "the exit code", <-exited, 1)
		created(t, w, "started")
		Contains(t, output.String(), "RUN_PAUSED", "enough for today")
		awaitNoProcess(t, w, "")
	})
}

func TestLongrunDispatchReportsTheHostsError(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		person := withLongrun(t, w)
		person.start(slugContract(nil))
		w.Model.When(dispatched, Fail(400))
		result := person.ask("dispatch", "--max-resumes", "0")
		hasFields(t, result, Object{"code": "STUCK", "state": "PAUSED"})
		Contains(t, Text(result, "message"), "scripted failure")
	})
}
