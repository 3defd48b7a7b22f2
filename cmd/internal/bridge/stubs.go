package bridge

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// stubsMaxIdle may be short: OpenCode 1 reads the stubs once, as it starts.
const stubsMaxIdle = 24 * time.Hour

// skillStub is the file that makes OpenCode 1 list a skill, which it finds on disk only.
func skillStub(listed *skill) string {
	frontmatter, _ := json.Marshal(present(object{"name": listed.Name, "description": listed.Description})) // JSON is YAML
	return fmt.Sprintf("---\n%s\n---\n%s%s\n", frontmatter, lateBody, inertTemplate)
}

// writeStubs keeps a set of stubs in a folder named by their content, so that hosts can share it.
func writeStubs(parent string, stubs []string) (folder string, err error) {
	digest := sha256.Sum256([]byte(strings.Join(stubs, "")))
	folder = filepath.Join(parent, hex.EncodeToString(digest[:8]))
	if now := time.Now(); os.Chtimes(folder, now, now) == nil {
		return folder, nil
	}
	pruneStubs(parent)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(parent, ".draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	for i, stub := range stubs {
		dir := filepath.Join(draft, strconv.Itoa(i))
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(stub), 0o600)); err != nil {
			return "", err
		}
	}
	// Another bridge may have got there first.
	if err := os.Rename(draft, folder); err != nil && !isFolder(folder) {
		return "", err
	}
	return folder, nil
}

func pruneStubs(parent string) {
	sets, _ := os.ReadDir(parent) // there is none at first
	for _, set := range sets {
		if info, err := set.Info(); err == nil && time.Since(info.ModTime()) > stubsMaxIdle {
			_ = os.RemoveAll(filepath.Join(parent, set.Name())) // the next change tries again
		}
	}
}
