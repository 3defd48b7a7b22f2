package spec

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	kindNull kind = iota
	kindString
	kindNumber
	kindBool
	kindList
	kindMap
)

func (k kind) String() string {
	return [...]string{"empty", "text", "a number", "true or false", "a list", "an object"}[k]
}

// node is a JSON or YAML value with its place. A nil node is an absent value.
type node struct {
	kind    kind
	text    string // of a scalar
	raw     string // as written: all of a JSON value, the first line of a YAML one
	rescued bool   // not valid YAML, so taken as plain text
	items   []*node
	members []member
	at      Position
}

type member struct {
	key   string
	at    Position
	value *node
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

func (n *node) isScalar() bool { return n.is(kindString) || n.is(kindNumber) || n.is(kindBool) }

// get returns a key's value; null counts as absent.
func (n *node) get(key string) *node {
	if found := n.member(key); found != nil && found.value.kind != kindNull {
		return found.value
	}
	return nil
}

func (n *node) member(key string) *member {
	for i, m := range n.all() {
		if m.key == key {
			return &n.members[i]
		}
	}
	return nil
}

func (n *node) all() []member {
	if n == nil {
		return nil
	}
	return n.members
}

// each returns a list's items, or the lone value that stands in for a list.
func (n *node) each() []*node {
	switch {
	case n == nil:
		return nil
	case n.kind == kindList:
		return n.items
	default:
		return []*node{n}
	}
}

func (n *node) keys() Keys {
	keys := make(Keys, len(n.all()))
	for _, m := range n.all() {
		keys[m.key] = m.at
	}
	return keys
}

// json returns the value as JSON, or nil if it is absent.
func (n *node) json() []byte {
	if n == nil {
		return nil
	}
	data, _ := json.Marshal(n.plain()) // plain holds nothing that can fail
	return data
}

// plain returns the value as encoding/json would have decoded it.
func (n *node) plain() any {
	switch n.kind {
	case kindNull:
		return nil
	case kindBool:
		return strings.EqualFold(n.text, "true")
	case kindList:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.plain()
		}
		return items
	case kindMap:
		members := make(map[string]any, len(n.members))
		for _, m := range n.members {
			members[m.key] = m.value.plain()
		}
		return members
	}
	if n.kind == kindNumber && json.Valid([]byte(n.text)) {
		return json.RawMessage(n.text)
	}
	return n.text
}

// reader takes typed values out of nodes and collects what is wrong with them.
type reader struct {
	problems []Problem
}

func (r *reader) report(code Code, at Position, format string, args ...any) *Problem {
	r.problems = append(r.problems, Problem{Code: code, Position: at, Message: fmt.Sprintf(format, args...)})
	return &r.problems[len(r.problems)-1]
}

func (r *reader) wrongType(key string, value *node, want string) {
	r.report(CodeInvalidValue, value.at, "%q must be %s, so this value is ignored", key, want).Fix = "Write it as " + want + "."
}

func (r *reader) text(parent *node, key string) string {
	value := parent.get(key)
	if value == nil {
		return ""
	}
	if !value.isScalar() {
		r.wrongType(key, value, "text")
	}
	return value.text
}

// word is text in which white space at either end can only be a slip.
func (r *reader) word(parent *node, key string) string {
	return strings.TrimSpace(r.text(parent, key))
}

func (r *reader) texts(parent *node, key string) []string {
	var texts []string
	for _, item := range parent.get(key).each() {
		if !item.isScalar() {
			r.wrongType(key, item, "a list of texts")
			continue
		}
		texts = append(texts, item.text)
	}
	return texts
}

func (r *reader) object(parent *node, key string) *node {
	value := parent.get(key)
	if value != nil && value.kind != kindMap {
		r.wrongType(key, value, "an object")
		return nil
	}
	return value
}

func (r *reader) textMap(parent *node, key string) map[string]string {
	object := r.object(parent, key)
	if len(object.all()) == 0 {
		return nil
	}
	texts := make(map[string]string, len(object.members))
	for _, m := range object.members {
		texts[m.key] = r.text(&node{members: []member{m}}, m.key)
	}
	return texts
}

func (r *reader) flag(parent *node, key string, absent bool) bool {
	return r.guardFlag(parent, key, absent, absent)
}

// guardFlag is flag for a key whose safe side, taken when its value makes no
// sense, is not its default.
func (r *reader) guardFlag(parent *node, key string, absent, safe bool) bool {
	value := parent.get(key)
	if value == nil {
		return absent
	}
	switch strings.ToLower(strings.TrimSpace(value.text)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	r.report(CodeInvalidValue, value.at, "%q is neither true nor false, so it counts as %t", key, safe).Fix = "Write true or false."
	return safe
}

func (r *reader) number(parent *node, key string) *float64 {
	value := parent.get(key)
	if value == nil {
		return nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(value.text), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		r.wrongType(key, value, "a number")
		return nil
	}
	return &number
}

// positive returns 0 for a number that is absent or unusable.
func (r *reader) positive(parent *node, key string) float64 {
	number := r.number(parent, key)
	if number == nil {
		return 0
	}
	if *number <= 0 {
		r.wrongType(key, parent.get(key), "a number above 0")
		return 0
	}
	return min(*number, math.MaxInt32)
}

func (r *reader) unknownKeys(object *node, where string, known []string) {
	for _, m := range object.all() {
		if !slices.Contains(known, m.key) {
			r.report(CodeUnknownKey, m.at, "%s key %q is unknown and has no effect", where, m.key).Fix = Suggest(m.key, known)
		}
	}
}

// lastWins drops, and reports, every member whose key comes again.
func (r *reader) lastWins(members []member) []member {
	places := make(map[string]int)
	kept := members[:0]
	for _, m := range members {
		if i, again := places[m.key]; again {
			r.report(CodeDuplicateKey, kept[i].at, "%q is given again further on, so this value is lost", m.key)
			kept[i] = m
			continue
		}
		places[m.key] = len(kept)
		kept = append(kept, m)
	}
	return kept
}
