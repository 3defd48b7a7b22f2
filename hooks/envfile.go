package hooks

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"c4o/hooks/process"
)

const envTimeout = 10 * time.Second

// envScript sources its arguments and prints the environment, even if one of them exits.
// Variables that are only assigned count too: in Claude Code the command's own shell sources the files.
// Functions are exported, and so is each alias, as a function: only the environment reaches a shell call.
const envScript = `exec 3>&1 >/dev/null
trap '/usr/bin/env -0 >&3' EXIT
for c4o_file; do set -a; . "$c4o_file"; set +aeu; done
for c4o_file in "${!BASH_ALIASES[@]}"; do
	set -- "${BASH_ALIASES[$c4o_file]}"
	[ "${1%% *}" != "$c4o_file" ] || set -- "command $1"
	eval "function $c4o_file { $1 \"\$@\"; }" && export -f "$c4o_file"
done`

// envCache holds what a session's CLAUDE_ENV_FILEs set.
type envCache struct {
	mutex     sync.Mutex
	signature string
	values    map[string]string
}

func (s *session) envDir() string { return inFolder(s.dir, "env") }

// SessionEnv returns the variables that a session's hooks set for its shell
// calls. Bash evaluates the files, once for each change to them.
func (e *Engine) SessionEnv(sessionID string) map[string]string {
	e.mutex.Lock()
	s := e.session(sessionID)
	e.mutex.Unlock()
	s.env.mutex.Lock()
	defer s.env.mutex.Unlock()
	if files, signature := listEnvFiles(s.envDir()); signature != s.env.signature {
		s.env.signature, s.env.values = signature, e.evaluate(s.alive, sessionID, files)
	}
	return maps.Clone(s.env.values)
}

func listEnvFiles(dir string) (files []string, signature string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Size() > 0 {
			files = append(files, filepath.Join(dir, entry.Name()))
			signature += fmt.Sprintln(entry.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return files, signature
}

func (e *Engine) evaluate(ctx context.Context, sessionID string, files []string) map[string]string {
	if len(files) == 0 {
		return nil
	}
	started := time.Now()
	ctx, cancel := context.WithTimeout(ctx, envTimeout)
	defer cancel()
	before := slices.Concat(e.environ, []string{"CLAUDE_CODE_SESSION_ID=" + sessionID})
	result, err := process.Run(ctx, process.Command{
		Path: "bash", Args: append([]string{"--norc", "-c", envScript, "bash"}, files...), Dir: e.config.Project, Env: before, Family: e.family,
	})
	if err != nil || result.ExitCode != 0 {
		e.log(LogEntry{Time: started, Session: sessionID, Event: "SessionStart", Handler: envFileName, Decision: "error", Problem: "bash could not evaluate it"})
	}
	return changedVariables(before, string(result.Stdout))
}

// changedVariables compares an environment with the output of "env -0". A host
// cannot take a variable away from a shell call, so one that was unset is empty.
func changedVariables(before []string, listing string) map[string]string {
	values := map[string]string{}
	if listing == "" {
		return values
	}
	for _, entry := range before {
		if name, value, _ := strings.Cut(entry, "="); value != "" && syntax.ValidName(name) {
			values[name] = ""
		}
	}
	for entry := range strings.SplitSeq(listing, "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		if values[name] = value; slices.Contains(before, entry) {
			delete(values, name)
		}
	}
	maps.DeleteFunc(values, func(name, _ string) bool {
		ofTheEvaluation := []string{"", "_", "PWD", "OLDPWD", "SHLVL", "PS1", "PS2", "c4o_file"}
		return slices.Contains(ofTheEvaluation, name) || strings.HasPrefix(name, process.MarkPrefix)
	})
	return values
}
