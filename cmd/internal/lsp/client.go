package lsp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"c4o/hooks/process"
)

const (
	writeTimeout    = 5 * time.Second // a server that reads nothing for this long is stuck
	shutdownTimeout = 500 * time.Millisecond
)

type object = map[string]any

// client is one running language server.
type client struct {
	server Server
	root   string
	child  *process.Child
	conn   *jsonrpc2.Conn
	board  *board

	ready chan struct{} // closed after a successful initialize
	pulls bool          // the server wants to be asked for diagnostics
	ended chan struct{} // closed once the process is gone
	cause string        // why it ended

	mutex sync.Mutex // held while documents are sent
	open  []*document
	seen  map[string]stamp // the workspace's files, as the server knows them
	edits int
}

func startClient(server Server, project string, family *process.Family) (*client, error) {
	root := server.WorkspaceFolder
	if !filepath.IsAbs(root) {
		root = filepath.Join(project, root)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("its workspaceFolder %s is not a folder", root)
	}
	env := os.Environ()
	for name, value := range server.Env {
		env = append(env, name+"="+value)
	}
	child, err := process.Start(process.Command{Path: server.Command, Args: server.Args, Dir: root, Env: env, Family: family})
	if err != nil {
		return nil, err
	}
	c := &client{server: server, root: root, child: child, board: newBoard(), ready: make(chan struct{}), ended: make(chan struct{})}
	stream := jsonrpc2.NewBufferedStream(pipes{child}, jsonrpc2.VSCodeObjectCodec{})
	c.conn = jsonrpc2.NewConn(context.Background(), stream, c, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	go c.live()
	return c, nil
}

// pipes is the server's stdio as one stream.
type pipes struct{ child *process.Child }

func (p pipes) Read(data []byte) (int, error) { return p.child.Stdout.Read(data) }

func (p pipes) Write(data []byte) (int, error) {
	_ = p.child.Stdin.SetWriteDeadline(time.Now().Add(writeTimeout))
	n, err := p.child.Stdin.Write(data)
	if err != nil {
		p.Close() // half a message spoils the stream
	}
	return n, err
}

func (p pipes) Close() error { return errors.Join(p.child.Stdin.Close(), p.child.Stdout.Close()) }

// live sees the server through from initialize to its end.
func (c *client) live() {
	defer close(c.ended)
	exited, complaint := make(chan int, 1), make(chan string, 1)
	go func() {
		exited <- c.child.Wait()
		_ = c.child.Stdout.SetReadDeadline(time.Now()) // a child of the server may hold the pipe
	}()
	go func() { complaint <- lastLine(c.child.Stderr) }()

	err := c.initialize()
	if err == nil {
		close(c.ready)
		<-c.conn.DisconnectNotify()
	}
	c.conn.Close()
	c.child.Stop()
	code := <-exited
	c.child.Release()
	giveUp := time.AfterFunc(shutdownTimeout, func() { c.child.Stderr.Close() })
	defer giveUp.Stop()
	c.cause = strings.TrimSuffix(fmt.Sprintf("exit %d: %s", code, <-complaint), ": ")
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		c.cause = refusal.Message
	} else if errors.Is(err, context.DeadlineExceeded) {
		c.cause = fmt.Sprintf("it did not start within %v", c.server.StartupTimeout)
	}
}

func lastLine(stderr io.ReadCloser) (last string) {
	defer stderr.Close()
	for lines := bufio.NewReaderSize(stderr, 300); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return strings.ToValidUTF8(last, "")
		}
		last = cmp.Or(strings.TrimSpace(string(line)), last)
	}
}

func (c *client) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

func (c *client) folders() []object {
	return []object{{"uri": fileURI(c.root), "name": filepath.Base(c.root)}}
}

func (c *client) initialize() error {
	ctx, cancel := context.WithTimeout(context.Background(), c.server.StartupTimeout)
	defer cancel()
	c.seen = c.scan(nil)
	params := object{
		"processId": os.Getpid(), "clientInfo": object{"name": "c4o"},
		"rootUri": fileURI(c.root), "rootPath": c.root, "workspaceFolders": c.folders(),
		"initializationOptions": json.RawMessage(cmp.Or(string(c.server.InitializationOptions), "{}")),
		"capabilities": object{
			"workspace": object{"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": object{}},
			"textDocument": object{
				"synchronization": object{"didSave": true}, "publishDiagnostics": object{"versionSupport": true}, "diagnostic": object{},
			},
		},
	}
	var result struct {
		Capabilities struct{ DiagnosticProvider any }
	}
	if err := c.conn.Call(ctx, "initialize", params, &result); err != nil {
		return err
	}
	c.pulls = result.Capabilities.DiagnosticProvider != nil && result.Capabilities.DiagnosticProvider != false
	c.notify("initialized", object{})
	c.notify("workspace/didChangeConfiguration", object{"settings": json.RawMessage(cmp.Or(string(c.server.Settings), "{}"))})
	return nil
}

// notify has no error: a failed write closes the connection, which live sees.
func (c *client) notify(method string, params any) {
	_ = c.conn.Notify(context.Background(), method, params)
}

// Handle takes the server's notifications and answers its requests.
func (c *client) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params struct {
		publication
		Items []struct{ Section string }
	}
	understood := request.Params != nil && json.Unmarshal(*request.Params, &params) == nil
	var result any
	switch request.Method {
	case "textDocument/publishDiagnostics":
		if understood {
			c.board.publish(params.publication, pushed)
		}
	case "workspace/configuration":
		sections := make([]any, len(params.Items))
		for i, item := range params.Items {
			sections[i] = section(c.server.Settings, item.Section)
		}
		result = sections
	case "workspace/workspaceFolders":
		result = c.folders()
	case "workspace/applyEdit":
		result = object{"applied": false}
	}
	if !request.Notif {
		// Reading must go on while this waits for its turn to write.
		go func() { _ = conn.Reply(ctx, request.ID, result) }()
	}
}

// section picks a dotted part of the settings.
func section(settings json.RawMessage, name string) (value any) {
	_ = json.Unmarshal(settings, &value) // no settings are null
	if all, _ := value.(object); all[name] != nil {
		return all[name]
	}
	for key := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' }) {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}

// stop asks the server to leave, then makes it.
func (c *client) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	context.AfterFunc(ctx, func() { pipes{c.child}.Close() })
	if c.conn.Call(ctx, "shutdown", nil, nil) == nil {
		c.notify("exit", nil)
	}
	<-c.ended
}
