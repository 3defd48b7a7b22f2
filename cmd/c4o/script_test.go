package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"c4o": main})
}

// TestScript runs testdata/script/*.txtar. Each script has a throw-away $HOME
// under $WORK, a git identity, and the commands below.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup:               isolate,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"commit": commit,
			"exits":  exits,
			"expand": expand,
			"json":   jsonField,
			"serve":  serve,
		},
	})
}

func isolate(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Vars = append(env.Vars, isolatedEnvironment(home)...)
	return os.MkdirAll(home, 0o700)
}

func isolatedEnvironment(home string) []string {
	return []string{
		"HOME=" + home, "USERPROFILE=" + home, "C4O_KEYRING=off", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_ALLOW_PROTOCOL=file", // no test may reach a real server
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
	}
}

// commit DIR [VAR] commits all of DIR to branch main, making the repository
// first if need be, and puts the commit's id in VAR.
func commit(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 1 || len(args) > 2 {
		ts.Fatalf("usage: commit DIR [VAR]")
	}
	git := func(words ...string) { ts.Check(ts.Exec("git", append([]string{"-C", args[0]}, words...)...)) }
	if _, err := os.Stat(filepath.Join(ts.MkAbs(args[0]), ".git")); err != nil {
		git("init", "-q", "-b", "main")
	}
	git("add", "-A")
	git("commit", "-q", "--allow-empty", "-m", "change")
	if len(args) == 2 {
		git("rev-parse", "HEAD")
		ts.Setenv(args[1], strings.TrimSpace(ts.ReadFile("stdout")))
	}
}

// exits CODE PROGRAM [ARG...] is exec for a program that must end with CODE.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code is %d, want %s", code, args[0])
	}
}

// expand FILE... replaces each @VAR@ in the files with the script's variable.
func expand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 {
		ts.Fatalf("usage: expand FILE...")
	}
	for _, file := range args {
		text := ts.ReadFile(file)
		for _, name := range strings.Split(text, "@") {
			if value := ts.Getenv(name); value != "" {
				text = strings.ReplaceAll(text, "@"+name+"@", value)
			}
		}
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o666))
	}
}

// json FILE PATH WANT compares one value of a JSON file (or stdout) with WANT.
// PATH is keys and indexes joined by dots; "#" is a length. Anything but a
// string is compared as compact JSON.
func jsonField(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 3 {
		ts.Fatalf("usage: json FILE PATH WANT")
	}
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
	for step := range strings.SplitSeq(args[1], ".") {
		value = descend(value, step)
	}
	got, isString := value.(string)
	if !isString {
		encoded, err := json.Marshal(value)
		ts.Check(err)
		got = string(encoded)
	}
	if (got == args[2]) == negated {
		ts.Fatalf("%s is %s; compared with %s", args[1], got, args[2])
	}
}

func descend(value any, step string) any {
	switch value := value.(type) {
	case map[string]any:
		if step == "#" {
			return len(value)
		}
		return value[step]
	case []any:
		if step == "#" {
			return len(value)
		}
		if index, err := strconv.Atoi(step); err == nil && index < len(value) {
			return value[index]
		}
	}
	return nil
}

// serve DIR VAR serves DIR on loopback until the script ends, and puts the URL in VAR.
func serve(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: serve DIR VAR")
	}
	server := httptest.NewServer(http.FileServer(http.Dir(ts.MkAbs(args[0]))))
	ts.Defer(server.Close)
	ts.Setenv(args[1], server.URL)
}
