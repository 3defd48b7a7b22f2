package prompt

import (
	"errors"
	"strings"
	"testing"

	"c4o/cmd/internal/terminal"
)

func TestPicker(t *testing.T) {
	items := []Item{{"alpha", "\x1b]0;title\a"}, {"beta", ""}, {"гамма", ""}}
	for keys, want := range map[string]string{
		"\r":                   "alpha",
		"\x1b[B\x1b[B\x1b[B\r": "гамма",
		"га \x15be \r":         "beta гамма",
		"  \x1bOB\r":           "beta",
		"bex\r\x7f\r":          "beta",
		"\x1b":                 "",
		" \x03":                "",
	} {
		var screen strings.Builder
		picker := Picker{Items: items, Rank: func(item int, search string) (int, bool) { return 0, strings.Contains(items[item].Name, search) }}
		names, err := picker.Run(t.Context(), terminal.Streams{In: strings.NewReader(keys), Err: &screen})
		if strings.Join(names, " ") != want || errors.Is(err, ErrCancelled) != (want == "") {
			t.Errorf("%q: got %q, %v", keys, names, err)
		}
		if strings.Contains(screen.String(), "\x1b]") || !strings.HasSuffix(screen.String(), leaveScreen) {
			t.Errorf("%q: the screen got %q", keys, screen.String())
		}
	}
}

func TestLinesTypedAheadAreKeptAndASecretIsNotEchoed(t *testing.T) {
	var screen strings.Builder
	streams := terminal.Streams{In: strings.NewReader("y\rhunter2\r\x03"), Err: &screen}
	first, _ := Line(t.Context(), streams, "Go?", false)
	second, _ := Line(t.Context(), streams, "Token:", true)
	_, err := Line(t.Context(), streams, "More?", false)
	if first != "y" || second != "hunter2" || !errors.Is(err, ErrCancelled) || strings.Contains(screen.String(), "hunter2") {
		t.Errorf("got %q, %q, %v on %q", first, second, err, screen.String())
	}
}
