package longrun

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
)

type bundleHeader struct {
	Version int            `json:"v"`
	RunID   string         `json:"runId"`
	Head    string         `json:"head"`
	State   core.Lifecycle `json:"state"`
}

// Export writes the run as one zip file, with the review as a person reads it.
func (c *Controller) Export(to io.Writer, review string) error {
	state, journal, err := c.wholeJournal()
	if err != nil {
		return err
	}
	archive := zip.NewWriter(to)
	add := func(name string, content []byte, readErr error) {
		var entry io.Writer
		if err = errors.Join(err, readErr); err == nil {
			entry, err = archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: state.Head.At})
		}
		if err == nil {
			_, err = entry.Write(content)
		}
	}
	addFile := func(name, path string) {
		content, readErr := os.ReadFile(path)
		add(name, content, readErr)
	}
	add("bundle.json", digest.Compact(bundleHeader{1, state.RunID, state.Head.Hash, state.Lifecycle()}), nil)
	add("contract.json", digest.Canonical(state.Contract), nil)
	add("journal.jsonl", journal, nil)
	add("review.txt", []byte(review), nil)
	addFile("start.manifest", c.Run.Manifest())
	logs, listErr := os.ReadDir(c.Run.Logs())
	if listErr != nil && !errors.Is(listErr, fs.ErrNotExist) {
		return listErr
	}
	for _, log := range logs {
		if !strings.HasPrefix(log.Name(), ".") { // else it is still being written
			addFile("logs/"+log.Name(), filepath.Join(c.Run.Logs(), log.Name()))
		}
	}
	return errors.Join(err, archive.Close())
}

// IsBundle reports whether a file is one that Export wrote.
func IsBundle(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	_, err = fs.Stat(archive, "bundle.json")
	return err == nil
}

// wholeJournal reads the journal under the lock, so that it ends where the state does.
func (c *Controller) wholeJournal() (*core.State, []byte, error) {
	unlock, err := c.Project.LockWriter()
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	writer, _, err := c.edit(true)
	if err != nil {
		return nil, nil, err
	}
	if writer.State.Fault != nil {
		return nil, nil, writer.State.Obstacle()
	}
	journal, err := os.ReadFile(c.Run.Journal())
	return writer.State, journal, err
}
