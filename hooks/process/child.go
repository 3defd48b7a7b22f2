package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// stopGrace is how long a command has to clean up between TERM and KILL.
const stopGrace = 500 * time.Millisecond

// Child is a started command, in a process group of its own. Whoever starts one
// calls Wait, then Release, and closes Stdout and Stderr.
type Child struct {
	Stdin, Stdout, Stderr *os.File

	command *exec.Cmd
	group   group
	family  *Family
	mark    string
	release sync.Once
}

// Start starts a command that the caller talks to through pipes. It ignores
// Command's Stdin and output limits.
func Start(command Command) (*Child, error) {
	path, err := LookPath(command.Path, command.Env)
	if err != nil {
		return nil, err
	}
	child := &Child{family: command.Family}
	child.command = &exec.Cmd{Path: path, Args: append([]string{command.Path}, command.Args...), Dir: command.Dir, Env: command.Env}
	if child.family != nil {
		if command.Env == nil {
			command.Env = os.Environ()
		}
		child.mark = child.family.newMark()
		child.command.Env = append(slices.Clip(command.Env), child.mark)
	}
	stdin, feed, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	errorOutput, stderr, errErr := os.Pipe()
	defer closeAll(stdin, stdout, stderr)
	child.Stdin, child.Stdout, child.Stderr = feed, output, errorOutput
	child.command.Stdin, child.command.Stdout, child.command.Stderr = stdin, stdout, stderr
	if command.MergeOutput {
		child.command.Stderr = stdout
	}
	if err = errors.Join(inErr, outErr, errErr); err == nil {
		child.group, err = startGroup(child.command)
	}
	if err != nil {
		closeAll(feed, output, errorOutput)
		// The system blames the program for a missing working folder.
		if _, dirErr := os.Stat(command.Dir); command.Dir != "" && dirErr != nil {
			return nil, fmt.Errorf("cannot enter the working folder: %w", dirErr)
		}
		return nil, err
	}
	return child, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// Wait waits for the command itself, not for its children, and returns its exit code.
func (c *Child) Wait() int {
	_ = c.command.Wait() // the state says all that the error does
	if c.command.ProcessState == nil {
		return 1
	}
	return exitCode(c.command.ProcessState)
}

// PID is the command's process id, and on Unix its group's.
func (c *Child) PID() int { return c.command.Process.Pid }

// Signaled reports, after Wait, whether a signal ended the command.
func (c *Child) Signaled() bool { return c.command.ProcessState.ExitCode() < 0 }

// Stop ends the command and everything that it started: first politely, then by force.
func (c *Child) Stop() {
	c.release.Do(func() {
		askToEnd(c.group)
		c.group.kill()
	})
	if c.mark != "" {
		killMarked(c.mark, c.family.before())
	}
}

func askToEnd(members group) {
	members.terminate()
	for deadline := time.Now().Add(stopGrace); members.alive() && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}

// Release hands what the command left running to its family, or else kills it.
func (c *Child) Release() {
	c.Stdin.Close()
	c.release.Do(func() {
		if c.family == nil || !c.group.alive() || !c.family.adopt(c.group) {
			c.group.kill()
		}
	})
}
