// Package faults finds what in a plugin loads well and fails only when it is run.
// It looks at files and runs nothing.
package faults

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"c4o/mcp"
	"c4o/spec"
	"c4o/translate"
)

// inspector looks in a plugin's folder for what its components will need.
type inspector struct {
	files    fs.FS
	problems []spec.Problem
	modes    map[string]fs.FileMode
}

// absent is the mode of a file that is not there.
const absent = fs.ModeIrregular

// Find inspects the plugin that was loaded from files, with the servers that it will start.
func Find(files fs.FS, p *spec.Plugin, servers []mcp.Server) []translate.Diagnostic {
	in := &inspector{files: files, modes: map[string]fs.FileMode{}}
	in.hooks(p.Hooks)
	in.servers(p, servers)
	for i := range p.Skills {
		in.hooks(p.Skills[i].Hooks)
		in.skill(&p.Skills[i])
	}
	for i := range p.Agents {
		in.placeholders(body{text: p.Agents[i].Body, at: p.Agents[i].BodyAt})
	}
	for _, name := range p.Executables {
		if file := "bin/" + name; !in.isExecutable(file) && strings.HasPrefix(in.firstLine(file), "#!") {
			in.report(translate.CodeNotExecutable, spec.Position{File: file}, "%s is on the shell's PATH but is not executable", file)
		}
	}
	diagnostics := make([]translate.Diagnostic, len(in.problems))
	for i, problem := range in.problems {
		diagnostics[i] = translate.Diagnose(p.Name, problem)
	}
	return diagnostics
}

// text is asked only for files that loading has read, and so are safe to open.
func (in *inspector) text(file string) string {
	data, _ := fs.ReadFile(in.files, file) // without it, a finding is only placed less exactly
	return string(data)
}

func (in *inspector) report(code spec.Code, at spec.Position, format string, args ...any) *spec.Problem {
	in.problems = append(in.problems, spec.Problem{Code: code, Position: at, Message: fmt.Sprintf(format, args...)})
	return &in.problems[len(in.problems)-1]
}

// reportMissing suggests the nearest name in the file's folder.
func (in *inspector) reportMissing(code spec.Code, at spec.Position, file, consequence string) {
	if !fs.ValidPath(file) {
		in.report(code, at, "%q is outside the plugin and is not installed with it%s", file, consequence).
			Fix = "Move the file into the plugin, or put a symbolic link to it there."
		return
	}
	names := slices.DeleteFunc(in.names(path.Dir(file)), func(name string) bool { return name == path.Base(file) })
	in.report(code, at, "%q is not in the plugin%s", file, consequence).Fix = spec.Suggest(path.Base(file), names)
}

func (in *inspector) names(dir string) (names []string) {
	if in.mode(dir).IsDir() {
		entries, _ := fs.ReadDir(in.files, dir) // a folder that cannot be read suggests nothing
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (in *inspector) mode(file string) fs.FileMode {
	mode, known := in.modes[file]
	if !known {
		mode = absent
		if info, err := fs.Stat(in.files, file); err == nil {
			mode = info.Mode()
		}
		in.modes[file] = mode
	}
	return mode
}

// exists counts the packages that installing will add as there.
func (in *inspector) exists(file string) bool {
	return in.mode(file) != absent || strings.HasPrefix(file+"/", "node_modules/") && in.mode("package.json") != absent
}

func (in *inspector) isExecutable(file string) bool {
	hasNoModes := runtime.GOOS == "windows"
	return in.mode(file).IsRegular() && (hasNoModes || in.mode(file)&0o100 != 0)
}

func (in *inspector) firstLine(name string) string {
	if !in.mode(name).IsRegular() {
		return ""
	}
	file, err := in.files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 256)
	size, err := io.ReadFull(file, start)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return ""
	}
	line, _, _ := strings.Cut(string(start[:size]), "\n")
	return line
}
