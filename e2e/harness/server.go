package harness

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// server is a running "opencode serve".
type server struct {
	dialect dialect
	cmd     *exec.Cmd
	url     string
	log     syncBuffer
	exited  chan struct{}

	mu       sync.Mutex
	projects []string
	sessions map[string]*Session // a child's id leads to its root
	answered map[string]bool     // by permission request
	closings map[string]int      // by project
	shown    []string
}

// event is what the harness needs of a host's event.
type event struct {
	session, parent string
	shown           string // a notice or an error, as the user reads it
	asked           string // a permission request's id
	question        string
	answered        string // a permission request's id
	closed          string // a project that OpenCode 1 has disposed of
}

var listening = regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)\s`)

func (w *World) server() *server {
	w.t.Helper()
	m := w.machine
	if m.server == nil {
		s, err := startServer(m, strconv.Itoa(FreePort(w.t)))
		must(w.t, err)
		m.server = s
	}
	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	if !slices.Contains(m.server.projects, w.Project) {
		m.server.projects = append(m.server.projects, w.Project)
	}
	return m.server
}

// StopHost sends the host a signal and waits for it to exit. The next use starts another.
func (w *World) StopHost(signal os.Signal) {
	s := w.server()
	must(w.t, s.cmd.Process.Signal(signal))
	select {
	case <-s.exited:
		w.machine.server = nil
	case <-time.After(Patience):
		w.t.Fatalf("the host outlived the signal %q", signal)
	}
}

// CloseProject makes the host dispose of its plugins for this project. The next use loads them again.
func (w *World) CloseProject() {
	w.t.Helper()
	s := w.server()
	closings := func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.closings[w.Project]
	}
	before := closings()
	must(w.t, s.dialect.closeProject(client{s, w.Project}))
	// OpenCode 1 answers first. A request that comes before it is done opens the project without any plugin's config.
	if w.Host == V1 {
		Eventually(w.t, "the project to close", func() bool { return closings() > before })
	}
}

// startServer takes a port because OpenCode 1 reads 0 as "try my usual port first".
func startServer(m *machine, port string) (*server, error) {
	s := &server{dialect: m.host.dialect, exited: make(chan struct{}), sessions: map[string]*Session{}, answered: map[string]bool{}, closings: map[string]int{}}
	s.cmd = exec.Command(m.program, append([]string{"serve", "--hostname", "127.0.0.1", "--port", port}, s.dialect.logFlags()...)...)
	s.cmd.Dir, s.cmd.Env, s.cmd.SysProcAttr = m.home, m.environ(), diesWithTests()
	s.cmd.Stdout, s.cmd.Stderr, s.cmd.WaitDelay = &s.log, &s.log, time.Second
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	// A request that arrives just as the port opens may never be answered, so each try is short.
	if !within(Patience, s.subscribe) {
		s.stop()
		return nil, fmt.Errorf("the host did not start:\n%s", s.log.String())
	}
	return s, nil
}

func (s *server) subscribe() bool {
	match := listening.FindStringSubmatch(s.log.String())
	if match == nil {
		return false
	}
	s.url = match[1]
	ctx, cancel := context.WithCancel(context.Background())
	impatient := time.AfterFunc(5*time.Second, cancel)
	response, err := client{server: s}.send(ctx, "GET", s.dialect.eventPath(), nil)
	if !impatient.Stop() || err != nil {
		cancel()
		return false
	}
	go func() {
		defer cancel()
		defer response.Body.Close()
		s.follow(response.Body)
	}()
	return true
}

func (s *server) follow(stream io.Reader) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var raw Object
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok && json.Unmarshal(data, &raw) == nil {
			if os.Getenv("C4O_E2E_EVENTS") != "" {
				fmt.Fprintf(os.Stderr, "event:%s\n", shorten(string(data), 700))
			}
			s.handle(s.dialect.event(raw))
		}
	}
}

func (s *server) handle(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case e.parent != "":
		s.sessions[e.session] = s.sessions[e.parent]
	case e.shown != "":
		s.shown = append(s.shown, e.shown)
	case e.closed != "":
		s.closings[e.closed]++
	case e.answered != "":
		s.answered[e.answered] = true
	case e.asked != "" && s.sessions[e.session] != nil:
		go s.sessions[e.session].answer(e)
	}
}

func (s *server) shownSince(start int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.shown[min(start, len(s.shown)):])
}

// closeProjects readies the server for the next test, and reports whether that worked.
func (s *server) closeProjects() bool {
	for _, project := range s.projects {
		if s.dialect.closeProject(client{s, project}) != nil {
			return false
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.projects, s.shown = nil, nil
	s.log.Reset()
	return true
}

func (s *server) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-s.exited:
	case <-time.After(5 * time.Second):
		_ = s.cmd.Process.Kill()
		<-s.exited
	}
}

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *syncBuffer) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text.Reset()
}
