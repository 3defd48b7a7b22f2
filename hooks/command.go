package hooks

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"c4o/hooks/process"
	"c4o/vars"
)

const (
	// floodLimit ends a hook that prints without end, long before its timeout would.
	floodLimit = 256 << 20

	optionPrefix = "CLAUDE_PLUGIN_OPTION_"
	envFileName  = "CLAUDE_ENV_FILE"
)

// program is a command handler with its placeholders resolved.
type program struct {
	words  []string
	direct []string // the same command without its shell, if it needs none
	env    []string
}

// baseEnviron drops what an enclosing Claude Code set for a plugin of its own.
func baseEnviron(config Config) []string {
	environ := slices.DeleteFunc(slices.Clone(config.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == vars.PluginRootName || name == vars.PluginDataName || name == envFileName || strings.HasPrefix(name, optionPrefix)
	})
	return append(environ, vars.ProjectDirName+"="+config.Project, "CLAUDECODE=1", "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID="+strconv.Itoa(os.Getppid()))
}

func (h *handler) findProgram(inherited []string) program {
	if h.scope.PluginData != "" {
		_ = os.MkdirAll(h.scope.PluginData, 0o700) // a script that needs it will say so
	}
	p := program{env: h.scope.Environ()}
	for key, option := range h.scope.Options {
		if option.Set {
			p.env = append(p.env, optionVariable(key)+"="+option.Value)
		}
	}
	if h.ExecForm {
		for _, word := range append([]string{h.Command}, h.Args...) {
			p.words = append(p.words, h.scope.Plain(word))
		}
		return p
	}
	script, values := h.scope.Shell(h.Command)
	p.words, p.env = []string{process.Shell, "-c", script}, append(p.env, values...)
	p.direct = directWords(script, slices.Concat(inherited, p.env))
	return p
}

func optionVariable(key string) string {
	return optionPrefix + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(key))
}

func (r *run) runCommand(ctx context.Context) reply {
	r.handler.resolve.Do(func() { r.handler.program = r.handler.findProgram(r.engine.environ) })
	program := r.handler.program
	dir := firstFolder(r.Cwd, r.engine.config.Project, os.TempDir()) // removing a folder must not switch the guards off
	env := slices.Concat(r.engine.environ, program.env, []string{"PWD=" + dir, "CLAUDE_CODE_SESSION_ID=" + r.SessionID})
	if r.rules.hasEnvFile {
		file := inFolder(r.session.envDir(), r.handler.envFileName())
		if appendFile(file, nil) == nil {
			env = append(env, envFileName+"="+file)
		}
	}
	start := func(words []string) (process.Result, error) {
		return process.Run(ctx, process.Command{
			Path: words[0], Args: words[1:], Dir: dir, Env: env, Stdin: r.payload,
			MaxOutput: maxOutput, FloodLimit: floodLimit, Family: r.engine.family, FirstLine: r.detachIfAsked,
		})
	}
	if program.direct != nil {
		// What cannot start is left to the shell, which runs a script without "#!" and words the error.
		if result, err := start(program.direct); err == nil || result.ExitCode != process.NotStarted {
			return commandReply(result, err)
		}
	}
	return commandReply(start(program.words))
}

func firstFolder(paths ...string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return path
		}
	}
	return ""
}

func commandReply(result process.Result, err error) reply {
	return reply{stdout: string(result.Stdout), stderr: string(result.Stderr), exit: result.ExitCode, truncated: result.Truncated, err: err}
}

// lineEndingHint names a cause that the system reports as a missing file.
func (h *handler) lineEndingHint() string {
	for _, word := range slices.Concat(h.program.words, h.program.direct) {
		if info, err := os.Stat(word); err != nil || !info.Mode().IsRegular() || info.Size() > maxOutput || !strings.HasPrefix(word, h.scope.PluginRoot) {
			continue
		}
		script, _ := os.ReadFile(word)
		if first, _, _ := strings.Cut(string(script), "\n"); strings.HasPrefix(first, "#!") && strings.HasSuffix(first, "\r") {
			return " (the script has Windows line endings; save it with LF)"
		}
	}
	return ""
}

// detachIfAsked honours a first line of {"async": true}.
func (r *run) detachIfAsked(line []byte) {
	if !strings.Contains(string(line), `"async"`) {
		return
	}
	announcement := parseObject(string(line))
	if announcement["async"] != true {
		return
	}
	r.detach()
	if milliseconds, _ := announcement["asyncTimeout"].(float64); milliseconds > 0 && r.detached.Load() {
		r.limit.Store(int64(seconds(milliseconds / 1000)))
		r.timer.Reset(seconds(milliseconds / 1000))
	}
}
