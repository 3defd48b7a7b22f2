package prompt

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"c4o/cmd/internal/terminal"
)

// Item is one line of a picker.
type Item struct{ Name, Detail string }

// Picker lets a person search a list and mark some of it.
type Picker struct {
	Title string
	Items []Item
	// Rank tells whether an item matches a search, and how well; lower is better.
	Rank func(item int, search string) (rank int, matched bool)

	search      []rune
	shown       []int // indexes of Items
	cursor, top int   // indexes of shown
	marked      map[int]bool
}

const (
	enterScreen = "\x1b[?1049h\x1b[?7l" // without wrapping, the terminal cuts long lines whatever their script
	leaveScreen = "\x1b[?7h\x1b[?1049l"
	frameLines  = 4 // the title, the search, a blank line and the help
)

// Run returns the names that were marked, or else the one under the cursor.
func (p *Picker) Run(ctx context.Context, streams terminal.Streams) ([]string, error) {
	p.marked = map[int]bool{}
	p.filter()
	_, _ = io.WriteString(streams.Err, enterScreen)
	defer func() { _, _ = io.WriteString(streams.Err, leaveScreen) }()
	return raw(ctx, streams, func() ([]string, error) {
		for keys := bufio.NewReader(streams.In); ; {
			_, height := size(streams)
			rows := max(height-frameLines, 1)
			if keys.Buffered() == 0 {
				_, _ = io.WriteString(streams.Err, p.frame(rows))
			}
			key, err := readKey(keys)
			if err != nil || key == "\x1b" || key == "\x03" || key == "\x04" {
				return nil, ErrCancelled
			}
			if names := p.chosen(); (key == "\r" || key == "\n") && len(names) > 0 {
				return names, nil
			}
			p.press(key, rows)
		}
	})
}

// readKey returns one character, or the whole sequence of a special key.
func readKey(keys *bufio.Reader) (string, error) {
	first, _, err := keys.ReadRune()
	key := string(first)
	for first == '\x1b' && err == nil && keys.Buffered() > 0 {
		var next byte
		next, err = keys.ReadByte()
		if key += string(next); len(key) > 2 && next >= '@' || len(key) == 2 && next != '[' && next != 'O' {
			break
		}
	}
	return key, err
}

func (p *Picker) press(key string, rows int) {
	switch key {
	case "\x1b[A", "\x1bOA", "\x10":
		p.cursor--
	case "\x1b[B", "\x1bOB", "\x0e":
		p.cursor++
	case "\x1b[5~":
		p.cursor -= rows
	case "\x1b[6~":
		p.cursor += rows
	case " ", "\t":
		if len(p.shown) > 0 {
			p.marked[p.shown[p.cursor]] = !p.marked[p.shown[p.cursor]]
		}
	case "\x7f", "\b":
		p.search = p.search[:max(len(p.search)-1, 0)]
		p.filter()
	case "\x15":
		p.search = nil
		p.filter()
	default:
		if typed := []rune(key); len(typed) == 1 && unicode.IsPrint(typed[0]) {
			p.search = append(p.search, typed[0])
			p.filter()
		}
	}
	p.cursor = max(min(p.cursor, len(p.shown)-1), 0)
}

func (p *Picker) filter() {
	ranks := make([]int, len(p.Items))
	p.shown, p.cursor, p.top = p.shown[:0], 0, 0
	for i := range p.Items {
		var matched bool
		if ranks[i], matched = p.Rank(i, string(p.search)); matched {
			p.shown = append(p.shown, i)
		}
	}
	slices.SortStableFunc(p.shown, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
}

func (p *Picker) markedNames() (names []string) {
	for i, item := range p.Items {
		if p.marked[i] {
			names = append(names, item.Name)
		}
	}
	return names
}

func (p *Picker) chosen() []string {
	if names := p.markedNames(); len(names) > 0 || len(p.shown) == 0 {
		return names
	}
	return []string{p.Items[p.shown[p.cursor]].Name}
}

func (p *Picker) frame(rows int) string {
	p.top = max(min(p.top, p.cursor), p.cursor-rows+1)
	visible := p.shown[p.top:min(p.top+rows, len(p.shown))]
	width := 0
	for _, i := range visible {
		width = max(width, len([]rune(p.Items[i].Name)))
	}
	search := "Search: " + string(p.search)
	lines := []string{fmt.Sprintf("\x1b[1m%s\x1b[0m  %d of %d shown, %d marked", terminal.Line(p.Title), len(p.shown), len(p.Items), len(p.markedNames())), search + "\x1b7"}
	for row, i := range visible {
		pointer, box := "  ", "[ ]"
		if p.top+row == p.cursor {
			pointer = "\x1b[1m> "
		}
		if p.marked[i] {
			box = "[x]"
		}
		lines = append(lines, fmt.Sprintf("%s%s %-*s\x1b[0m  \x1b[2m%s\x1b[0m", pointer, box, width, terminal.Line(p.Items[i].Name), terminal.Line(p.Items[i].Detail)))
	}
	lines = append(lines, "", "Type to search, arrows to move, Space to mark, Enter to go on, Esc to cancel")
	return "\x1b[H\x1b[2K" + strings.Join(lines, "\r\n\x1b[2K") + "\x1b[J\x1b8"
}

// Status replaces the terminal's last line with text; "" clears it.
func Status(streams terminal.Streams, text string) {
	_, _ = io.WriteString(streams.Err, "\r\x1b[2K\x1b[?7l"+terminal.Line(text)+"\x1b[?7h")
}
