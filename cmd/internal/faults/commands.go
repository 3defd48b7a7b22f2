package faults

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"c4o/mcp"
	"c4o/spec"
	"c4o/spec/match"
	"c4o/translate"
	"c4o/vars"
)

const (
	rootVariable  = "${CLAUDE_PLUGIN_ROOT}"
	skillVariable = "${CLAUDE_SKILL_DIR}"
)

// interpreters take a script as their first argument that is no option.
var interpreters = []string{
	"sh", "bash", "zsh", "dash", "source", ".", "python", "node", "bun", "deno", "tsx", "ts-node", "ruby", "perl", "php", "pwsh", "uv", "npx",
}

var shells = []string{"sh", "bash", "zsh", "dash"}

// tolerant are the commands for which a missing file is no fault.
var tolerant = []string{"[", "[[", "test", "mkdir", "touch", "rm", "echo", "printf", "tee", "cp", "mv", "ln", "export", "command", "stat", "ls"}

func (in *inspector) hooks(hooks []spec.Hook) {
	for _, hook := range hooks {
		at := cmp.Or(hook.Keys["command"], hook.At)
		switch {
		case hook.Type != "command":
		case hook.ExecForm:
			in.command(append([]string{hook.Command}, hook.Args...), at, true)
		case strings.Contains(in.sourceOf(hook.Keys["shell"]), "powershell"):
		default:
			if err := in.shell(hook.Command, at); err != nil {
				in.report(translate.CodeShellSyntax, at, "the hook's command is not valid shell: %v", err)
			} else {
				in.underSh(hook.Command, at)
			}
		}
	}
}

func (in *inspector) sourceOf(at spec.Position) string {
	if at.Line == 0 || at.InMarketplace {
		return ""
	}
	lines := strings.Split(in.text(at.File), "\n")
	return lines[min(at.Line, len(lines))-1]
}

func (in *inspector) servers(p *spec.Plugin, started []mcp.Server) {
	for _, definition := range p.MCPServers {
		i := slices.IndexFunc(started, func(server mcp.Server) bool { return server.Key == definition.Key })
		if i < 0 {
			continue
		}
		server := started[i]
		if server.Transport == mcp.Stdio {
			in.command(append([]string{server.Command}, server.Args...), definition.Keys["command"], server.Cwd == "")
		} else if err := in.shell(server.HeadersHelper, definition.Keys["headersHelper"]); err != nil {
			in.report(translate.CodeShellSyntax, definition.Keys["headersHelper"], "the headersHelper is not valid shell: %v", err)
		}
	}
	for _, server := range p.LSPServers {
		in.command(append([]string{server.Command}, server.Args...), server.Keys["command"], true)
	}
}

// asShellVariables gives each placeholder one spelling, which a shell can parse.
var asShellVariables = strings.NewReplacer("$CLAUDE_PLUGIN_ROOT", rootVariable, "${user_config.", "${user_config_")

// shell inspects each command of a script; the error is one of syntax.
func (in *inspector) shell(script string, at spec.Position) error {
	if script == "" || len(script) > vars.MaxScript {
		return nil
	}
	parts, err := match.SplitShell(asShellVariables.Replace(script))
	inProject := true
	var foreseen []string // files that the script tests for or makes
	for _, part := range parts {
		if len(part.Words) == 0 {
			continue
		}
		if slices.Contains(tolerant, part.Words[0]) || part.Words[0] == "chmod" {
			foreseen = append(foreseen, part.Words[1:]...)
		} else if !slices.ContainsFunc(part.Words, func(word string) bool { return strings.Contains(word, "/") && slices.Contains(foreseen, word) }) {
			in.command(part.Words, at, inProject)
		}
		inProject = inProject && part.Words[0] != "cd" && part.Words[0] != "pushd"
	}
	return err
}

