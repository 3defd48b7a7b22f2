package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"c4o/cmd/internal/state"
	"c4o/spec"
)

// readFile decodes one of c4o's settings files and returns it as written.
func readFile(name string, into any) ([]byte, error) {
	written, err := state.ReadOptional(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	var header struct {
		Version json.Number `json:"version"`
	}
	if err := Decode(name, written, &header); err != nil {
		return nil, err
	}
	if format, _ := header.Version.Float64(); format > formatVersion {
		return nil, fmt.Errorf("%s was written by a newer c4o (format %v); upgrade c4o", name, header.Version)
	}
	return written, Decode(name, written, into)
}

// Decode reads a settings file, in which nothing at all counts as an empty
// object. Its errors quote no value, since the file may hold a secret.
func Decode(name string, written []byte, into any) error {
	if !utf8.Valid(written) {
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	data := spec.StandardJSON(written)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	err := json.Unmarshal(data, into)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	wrong, isWrong := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case isSyntax:
		return fmt.Errorf("%s:%d: this is not valid JSON; look for a missing comma, quote or bracket", name, line(syntax.Offset))
	case isWrong && wrong.Field == "":
		return fmt.Errorf("%s must hold one JSON object; correct it", name)
	case isWrong:
		return fmt.Errorf("%s:%d: %q holds a value of the wrong type; correct or remove it", name, line(wrong.Offset), wrong.Field)
	case errors.Is(err, errObjectValue):
		return fmt.Errorf("%s: %w; correct it", name, err)
	default: // json.Number's error quotes the value
		return fmt.Errorf("%s: \"version\" must be a number; correct it", name)
	}
}

var errObjectValue = errors.New("an option's value must be text, a number, true, false or a list")

// Text is an option's value as plugins get it, whichever JSON type it was written in.
type Text struct {
	value string
	set   bool
}

func (t Text) String() string { return t.value }

// UnmarshalJSON takes any value but an object.
func (t *Text) UnmarshalJSON(data []byte) error {
	t.set = string(data) != "null"
	switch data[0] {
	case '"':
		err := json.Unmarshal(data, &t.value)
		t.value = strings.TrimSpace(t.value)
		return err
	case '[':
		var items list
		err := json.Unmarshal(data, &items)
		t.value = strings.Join(items, ",")
		return err
	case '{':
		return errObjectValue
	}
	if t.set {
		t.value = string(data)
	}
	return nil
}

// list is a JSON array, or one text with commas.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		var whole Text
		err := json.Unmarshal(data, &whole)
		if whole.set {
			*l = SplitList(whole.value)
		}
		return err
	}
	var items []Text
	err := json.Unmarshal(data, &items)
	for _, item := range items {
		*l = append(*l, item.value)
	}
	return err
}

// SplitList splits "a, b" into its items.
func SplitList(value string) []string {
	items := []string{}
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
