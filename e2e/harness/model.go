package harness

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// The model ids that both hosts are configured with, under the provider "fake".
const (
	DefaultModel = "m"
	OtherModel   = "other"
	PatchModel   = "gpt-5" // the hosts give it the patch tool instead of edit and write
)

const contextLimit = 1_000_000

// anySession keys the script of a session whose id is not known yet.
const anySession = "*"

// Model is a scripted OpenAI-compatible server that records what it is sent.
// It is also the hosts' proxy and npm registry, and refuses all such traffic.
type Model struct {
	host   *Host
	server *httptest.Server

	mu       sync.Mutex
	requests []Request
	refused  []string
	scripts  map[string][]Step
	triggers []*trigger
	calls    int
}

type trigger struct {
	marker string
	steps  []Step
}

func newModel(host *Host) *Model {
	m := &Model{host: host, scripts: map[string][]Step{}}
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	return m
}

// When scripts sessions that the test does not start, such as a fork's or a
// prompt hook's. The steps answer requests that have the marker in a user message.
func (m *Model) When(marker string, steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.triggers = append(m.triggers, &trigger{marker, steps})
}

// Requests returns everything that the model has received in this test.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Everything joins the raw bodies of all requests, to show that a text reached no model.
func (m *Model) Everything() string {
	var all strings.Builder
	for _, request := range m.Requests() {
		all.WriteString(request.Body)
	}
	return all.String()
}

// Refused lists the attempts to reach the network or an npm registry.
func (m *Model) Refused() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.refused)
}

func (m *Model) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests, m.refused, m.triggers, m.scripts = nil, nil, nil, map[string][]Step{}
}

// script replaces a session's steps and returns the number of requests so far.
func (m *Model) script(session string, steps []Step) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[session] = steps
	return len(m.requests)
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/v1/chat/completions" {
		m.mu.Lock()
		m.refused = append(m.refused, r.Method+" "+r.RequestURI)
		m.mu.Unlock()
		http.Error(w, "the tests run offline", http.StatusForbidden)
		return
	}
	body, _ := io.ReadAll(r.Body)
	request, err := parseRequest(m.host, r.Header.Get("x-opencode-session-id"), body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	step, callIDs := m.record(request)
	if step.before != nil {
		step.before(request)
	}
	m.answer(w, step, callIDs)
}

func (m *Model) record(request Request) (Step, []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	step := m.nextStep(request)
	for _, call := range step.calls {
		m.calls++
		request.callIDs = append(request.callIDs, fmt.Sprintf("call_%d", m.calls))
		if len(call.child) > 0 {
			m.triggers = append(m.triggers, &trigger{Text(call.input, "prompt"), call.child})
		}
	}
	m.requests = append(m.requests, request)
	return step, request.callIDs
}

func (m *Model) nextStep(request Request) (step Step) {
	if request.asksForTitle() {
		return Say("A title")
	}
	for _, t := range m.triggers {
		if len(t.steps) > 0 && strings.Contains(request.Text("user"), t.marker) {
			step, t.steps = t.steps[0], t.steps[1:]
			return step
		}
	}
	if steps, waiting := m.scripts[anySession]; waiting {
		delete(m.scripts, anySession)
		m.scripts[request.Session] = steps
	}
	if steps := m.scripts[request.Session]; len(steps) > 0 {
		m.scripts[request.Session] = steps[1:]
		return steps[0]
	}
	return Say("done")
}

func (m *Model) answer(w http.ResponseWriter, step Step, callIDs []string) {
	if step.status != 0 {
		http.Error(w, JSON(Object{"error": Object{"message": "scripted failure"}}), step.status)
		return
	}
	delta, finish := Object{"role": "assistant", "content": step.text}, "stop"
	var calls []Object
	for i, call := range step.calls {
		spelt := m.host.spelling(call.tool)
		function := Object{"name": spelt.name, "arguments": JSON(spelt.input(call.input))}
		calls = append(calls, Object{"index": i, "id": callIDs[i], "type": "function", "function": function})
	}
	if len(calls) > 0 {
		delta, finish = Object{"role": "assistant", "tool_calls": calls}, "tool_calls"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: %s\n\ndata: [DONE]\n\n",
		JSON(Object{"id": "answer", "choices": []Object{{"index": 0, "delta": delta}}}),
		JSON(Object{
			"id":      "answer",
			"choices": []Object{{"index": 0, "delta": Object{}, "finish_reason": finish}},
			"usage":   Object{"prompt_tokens": step.tokens + 10, "completion_tokens": 2, "total_tokens": step.tokens + 12},
		}))
}