// command inspects one program with its arguments.
func (in *inspector) command(words []string, at spec.Position, inProject bool) {
	for len(words) > 1 && (slices.Contains([]string{"exec", "env", "nohup", "timeout"}, words[0]) || isWrapperArgument(words[0])) {
		words = words[1:]
	}
	if len(words) > 2 && slices.Contains(shells, path.Base(words[0])) && strings.HasPrefix(words[1], "-") && strings.HasSuffix(words[1], "c") {
		_ = in.shell(words[2], at) // the outer shell may fill in what would make it valid
		return
	}
	script := scriptIndex(words)
	inProject = inProject && !slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, rootVariable) })
	for i, word := range words {
		file, inPlugin := pluginFile(word)
		switch runs := i == 0 || i == script; {
		case !inPlugin:
			if runs && inProject {
				in.relative(word, i == 0, at)
			}
		case !in.exists(file) && (i != script || !in.exists(file+".js")):
			if runs {
				in.reportMissing(translate.CodeMissingScript, in.narrow(at, file), file, ", so it cannot be run")
			} else {
				in.reportMissing(translate.CodeMissingFile, in.narrow(at, file), file, "")
			}
		case i == 0:
			in.program(file, at)
		}
	}
}

// isWrapperArgument recognises env's NAME=value and timeout's duration.
func isWrapperArgument(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	return assigns && !strings.ContainsAny(name, "/$") || word != "" && word != "." && strings.Trim(strings.TrimRight(word, "smh"), "0123456789.") == "" && word[0] <= '9'
}

// scriptIndex returns which word is the script that an interpreter is given, or -1.
func scriptIndex(words []string) int {
	program := path.Base(words[0])
	if !slices.Contains(interpreters, program) && !slices.Contains(interpreters, strings.TrimRight(program, "0123456789.")) {
		return -1
	}
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-c" || word == "-m":
			return -1
		case !strings.HasPrefix(word, "-") && word != "run" && !slices.Contains(interpreters, strings.TrimRight(word, "3")):
			return i
		}
	}
	return -1
}

// pluginFile returns the file that a word names under the plugin's root, if it names one for certain.
func pluginFile(word string) (string, bool) {
	if option, value, ok := strings.Cut(word, "="); ok && strings.HasPrefix(option, "-") {
		word = value
	}
	file, ok := strings.CutPrefix(word, rootVariable+"/")
	return path.Clean(file), ok && !strings.ContainsAny(file, "$*?[{`:;|&<>\n")
}

func (in *inspector) program(file string, at spec.Position) {
	switch line := in.firstLine(file); {
	case in.mode(file) == absent:
	case !in.isExecutable(file):
		in.report(translate.CodeNotExecutable, in.narrow(at, file), "%q is not executable, so it cannot be run", file)
	case strings.HasPrefix(line, "#!") && strings.HasSuffix(line, "\r"):
		in.report(translate.CodeNotExecutable, in.narrow(at, file), "%q has Windows line ends, so its #! line names no program", file).
			Fix = "Save it with LF line ends, and keep them so with `eol=lf` in .gitattributes."
	}
}

// relative reports a path that would find the plugin's file only from the plugin's own folder.
func (in *inspector) relative(word string, isProgram bool, at spec.Position) {
	if file := path.Clean(word); (!isProgram || strings.Contains(word, "/")) && in.mode(file).IsRegular() {
		in.report(translate.CodeRelativeScript, in.narrow(at, word), "%q is looked for in the user's project, not in the plugin", word).
			Fix = `Write "` + rootVariable + "/" + file + `".`
	}
}

// narrow moves a position from a key to a text in its value, which may run over a few lines.
func (in *inspector) narrow(at spec.Position, text string) spec.Position {
	const linesOfArguments = 8
	if at.InMarketplace {
		return at
	}
	if found := spec.Locate(at.File, in.text(at.File), at.Line, text); found.Length > 0 && found.Line <= at.Line+linesOfArguments {
		return found
	}
	return at
}
