package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// RelayVariable carries the server's definition to "c4o relay". It may hold
// secrets, and a command line is visible to every user.
const RelayVariable = "C4O_RELAY"

// stopGrace is how long a server has to exit once it has been asked to. A host
// waits 2 s at each step before it kills the relay, which must be done by then.
const stopGrace = 1500 * time.Millisecond

// Relayed returns a stdio server that stands in for a resolved one, by running
// "c4o relay". The relay speaks legacy SSE, runs headersHelper, and shortens tool names.
func Relayed(resolved Server, c4oBinary string) Server {
	env := map[string]string{}
	maps.Copy(env, resolved.Env)
	target := resolved
	target.Env, target.OAuth, target.Cwd = nil, nil, "" // the relay's process has them, or has no use for them
	definition, _ := json.Marshal(target)               // strings and numbers always encode
	env[RelayVariable] = string(definition)
	return Server{
		Name: resolved.Name, Key: resolved.Key, Transport: Stdio, Command: c4oBinary, Args: []string{"relay"},
		Env: env, Cwd: resolved.Cwd, Timeout: resolved.Timeout, CodeMode: resolved.CodeMode, Protocol: resolved.Protocol,
	}
}

// Relay passes messages between a host, on in and out, and the server that
// Relayed defined, until either side ends. It changes nothing but long tool
// names, and gives listed the full ones before the host sees any.
func Relay(ctx context.Context, definition string, in io.Reader, out, log io.Writer, listed func(server string, tools []string)) error {
	var server Server
	if json.Unmarshal([]byte(definition), &server) != nil {
		return errors.New("the relay was given no server; OpenCode starts it, and it is not meant to be run by hand")
	}
	names := &renamer{server: server.Name, listed: listed, listings: map[string]bool{}, full: map[string]string{}}
	if server.Transport == Stdio {
		return server.explain(relayLocal(ctx, server, names, in, out, log))
	}
	return server.explain(relayRemote(ctx, server, names, in, out))
}

// relayLocal copies lines without decoding them. The server stays in the
// relay's process group, so the host's signals reach it as they would without a relay.
func relayLocal(ctx context.Context, server Server, names *renamer, in io.Reader, out, log io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := server.command(ctx, server.Command, server.Args...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	output, feed := io.Pipe()
	command.Stdout, command.Stderr = feed, log
	input, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start: %w; install that program", err)
	}
	go func() {
		copyLines(input, in, names.fromHost)
		input.Close()
		time.AfterFunc(stopGrace, stop)
	}()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		copyLines(out, output, names.fromServer)
		output.Close()
	}()
	err = command.Wait()
	feed.Close()
	<-copied
	if ctx.Err() != nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

func copyLines(to io.Writer, from io.Reader, change func([]byte) []byte) {
	eachLine(from, func(line []byte) bool {
		_, err := to.Write(append(change(line), '\n'))
		return err == nil
	})
}

// eachLine has no limit on a line's length: one message may hold a whole image.
func eachLine(from io.Reader, visit func(line []byte) bool) {
	reader := bufio.NewReaderSize(from, 64<<10)
	for {
		line, err := reader.ReadBytes('\n')
		if line = bytes.TrimSpace(line); len(line) > 0 && !visit(line) || err != nil {
			return
		}
	}
}

// command prepares one of the server's programs, with its variables over the inherited ones.
func (s Server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.WaitDelay = s.Cwd, stopGrace
	command.Env = append(os.Environ(), RelayVariable+"=")
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}
