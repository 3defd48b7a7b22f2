package lsp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"c4o/hooks/process"
)

const (
	// An edit waits this long for diagnostics. Later ones come with the next edit.
	usualWait = 3 * time.Second
	firstWait = 10 * time.Second // the server has yet to start and read the project
	maxStarts = 3
)

// Pool holds one project's language servers. Each starts when a file of its is first edited.
type Pool struct {
	project              string
	usualWait, firstWait time.Duration
	family               *process.Family
	stopping             sync.WaitGroup

	mutex  sync.Mutex
	slots  []*slot
	closed bool
}

type slot struct {
	server Server
	client *client // nil until started, and after a crash
	starts int
	told   []string // each notice is given once
}

// New returns a pool without servers.
func New(project string) *Pool {
	return &Pool{project: project, usualWait: usualWait, firstWait: firstWait, family: process.NewFamily()}
}

// SetServers replaces the servers. One that is unchanged keeps running, and the
// first to claim an extension keeps it.
func (p *Pool) SetServers(servers []Server) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.closed {
		p.replace(servers)
	}
}

func (p *Pool) replace(servers []Server) {
	old := p.slots
	p.slots = nil
	for _, server := range servers {
		next := &slot{server: server}
		if i := slices.IndexFunc(old, func(s *slot) bool { return reflect.DeepEqual(s.server, server) }); i >= 0 {
			next = old[i]
			old = slices.Delete(old, i, i+1)
		}
		p.slots = append(p.slots, next)
	}
	for _, removed := range old {
		if removed.client != nil {
			p.stopping.Go(removed.client.stop)
			removed.client = nil
		}
	}
}

// Close stops every server and whatever it started (S-6).
func (p *Pool) Close() {
	p.mutex.Lock()
	p.closed = true
	p.replace(nil)
	p.mutex.Unlock()
	p.stopping.Wait()
	p.family.Close()
}

// Check tells the file's server of an edit. It returns, for the model, the
// diagnostics that it has not returned before, and a notice for the user if the
// server cannot run. Either may be empty.
func (p *Pool) Check(ctx context.Context, absPath string) (diagnostics, notice string) {
	s, c, fresh, notice := p.clientFor(absPath)
	if c == nil {
		return "", notice
	}
	wait := p.usualWait
	if fresh {
		wait = p.firstWait
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	c.check(ctx, absPath)
	if c.hasEnded() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		return "", strings.TrimSpace(notice + "\n" + s.bury(c))
	}
	return c.board.report(absPath, p.project), notice
}

func (p *Pool) clientFor(path string) (s *slot, c *client, fresh bool, notice string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.server.language(path) != "" })
	if i < 0 {
		return nil, nil, false, ""
	}
	s = p.slots[i]
	if s.client != nil && s.client.hasEnded() {
		notice = s.bury(s.client)
	}
	if s.client != nil || s.starts >= maxStarts {
		return s, s.client, false, notice
	}
	// A failed start does not count, so a program that is installed later is found.
	c, err := startClient(s.server, p.project, p.family)
	switch {
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		notice = s.tell("missing", fmt.Sprintf("cannot start: the program %q was not found. Install it and put it on PATH; until then edits get no diagnostics", s.server.Command))
	case err != nil:
		notice = s.tell("start", fmt.Sprintf("cannot start: %v", err))
	default:
		s.client, s.starts = c, s.starts+1
		if len(s.server.Unset) > 0 && notice == "" {
			notice = s.tell("unset", "has no value for "+strings.Join(s.server.Unset, ", ")+". Set it, then restart OpenCode (on OpenCode 2, run `opencode service stop`)")
		}
	}
	return s, c, true, notice
}

// bury forgets a client that ended by itself, so that the next edit starts another.
func (s *slot) bury(c *client) (notice string) {
	if s.client != c {
		return ""
	}
	s.client = nil
	if s.starts >= maxStarts {
		return s.tell("given up", fmt.Sprintf("stopped %d times (%s) and stays off until OpenCode restarts", maxStarts, c.cause))
	}
	return s.tell("stopped", "stopped ("+c.cause+"); the next edit starts it again")
}

func (s *slot) tell(kind, text string) string {
	if slices.Contains(s.told, kind) {
		return ""
	}
	s.told = append(s.told, kind)
	return "The language server " + s.server.Key + " " + text + "."
}
