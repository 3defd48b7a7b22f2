package mcp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const connectTimeout = 30 * time.Second

// remoteRelay outlives its connections: a host does not restart a stdio server,
// so after a lost stream the relay connects again and repeats the handshake.
type remoteRelay struct {
	server  Server
	names   *renamer
	headers *headerTransport

	// Only the goroutine that reads the host uses these.
	link      *link
	handshake []jsonrpc.Message

	outMu sync.Mutex
	out   io.Writer
}

// link is one connection, with the host's calls that wait on it.
type link struct {
	sdk.Connection
	lost chan struct{}

	mu      sync.Mutex
	waiting map[jsonrpc.ID]func(*jsonrpc.Response)
}

func relayRemote(ctx context.Context, server Server, names *renamer, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &remoteRelay{server: server, names: names, headers: newHeaderTransport(server), out: out}
	// The host's end must be seen even while a send is stuck.
	lines := make(chan []byte, 64)
	go func() {
		eachLine(in, func(line []byte) bool {
			select {
			case lines <- line:
				return true
			case <-ctx.Done():
				return false
			}
		})
		close(lines)
		time.AfterFunc(stopGrace, stop)
	}()
	defer func() {
		if r.link != nil {
			r.link.Close()
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case line, open := <-lines:
			if !open {
				r.drain(ctx)
				return nil
			}
			if message, err := jsonrpc.DecodeMessage(names.fromHost(line)); err == nil {
				r.send(ctx, message)
			}
		}
	}
}

// drain lets the answers that are under way arrive.
func (r *remoteRelay) drain(ctx context.Context) {
	for r.link != nil && ctx.Err() == nil {
		r.link.mu.Lock()
		idle := len(r.link.waiting) == 0
		r.link.mu.Unlock()
		if idle {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *remoteRelay) send(ctx context.Context, message jsonrpc.Message) {
	request, _ := message.(*jsonrpc.Request)
	if request != nil && request.Method == "initialize" {
		r.handshake = nil
	}
	err := r.connect(ctx)
	switch {
	case request == nil || !request.IsCall():
		if err == nil {
			_ = r.link.Write(ctx, message) // nobody waits for an answer; a lost link fails the next call
		}
	case err != nil:
		r.toHost(r.failure(request.ID, err))
	default:
		r.call(ctx, r.link, request, func(response *jsonrpc.Response) { r.toHost(response) })
	}
	if request != nil && (request.Method == "initialize" || request.Method == "notifications/initialized") {
		r.handshake = append(r.handshake, request)
	}
}

// call sends in the background, because a server may hold the POST until its tool is done.
func (r *remoteRelay) call(ctx context.Context, l *link, request *jsonrpc.Request, answer func(*jsonrpc.Response)) {
	l.mu.Lock()
	l.waiting[request.ID] = func(response *jsonrpc.Response) {
		if request.Method == "initialize" {
			r.headers.setProtocol(decode[string](decode[object](response.Result)["protocolVersion"]))
		}
		answer(response)
	}
	l.mu.Unlock()
	go func() {
		err := l.Write(ctx, request)
		if err == nil && l.isLost() {
			err = errLost
		}
		if err != nil {
			l.settle(r.failure(request.ID, err))
		}
	}()
}

var errLost = errors.New("the connection was lost; try again")

func (r *remoteRelay) connect(ctx context.Context) error {
	if r.link != nil && !r.link.isLost() {
		return nil
	}
	setup, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	connection, err := r.server.remoteTransport(r.headers).Connect(setup)
	if err != nil {
		return err
	}
	r.link = &link{Connection: connection, lost: make(chan struct{}), waiting: map[jsonrpc.ID]func(*jsonrpc.Response){}}
	go r.receive(ctx, r.link)
	for _, message := range r.handshake {
		if err := r.repeat(setup, message.(*jsonrpc.Request)); err != nil {
			r.link.Close()
			r.link = nil
			return err
		}
	}
	return nil
}

// repeat sends a part of the handshake again. The host has had its answer already.
func (r *remoteRelay) repeat(ctx context.Context, request *jsonrpc.Request) error {
	if !request.IsCall() {
		return r.link.Write(ctx, request)
	}
	answered := make(chan error, 1)
	r.call(ctx, r.link, request, func(response *jsonrpc.Response) { answered <- response.Error })
	select {
	case err := <-answered:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *remoteRelay) receive(ctx context.Context, l *link) {
	message, err := l.Read(ctx)
	for ; err == nil; message, err = l.Read(ctx) {
		if response, ok := message.(*jsonrpc.Response); ok {
			l.settle(response)
		} else {
			r.toHost(message)
		}
	}
	close(l.lost)
	if errors.Is(err, io.EOF) {
		err = errLost
	}
	l.mu.Lock()
	for id, answer := range l.waiting {
		answer(r.failure(id, err))
	}
	clear(l.waiting)
	l.mu.Unlock()
	l.Close()
}

// settle gives a call its one answer.
func (l *link) settle(response *jsonrpc.Response) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if answer, ok := l.waiting[response.ID]; ok {
		delete(l.waiting, response.ID)
		answer(response)
	}
}

func (l *link) isLost() bool {
	select {
	case <-l.lost:
		return true
	default:
		return false
	}
}

func (r *remoteRelay) failure(id jsonrpc.ID, err error) *jsonrpc.Response {
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: r.server.explain(err).Error()}}
}

func (r *remoteRelay) toHost(message jsonrpc.Message) {
	if line, err := jsonrpc.EncodeMessage(message); err == nil {
		r.outMu.Lock()
		defer r.outMu.Unlock()
		_, _ = r.out.Write(append(r.names.fromServer(line), '\n')) // a host that is gone also closes the input
	}
}
