package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"c4o/cmd/internal/state"
)

// readFile decodes one of c4o's settings files and returns it as written.
func readFile(name string, into any) ([]byte, error) {
	written, err := state.ReadOptional(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	if err := state.CheckVersion(name, written, formatVersion); err != nil {
		return nil, err
	}
	return written, state.DecodeEdited(name, written, into)
}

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
		return errors.New("an option's value must be text, a number, true, false or a list")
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
