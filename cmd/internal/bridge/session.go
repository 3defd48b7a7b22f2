package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync"

	"c4o/cmd/internal/atomicfile"
	"c4o/hooks"
	"c4o/spec/match"
	"c4o/translate"
)

// session is one conversation. The fields from memory on are guarded by bridge.mu.
type session struct {
	id         string
	parent     *session
	root       *session // hooks know a subagent by its root's id
	origin     string
	resumed    bool
	internal   bool               // a prompt or agent handler's own; it fires no hooks
	forked     string             // the skill that a fork runs
	inherited  []*translate.Agent // a fork's callers
	dir        string
	transcript *hooks.Transcript
	starting   sync.Once

	memory
	agent, model string
	promptID     string
	busy         bool
	turn         context.Context
	interrupt    context.CancelFunc
	ending       bool // a hook said "continue: false"
	stops        hooks.StopCounter
	grants       []match.Rule      // allowed-tools, until the user's next message
	loaded       map[string]string // the text that each skill last gave
	calls        []*call           // under way
	batch        []object          // finished since the last request
	pending      []string          // context that waits for a way to the model
	notices      []string          // for the user, until the host can take them
	said         []said            // lately transcribed
	compaction   *compaction
	forks        []typedFork
	greeting     []string // SessionStart's context
	greetedIn    string   // on OpenCode 1, the message that holds it
}

// memory is what must outlast a dead bridge, lest a guard lapse or a session start twice.
type memory struct {
	Version  int          `json:"version"`
	Instance string       `json:"instance,omitempty"` // the host instance that ran SessionStart
	Denied   []match.Rule `json:"denied,omitempty"`   // disallowed-tools, until the user's next message
	Standing []string     `json:"standing,omitempty"` // context since the last compaction
	Owed     []string     `json:"owed,omitempty"`     // context that the host has not stored
	Loan     loan         `json:"loan,omitzero"`
}

// loan is a command's model, and the session's own.
type loan struct {
	Borrowed string `json:"borrowed"`
	Usual    string `json:"usual"`
}

const (
	memoryVersion = 1
	memoryFile    = "bridge.json"
)

// session returns the state of a session, asking the host about one not seen before.
func (b *bridge) session(ctx context.Context, id string) (*session, error) {
	if s := b.known(id); s != nil {
		return s, nil
	}
	facts, err := b.host.describe(ctx, id)
	if err != nil {
		return nil, err
	}
	s := &session{id: id, agent: facts.Agent, origin: facts.Origin, resumed: facts.Resumed, dir: b.engine.SessionDir(id), loaded: map[string]string{}}
	s.root = s
	if facts.Parent != "" {
		if s.parent, err = b.session(ctx, facts.Parent); err != nil {
			return nil, err
		}
		s.root, s.internal = s.parent.root, isHandlerAgent(facts.Agent)
		if err := b.inheritLimits(ctx, s, facts.Title); err != nil {
			return nil, err
		}
	}
	s.transcript = hooks.OpenTranscript(b.engine.TranscriptPath(id), s.root.id, b.Directory)
	s.recall()
	// OpenCode 1 gives the version that made the session.
	if !facts.Resumed {
		b.learnVersion(facts.Version)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sessions[id] == nil {
		b.sessions[id] = s
	}
	return b.sessions[id], nil
}

func (b *bridge) known(id string) *session {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sessions[id]
}

func (b *bridge) agentOf(s *session) (name string) {
	b.locked(func() { name = s.agent })
	return name
}

// lineage yields the session and those above it, whose grants and limits it shares.
func (s *session) lineage() iter.Seq[*session] {
	return func(yield func(*session) bool) {
		for ; s != nil && yield(s); s = s.parent {
		}
	}
}

// recall loads a session's memory. Most sessions have none.
func (s *session) recall() {
	data, err := os.ReadFile(filepath.Join(s.dir, memoryFile))
	var stored memory
	if err == nil && json.Unmarshal(data, &stored) == nil && stored.Version == memoryVersion {
		s.memory, s.pending, s.resumed = stored, stored.Owed, s.resumed || stored.Instance != ""
	}
}

// remember changes a session's memory and stores it.
func (b *bridge) remember(ctx context.Context, s *session, change func(*memory)) {
	var err error
	b.locked(func() {
		change(&s.memory)
		s.Version = memoryVersion
		data, _ := json.Marshal(s.memory) // strings always encode
		err = atomicfile.WriteDerived(filepath.Join(s.dir, memoryFile), bytes.NewReader(data), 0o600)
	})
	if err != nil {
		b.report(ctx, s, fmt.Sprintf("c4o cannot save this session's state: %v", err))
	}
}

// record writes to the transcript, which only hooks read.
func (b *bridge) record(s *session, write func(*hooks.Transcript) error) {
	if !b.plugins.Load().hasHooks || s.internal {
		return
	}
	if err := write(s.transcript); err != nil {
		b.announce(fmt.Sprintf("c4o cannot write the transcript that hooks read: %v", err))
	}
}
