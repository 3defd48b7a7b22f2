package harness

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
)

// Options describe a new session. The zero value is the host's default, with a title.
type Options struct {
	Agent    string
	Model    string // such as PatchModel
	Untitled bool   // the host then asks the model for a title
}

func (o Options) body() Object {
	body := Object{}
	if !o.Untitled {
		body["title"] = "test"
	}
	if o.Agent != "" {
		body["agent"] = o.Agent
	}
	return body
}

// Decision is the user's answer to a permission prompt.
type Decision string

// What the user may answer. After Reject the turn goes on, and the model is told Rejection. Dismiss ends the turn.
const (
	Approve Decision = "once"
	Reject  Decision = "reject"
	Dismiss Decision = "dismiss"

	Rejection = "the user said no"
)

func (d Decision) body(key string) Object {
	switch d {
	case Approve:
		return Object{key: d}
	case Dismiss:
		return Object{key: Reject}
	}
	return Object{key: Reject, "message": Rejection}
}

// Session is a conversation under "opencode serve".
type Session struct {
	ID string

	world   *World
	client  client
	options Options
	turn    *Turn

	// Guarded by the server's lock.
	decision Decision
	asked    []string
}

// Session starts a session in the project, and the host if need be.
func (w *World) Session(options ...Options) *Session {
	w.t.Helper()
	s := &Session{world: w, client: client{w.server(), w.Project}}
	if len(options) > 0 {
		s.options = options[0]
	}
	var err error
	s.ID, err = w.Host.dialect.create(s.client, s.options)
	must(w.t, err)
	return s.adopted()
}

func (s *Session) adopted() *Session {
	s.client.server.mu.Lock()
	defer s.client.server.mu.Unlock()
	s.client.server.sessions[s.ID] = s
	return s
}

// Fork copies the session as the user's /fork does.
func (s *Session) Fork() *Session {
	s.world.t.Helper()
	var answer Object
	must(s.world.t, s.client.do("POST", s.world.Host.dialect.sessionPath(s.ID)+"/fork", Object{}, &answer))
	return (&Session{ID: cmp.Or(Text(answer, "id"), Text(answer, "data.id")), world: s.world, client: s.client, options: s.options}).adopted()
}

// Answering sets the answer to the permission prompts that the test expects.
func (s *Session) Answering(decision Decision) *Session {
	s.client.server.mu.Lock()
	defer s.client.server.mu.Unlock()
	s.decision = decision
	return s
}

// Asked lists the prompts that the user had to answer, subagents' included, as `shell ["ls"]`.
func (s *Session) Asked() []string {
	s.client.server.mu.Lock()
	defer s.client.server.mu.Unlock()
	return slices.Clone(s.asked)
}

// answer plays a user who is slower than a plugin: on OpenCode 1 a plugin skips
// a prompt by answering it first. A prompt that no one expected is rejected late.
func (s *Session) answer(asked event) {
	server := s.client.server
	server.mu.Lock()
	decision, delay := s.decision, 10*time.Second
	server.mu.Unlock()
	if decision != "" {
		delay = 500 * time.Millisecond
	}
	if within(delay, func() bool {
		server.mu.Lock()
		defer server.mu.Unlock()
		return server.answered[asked.asked]
	}) {
		return
	}
	server.mu.Lock()
	s.asked = append(s.asked, asked.question)
	server.mu.Unlock()
	_ = server.dialect.reply(s.client, asked, decision) // a lost reply shows as a turn that never ends
}

// Prompt sends plain text, lets the model follow the steps, and returns when the host is idle.
func (s *Session) Prompt(text string, steps ...Step) *Turn {
	s.world.t.Helper()
	return s.Start(text, steps...).Wait()
}

// Start is Prompt without the wait.
func (s *Session) Start(text string, steps ...Step) *Turn {
	return s.start(steps, func() error { return s.world.Host.dialect.prompt(s, text) })
}

// Type runs a slash command, such as "/p:name some arguments", as the TUI does.
func (s *Session) Type(line string, steps ...Step) *Turn {
	s.world.t.Helper()
	name, arguments, _ := strings.Cut(strings.TrimPrefix(line, "/"), " ")
	return s.start(steps, func() error { return s.world.Host.dialect.command(s, name, arguments) }).Wait()
}

// Summary is in the text of Summarize.
const Summary = "The story so far."

// Summarize is the model's answer to a request for compaction.
func Summarize() Step { return Say("## Objective\n" + Summary) }

// Compact compacts the session as the user's /compact does.
func (s *Session) Compact() *Turn {
	s.world.t.Helper()
	return s.start([]Step{Summarize()}, func() error { return s.world.Host.dialect.compact(s) }).Wait()
}

// Interrupt stops the running turn as the escape key does.
func (s *Session) Interrupt() {
	s.world.t.Helper()
	must(s.world.t, s.world.Host.dialect.interrupt(s))
}

// Undo takes back every message since the user's first, as /undo does.
func (s *Session) Undo() {
	s.world.t.Helper()
	must(s.world.t, s.world.Host.dialect.undo(s))
}

// Delete deletes the session.
func (s *Session) Delete() {
	s.world.t.Helper()
	must(s.world.t, s.client.do("DELETE", s.world.Host.dialect.sessionPath(s.ID), nil, nil))
}

// Stored returns the messages that the host keeps for the session, as JSON.
func (s *Session) Stored() string {
	s.world.t.Helper()
	return JSON(s.world.Get(s.world.Host.dialect.sessionPath(s.ID) + "/message"))
}

func (s *Session) post(path string, body Object) error {
	return s.client.do("POST", s.world.Host.dialect.sessionPath(s.ID)+path, body, nil)
}

func (s *Session) start(steps []Step, send func() error) *Turn {
	server := s.client.server
	turn := &Turn{SessionID: s.ID, world: s.world, session: s, sent: make(chan error, 1), shownFrom: len(server.shownSince(0))}
	turn.from = s.world.Model.script(s.ID, steps)
	if s.turn != nil {
		s.turn.next = turn
	}
	s.turn = turn
	go func() {
		err := send()
		if refused, ok := errors.AsType[refusal](err); ok {
			server.handle(event{shown: refused.text})
			err = nil
		}
		turn.sent <- err
	}()
	return turn
}
