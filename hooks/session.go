package hooks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxContext     = 10_000  // characters; a longer text goes to a file
	maxReason      = 100_000 // a model must still be able to read the request that carries it
	previewLength  = 2_000
	sessionMaxIdle = 30 * 24 * time.Hour
)

// session is the engine's state for one session. What must survive a restart is in its folder.
type session struct {
	dir    string // empty if the engine has no SessionsDir
	alive  context.Context
	cancel context.CancelFunc
	env    envCache

	// The engine's mutex guards these.
	newerSkillsFile bool // which is left alone
	skills          []*invokedSkill
	handlers        []*handler // of the skills; replaced, never changed in place
}

// session needs the engine's mutex.
func (e *Engine) session(id string) *session {
	s := e.sessions[id]
	if s == nil {
		s = &session{dir: e.SessionDir(id)}
		s.alive, s.cancel = context.WithCancel(e.alive)
		s.loadSkills()
		s.bindSkills(e.sources)
		e.sessions[id] = s
	}
	return s
}

// EndSession stops a session's async handlers and frees its state. Its folder
// stays, for the session may be resumed.
func (e *Engine) EndSession(sessionID string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if s := e.sessions[sessionID]; s != nil {
		s.cancel()
		delete(e.sessions, sessionID)
	}
}

// SessionDir is the folder of a session's files. The model must be allowed to
// read there: long hook output reaches it as a path.
func (e *Engine) SessionDir(sessionID string) string {
	if e.config.SessionsDir == "" {
		return ""
	}
	return filepath.Join(e.config.SessionsDir, fileName(sessionID))
}

// TranscriptPath is the transcript_path that Run fills in.
func (e *Engine) TranscriptPath(sessionID string) string {
	return inFolder(e.SessionDir(sessionID), "transcript.jsonl")
}

// inFolder is empty, a path that cannot be opened, when there is no folder.
func inFolder(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// fileName turns any id into one safe path element.
func fileName(id string) string {
	unsafe := func(r rune) bool {
		return !strings.ContainsRune("-_", r) && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if id != "" && len(id) <= 100 && !strings.ContainsFunc(id, unsafe) {
		return id
	}
	return digest(id)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:24] }

// shorten puts a long text into a file, and returns its path and its start.
func (s *session) shorten(text string, limit int) string {
	length := utf8.RuneCountInString(text)
	if length <= limit {
		return text
	}
	file := inFolder(s.dir, "output-"+digest(text)+".txt")
	if err := replaceFile(file, []byte(text)); err != nil {
		return firstCharacters(text, limit) + "\n... (cut: the rest could not be saved)"
	}
	return fmt.Sprintf("<persisted-output>\nOutput too large (%d characters). Full output saved to: %s\n\nPreview (first %d characters):\n%s\n...\n</persisted-output>",
		length, file, previewLength, firstCharacters(text, previewLength))
}

// openToAppend creates the file, and its folder, for the user's eyes only.
func openToAppend(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE
	file, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		return os.OpenFile(path, flags, 0o600)
	}
	return file, err
}

func appendFile(path string, data []byte) error {
	file, err := openToAppend(path)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// replaceFile never shows a reader, or the next start after a kill, half a file.
func replaceFile(path string, data []byte) error {
	if path == "" {
		return fs.ErrNotExist
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// prune removes the folders of sessions that nothing has written to for long.
func (e *Engine) prune() {
	folders, _ := os.ReadDir(e.config.SessionsDir)
	for _, folder := range folders {
		dir := filepath.Join(e.config.SessionsDir, folder.Name())
		if folder.IsDir() && idleSince(dir, time.Now().Add(-sessionMaxIdle)) {
			_ = os.RemoveAll(dir) // the next start tries again
		}
	}
}

func idleSince(dir string, cutoff time.Time) bool {
	inUse := errors.New("in use")
	return filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err != nil || info.ModTime().After(cutoff) {
			return inUse
		}
		return nil
	}) == nil
}
