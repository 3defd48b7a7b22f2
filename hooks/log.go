package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

const (
	logVersion = 1
	// maxLogSize is the size at which the log becomes the one older file that is kept.
	maxLogSize = 256 << 10
)

// LogEntry is one run of one handler. It holds none of the handler's input,
// output or arguments, so it holds no secret.
type LogEntry struct {
	Version      int       `json:"v"`
	Time         time.Time `json:"time"`
	PID          int       `json:"pid,omitempty"` // of the c4o that ran it
	Session      string    `json:"session"`
	Plugin       string    `json:"plugin"`
	Event        string    `json:"event"`
	Subject      string    `json:"subject,omitempty"`
	Handler      string    `json:"handler"`
	Async        bool      `json:"async,omitempty"`
	Milliseconds float64   `json:"durationMs"`
	Decision     string    `json:"decision"`
	Problem      string    `json:"problem,omitempty"`
}

func (r *run) logEntry(started time.Time, got reply, v verdict) LogEntry {
	entry := LogEntry{
		Time: started, Session: r.SessionID, Plugin: r.handler.plugin, Event: r.Event, Handler: r.handler.label(), Async: r.detached.Load(),
		Milliseconds: float64(time.Since(started).Microseconds()) / 1000, Decision: v.summary(), Problem: v.problem,
	}
	if r.rules.subject != "error" { // an error's text can quote anything
		entry.Subject = firstCharacters(r.Subject(), 200)
	}
	if got.err != nil && v.problem == "" {
		entry.Decision = "interrupted"
	}
	return entry
}

func (v verdict) summary() string {
	switch {
	case v.permission != "":
		return string(v.permission)
	case v.endTurn:
		return "end-turn"
	case v.block:
		return "block"
	case v.wake:
		return "wake"
	case v.updatedInput != nil || v.updatedToolOutput != nil:
		return "rewrite"
	case len(v.context) > 0:
		return "context"
	case v.problem != "":
		return "error"
	case len(v.notices) > 0:
		return "message"
	}
	return "none"
}

// log never fails a hook. Each entry is one appending write, so several processes can share the file.
func (e *Engine) log(entry LogEntry) {
	entry.Version, entry.PID, entry.Time = logVersion, os.Getpid(), entry.Time.UTC()
	if e.config.Logged != nil {
		e.config.Logged(entry)
	}
	path := e.config.LogPath
	if path == "" {
		return
	}
	line, _ := compactLine(entry)
	file, err := openToAppend(path)
	if err != nil {
		return
	}
	_, _ = file.Write(line)
	written, err := file.Stat()
	file.Close()
	if err != nil || written.Size() < maxLogSize {
		return
	}
	if current, err := os.Stat(path); err == nil && os.SameFile(current, written) {
		_ = os.Rename(path, olderLog(path))
	}
}

func olderLog(path string) string { return path + ".1" }

// ReadLog returns the logged runs in the order in which they ended.
func ReadLog(path string) ([]LogEntry, error) {
	entries := []LogEntry{}
	for _, file := range []string{olderLog(path), path} {
		data, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot read the hook log: %w", err)
		}
		for line := range bytes.Lines(data) {
			var entry LogEntry
			err := json.Unmarshal(line, &entry)
			if entry.Version > logVersion {
				return nil, fmt.Errorf("%s was written by a newer c4o; upgrade c4o to read it", file)
			}
			if err == nil && entry.Version > 0 { // a full disk can leave half a line
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}
