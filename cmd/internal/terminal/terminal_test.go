package terminal

import (
	"strings"
	"testing"
)

func TestS4_NoControlCodeReachesTheTerminal(t *testing.T) {
	const text = "a\x1b[2J\u009b\x7f\u202e\r\té\n"
	var out strings.Builder
	streams := Streams{Out: &out}
	streams.Printf("%s", text)
	if err := streams.JSONLine(text); err != nil {
		t.Fatal(err)
	}
	if want := "a\ufffd[2J\ufffd\ufffd\ufffd\ufffd\té\n" + `"a\u001b[2J\u009b\u007f\u202e\r\té\n"` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
