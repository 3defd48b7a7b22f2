//go:build unix

package process_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"c4o/hooks/process"
	"c4o/hooks/process/processtest"
)

func shell(dir, script string) process.Command {
	return process.Command{Path: process.Shell, Args: []string{"-c", script}, Dir: dir}
}

func TestRunReportsOutputAndExit(t *testing.T) {
	for name, c := range map[string]struct {
		script, stdout, stderr string
		options                process.Command
		exit                   int
		truncated              bool
	}{
		"streams":      {script: "cat; echo e >&2; exit 3", options: process.Command{Stdin: []byte("in")}, stdout: "in", stderr: "e\n", exit: 3},
		"merged":       {script: "echo a; echo b >&2; echo c", options: process.Command{MergeOutput: true}, stdout: "a\nb\nc\n"},
		"signal":       {script: "kill -9 $$", exit: 137},
		"unread input": {script: "echo ok", options: process.Command{Stdin: bytes.Repeat([]byte("x"), 4<<20)}, stdout: "ok\n"},
		"head":         {script: "seq 100000", options: process.Command{MaxOutput: 4}, stdout: "1\n2\n", truncated: true},
		"tail":         {script: "seq 100000", options: process.Command{MaxOutput: 7, KeepTail: true}, stdout: "100000\n", truncated: true},
	} {
		c.options.Path, c.options.Args = "sh", []string{"-c", c.script}
		got, err := process.Run(t.Context(), c.options)
		if err != nil || string(got.Stdout) != c.stdout || string(got.Stderr) != c.stderr || got.ExitCode != c.exit || got.Truncated != c.truncated {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestProgramIsFoundOnTheCommandsOwnPath(t *testing.T) {
	if _, err := process.Run(t.Context(), process.Command{Path: "sh", Env: []string{"PATH=" + t.TempDir()}}); !errors.Is(err, exec.ErrNotFound) {
		t.Fatal(err)
	}
}

func TestFloodIsStopped(t *testing.T) {
	command := shell("", "yes")
	command.FloodLimit = 4 << 20
	if _, err := process.Run(t.Context(), command); !errors.Is(err, process.ErrFlood) {
		t.Fatal(err)
	}
}

// forks starts a child and, where that can be followed, one that leaves the group.
func forks() (script string, pidFiles []string) {
	script, pidFiles = "sleep 600 & echo $! > child; ", []string{"child"}
	if runtime.GOOS == "linux" {
		script, pidFiles = script+`setsid sh -c 'echo $$ > daemon; exec sleep 600' & `, append(pidFiles, "daemon")
	}
	return script, pidFiles
}

func readPids(t *testing.T, dir string, files []string) (pids []int) {
	for _, file := range files {
		pids = append(pids, processtest.ReadPid(t, filepath.Join(dir, file)))
	}
	return pids
}

func TestS6_CancelKillsTheTreeThoughItIgnoresTerm(t *testing.T) {
	script, files := forks()
	command := shell(t.TempDir(), "trap '' TERM; "+script+"wait")
	command.Family = process.NewFamily()
	defer command.Family.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() { _, err := process.Run(ctx, command); ended <- err }()
	pids := readPids(t, command.Dir, files)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	processtest.WaitGone(t, pids...)
}

func TestStoppedScriptMayCleanUp(t *testing.T) {
	command := shell(t.TempDir(), `sh -c 'trap "echo x > cleaned; exit" TERM; echo $$ > pid; sleep 600 & wait'; :`)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() { _, _ = process.Run(ctx, command); close(ended) }()
	readPids(t, command.Dir, []string{"pid"})
	cancel()
	<-ended
	if _, err := os.Stat(filepath.Join(command.Dir, "cleaned")); err != nil {
		t.Error(err)
	}
}

func TestS6_BackgroundChildLivesUntilItsFamilyCloses(t *testing.T) {
	script, files := forks()
	command := shell(t.TempDir(), script+"echo done")
	command.Family = process.NewFamily()
	if result, err := process.Run(t.Context(), command); err != nil || string(result.Stdout) != "done\n" {
		t.Fatal(result, err)
	}
	pids := readPids(t, command.Dir, files)
	for _, pid := range pids {
		if !processtest.Alive(pid) {
			t.Error("a background child was killed early")
		}
	}
	command.Family.Close()
	processtest.WaitGone(t, pids...)
}

func TestS6_WithoutAFamilyNothingSurvives(t *testing.T) {
	dir := t.TempDir()
	if _, err := process.Run(t.Context(), shell(dir, "sleep 600 & echo $! > child")); err != nil {
		t.Fatal(err)
	}
	processtest.WaitGone(t, readPids(t, dir, []string{"child"})...)
}

func TestS6_ChildrenDieWhenTheParentIsKilled(t *testing.T) {
	script, files := forks()
	if dir := os.Getenv("PARENT_IN"); dir != "" {
		command := shell(dir, script+"echo $$ > shell; wait")
		command.Family = process.NewFamily()
		_, _ = process.Run(t.Context(), command)
		return
	}
	dir := t.TempDir()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "PARENT_IN="+dir)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	pids := readPids(t, dir, append(files, "shell"))
	if err := errors.Join(parent.Process.Kill(), parent.Wait()); !strings.Contains(err.Error(), "killed") {
		t.Fatal(err)
	}
	processtest.WaitGone(t, pids...)
}
