package bridge

import (
	"bufio"
	"context"
	"errors"
	"io"
	"testing"

	"github.com/segmentio/encoding/json"
)

// echoes answers with the prompt's text, after asking the shim if the method is "slow".
type echoes struct{ *link }

func (echoes) hear(context.Context, []byte) {}

func (e *echoes) answer(ctx context.Context, method string, params []byte) (any, error) {
	var event promptEvent
	err := json.Unmarshal(params, &event)
	if method == "slow" {
		err = errors.Join(err, e.call(ctx, "ask", nil, &event.Text))
	}
	return promptReply{Text: event.Text}, err
}

func TestLinkAnswersOutOfOrderAndCallsBack(t *testing.T) {
	in, toBridge := io.Pipe()
	fromBridge, out := io.Pipe()
	e := &echoes{}
	e.link = newLink(in, out, e)
	go e.read(t.Context())
	replies := bufio.NewScanner(fromBridge)
	for _, exchange := range [][2]string{
		{`{"id":7,"method":"slow","params":{}}`, `{"id":1,"method":"ask"}`},
		// To the shim a missing result is no answer.
		{`{"id":0,"method":"quick","params":{}}`, `{"id":0,"result":{}}`},
		// A tool's output may be cut in the middle of a character.
		{`{"id":8,"method":"quick","params":{"text":"a\ud83d\n<b>"}}`, `{"id":8,"result":{"text":"a` + "\ufffd" + `\n<b>"}}`},
		{`{"id":1,"result":"late"}`, `{"id":7,"result":{"text":"late"}}`},
		{`{"id":9,"method":"slow","params":{}}`, `{"id":2,"method":"ask"}`},
		{`{"id":2,"error":{"message":"no"}}`, `{"id":9,"error":{"message":"no"}}`},
	} {
		if _, err := io.WriteString(toBridge, exchange[0]+"\n"); err != nil || !replies.Scan() || replies.Text() != exchange[1] {
			t.Fatalf("%s got %s (%v), want %s", exchange[0], replies.Text(), err, exchange[1])
		}
	}
	_ = toBridge.Close()
	<-e.closed
}
