// Package journal is an append-only, hash-chained, synced file of events.
package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
)

const (
	version    = 1
	hashMember = `,"hash":"`
)

type entry struct {
	Version int             `json:"v"`
	Seq     int64           `json:"seq"`
	Prev    string          `json:"prev"`
	At      time.Time       `json:"at"`
	Type    string          `json:"type"`
	Data    json.RawMessage `json:"data"`
}

// Encode makes the line that follows head.
func Encode(head core.Stamp, at time.Time, event core.Event) (line []byte, stamp core.Stamp) {
	body := digest.Compact(entry{version, head.Seq + 1, head.Hash, at, event.Type(), digest.Compact(event)})
	body = body[:len(body)-1]
	stamp = core.Stamp{Seq: head.Seq + 1, At: at, Hash: digest.Bytes(body)}
	return append(body, hashMember+stamp.Hash+"\"}\n"...), stamp
}

// End describes where reading stopped.
type End struct {
	Intact int64       // bytes of whole, chained entries
	Torn   bool        // the rest is one unfinished line
	Fault  *core.Fault // the rest is damaged
}

// Read passes each intact entry to visit. An error is a failure to read, not damage.
func Read(from io.Reader, visit func(core.Stamp, core.Event)) (End, error) {
	reader := bufio.NewReaderSize(from, 1<<16)
	var end End
	var head core.Stamp
	for {
		line, err := reader.ReadBytes('\n')
		switch {
		case errors.Is(err, io.EOF) && head.Seq == 0:
			return End{Fault: &core.Fault{Message: "it has no first entry"}}, nil
		case errors.Is(err, io.EOF):
			end.Torn = len(line) > 0
			return end, nil
		case err != nil:
			return end, err
		}
		var event core.Event
		if head, event, end.Fault = decode(head, line); end.Fault != nil {
			return end, nil
		}
		visit(head, event)
		end.Intact += int64(len(line))
	}
}

func decode(head core.Stamp, line []byte) (core.Stamp, core.Event, *core.Fault) {
	fault := func(what string) (core.Stamp, core.Event, *core.Fault) {
		return head, nil, &core.Fault{Message: fmt.Sprintf("line %d %s", head.Seq+1, what)}
	}
	var read entry
	err := json.Unmarshal(line, &read)
	if read.Version > version {
		return head, nil, &core.Fault{Message: fmt.Sprintf("line %d has format %d, and this c4o knows only %d", head.Seq+1, read.Version, version), Newer: true}
	}
	cut := bytes.LastIndex(line, []byte(hashMember))
	if err != nil || cut < 0 || read.Version != version {
		return fault("is not a journal entry")
	}
	hash := digest.Bytes(line[:cut])
	if string(line[cut:]) != hashMember+hash+"\"}\n" {
		return fault("does not match its hash")
	}
	if read.Seq != head.Seq+1 || read.Prev != head.Hash {
		return fault("does not follow the line before it")
	}
	event := core.NewEvent(read.Type)
	if event == nil || json.Unmarshal(read.Data, event) != nil {
		return fault("holds no event that this c4o knows")
	}
	if started, isStart := event.(*core.Started); isStart != (read.Seq == 1) || isStart && started.Contract == nil {
		return fault("is out of place")
	}
	return core.Stamp{Seq: read.Seq, At: read.At, Hash: hash}, event, nil
}

// ReceiptLine is an entry that holds a receipt, not decoded yet.
type ReceiptLine []byte

// ReceiptLines finds a check's receipts, or all for "", in entries that Read has found intact.
// A quote inside a JSON string is escaped, so no text can pass for these members.
func ReceiptLines(intact []byte, checkID string) (found []ReceiptLine) {
	const typeWithin = 200 // bytes of an entry
	finished, ofCheck := []byte(`,"type":"finished",`), append([]byte(`"checkId":`), digest.Compact(checkID)...)
	for line := range bytes.Lines(intact) {
		if line[len(line)-1] == '\n' && bytes.Contains(line[:min(len(line), typeWithin)], finished) && (checkID == "" || bytes.Contains(line, ofCheck)) {
			found = append(found, line)
		}
	}
	return found
}

// Decode returns the receipt and when it was written.
func (l ReceiptLine) Decode() (core.Receipt, time.Time, error) {
	var read struct {
		At   time.Time    `json:"at"`
		Data core.Receipt `json:"data"`
	}
	err := json.Unmarshal(l, &read)
	return read.Data, read.At, err
}

// Append adds whole lines and waits for the disk. The caller holds the writer lock.
func Append(path string, lines []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(lines); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
