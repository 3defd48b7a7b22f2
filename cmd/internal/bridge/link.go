package bridge

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/segmentio/encoding/json"
)

// link is the pipe to the shim: a frame of JSON per line, and calls both ways.
// A JSON-RPC library decodes each frame several times, which doubles the cost of a round trip.
type link struct {
	in      *bufio.Reader
	handler handler
	closed  chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan frame
}

type handler interface {
	// answer may take long; other frames are read meanwhile.
	answer(ctx context.Context, method string, params []byte) (any, error)
	// hear takes notifications in their order, and must not wait.
	hear(ctx context.Context, params []byte)
}

// frame is a request, a reply, or without an id a notification.
type frame struct {
	ID             *int64
	Method         string
	Params, Result json.RawMessage
	Error          *struct{ Message string }
}

type outgoing struct {
	ID     *int64 `json:"id,omitempty"`
	Method string `json:"method,omitempty"`
	Params any    `json:"params,omitempty"`
	Result any    `json:"result,omitempty"`
	Error  any    `json:"error,omitempty"`
}

func newLink(in io.Reader, out io.Writer, h handler) *link {
	return &link{in: bufio.NewReaderSize(in, 64<<10), out: out, handler: h, closed: make(chan struct{}), waiting: map[int64]chan frame{}}
}

// read answers the next request itself and leaves the reading to a successor,
// so that no answer waits for a thread to wake.
func (l *link) read(ctx context.Context) {
	for {
		var f frame
		line, err := l.in.ReadBytes('\n')
		if err == nil {
			_, err = json.Parse(line, &f, json.DontCopyRawMessage)
		}
		switch {
		case err != nil:
			close(l.closed)
			return
		case f.ID == nil:
			l.handler.hear(ctx, f.Params)
		case f.Method == "":
			if caller := l.take(*f.ID); caller != nil {
				caller <- f
			}
		default:
			go l.read(ctx)
			l.reply(ctx, f)
			return
		}
	}
}

func (l *link) reply(ctx context.Context, request frame) {
	result, err := l.handler.answer(ctx, request.Method, request.Params)
	if err == nil {
		err = l.send(outgoing{ID: request.ID, Result: result})
	}
	if err != nil {
		_ = l.send(outgoing{ID: request.ID, Error: object{"message": err.Error()}}) // fails only when the host is gone
	}
}

func (l *link) send(f outgoing) error {
	line, err := json.Append(make([]byte, 0, 512), f, json.SortMapKeys)
	if err != nil {
		return err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err = l.out.Write(append(line, '\n'))
	return err
}

// call asks the shim, and decodes its answer into result unless that is nil.
func (l *link) call(ctx context.Context, method string, params, result any) error {
	answered := make(chan frame, 1)
	l.mu.Lock()
	l.lastID++
	id := l.lastID
	l.waiting[id] = answered
	l.mu.Unlock()
	defer l.take(id)
	if err := l.send(outgoing{ID: &id, Method: method, Params: params}); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-l.closed:
		return errors.New("OpenCode is gone")
	case reply := <-answered:
		if reply.Error != nil {
			return errors.New(reply.Error.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(reply.Result, result)
	}
}

func (l *link) take(id int64) chan frame {
	l.mu.Lock()
	defer l.mu.Unlock()
	caller := l.waiting[id]
	delete(l.waiting, id)
	return caller
}
