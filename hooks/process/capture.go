package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// pipeGrace is how long output may trail a command's exit. Without a limit, a
	// background child that holds the pipe would stall the caller.
	pipeGrace = 50 * time.Millisecond
	// lateReads bounds the reads that empty a pipe after the grace.
	lateReads = 64
	chunkSize = 32 << 10
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

type captureLimits struct {
	keep  int
	tail  bool
	flood int64
}

// capture reads one pipe to its end and keeps a bounded part of it.
type capture struct {
	captureLimits
	pipe      *os.File
	flooded   func()
	firstLine func([]byte)
	done      chan struct{}

	mutex    sync.Mutex
	data     []byte
	total    int64
	finished bool
}

func startCapture(pipe *os.File, limits captureLimits, flooded func(), firstLine func([]byte)) *capture {
	c := &capture{captureLimits: limits, pipe: pipe, flooded: flooded, firstLine: firstLine, done: make(chan struct{})}
	go c.read()
	return c
}

func (c *capture) read() {
	defer c.pipe.Close()
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	var err error
	for err == nil {
		err = c.readChunk(chunk[:])
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		close(c.done)
		return
	}
	// On a busy machine the grace can pass while the command's own output is still unread.
	for range lateReads {
		if c.pipe.SetReadDeadline(time.Now().Add(5*time.Millisecond)) != nil || c.readChunk(chunk[:]) != nil {
			break
		}
	}
	close(c.done)
	// Closing now would kill the background child at its next write.
	_ = c.pipe.SetReadDeadline(time.Time{})
	_, _ = io.CopyN(io.Discard, c.pipe, max(c.flood, 1<<30))
}

func (c *capture) readChunk(chunk []byte) error {
	n, err := c.pipe.Read(chunk)
	chunk = chunk[:n]
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.finished {
		return err
	}
	if c.total += int64(n); c.flood > 0 && c.total > c.flood {
		c.flooded()
	}
	if !c.tail {
		c.data = append(c.data, chunk[:min(n, c.keep-len(c.data))]...)
	} else if c.data = append(c.data, chunk...); len(c.data) > c.keep {
		c.data = c.data[len(c.data)-c.keep:]
	}
	if c.firstLine != nil && bytes.IndexByte(chunk, '\n') >= 0 {
		line, _, _ := bytes.Cut(c.data, []byte("\n"))
		c.firstLine(line)
		c.firstLine = nil
	}
	return err
}

// finish waits for the pipe's end or the deadline, and returns what was kept.
func (c *capture) finish(deadline time.Time) []byte {
	var giveUp <-chan time.Time
	if errors.Is(c.pipe.SetReadDeadline(deadline), os.ErrNoDeadline) {
		giveUp = time.After(time.Until(deadline) + pipeGrace)
	}
	select {
	case <-c.done:
	case <-giveUp:
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.finished = true
	return c.data
}

// truncated may be called after finish.
func (c *capture) truncated() bool { return c.total > int64(len(c.data)) }
