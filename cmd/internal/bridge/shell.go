package bridge

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// shell gives the variables for a shell call. They never enter the command's
// text, which the user's rules judge.
func (b *bridge) shell(event shellEvent) shellReply {
	s := b.known(event.Session)
	if event.Session == "" {
		s = b.shells.take()
	}
	return shellReply{b.shellVariables(s, event.Path)}
}

// shellVariables takes a nil session for a command that the user ran.
func (b *bridge) shellVariables(s *session, path string) map[string]string {
	plugins := b.plugins.Load()
	if len(plugins.plugins) == 0 {
		return nil
	}
	variables := map[string]string{}
	if s != nil {
		maps.Copy(variables, b.engine.SessionEnv(s.root.id))
		variables["CLAUDECODE"], variables["CLAUDE_CODE_SESSION_ID"] = "1", s.root.id
	}
	if set, present := variables["PATH"]; present {
		path = set
	}
	variables["PATH"] = extendPath(path, append(slices.Clip(plugins.binFolders), filepath.Dir(b.Paths.Binary()))...)
	return variables
}

// shellEnviron is the whole environment of a snippet.
func (b *bridge) shellEnviron(s *session) []string {
	environ := slices.Clone(b.environ)
	for name, value := range b.shellVariables(s, b.variables["PATH"]) {
		environ = append(environ, name+"="+value)
	}
	return environ
}

// extendPath moves or adds folders to the end of a search path.
func extendPath(path string, folders ...string) string {
	kept := slices.DeleteFunc(filepath.SplitList(path), func(folder string) bool { return slices.Contains(folders, folder) })
	return strings.Join(append(kept, folders...), string(filepath.ListSeparator))
}

// shellQueue tells whose shell is starting on OpenCode 2, whose shell event
// names no session. That event follows a call's admission at once, so the
// queue lets one session at a time stand between the two.
type shellQueue struct {
	mu      sync.Mutex
	owner   *session
	waiting int // the owner's shells yet to start
	expires time.Time
}

// shellPatience frees the queue of a call that another plugin refused after it was admitted.
const shellPatience = 3 * time.Second

func (q *shellQueue) join(s *session) {
	for !q.tryJoin(s) {
		time.Sleep(time.Millisecond)
	}
}

func (q *shellQueue) tryJoin(s *session) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if time.Now().After(q.expires) {
		q.waiting = 0
	}
	if q.waiting > 0 && q.owner != s {
		return false
	}
	q.owner, q.expires = s, time.Now().Add(shellPatience)
	q.waiting++
	return true
}

func (q *shellQueue) take() *session {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == 0 {
		return nil
	}
	q.waiting--
	return q.owner
}
