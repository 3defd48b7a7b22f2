// Package jsonedit changes values in a JSON file that people edit too. Comments,
// order, indentation, line ends and a byte order mark stay as they left them.
package jsonedit

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	blank         = " \t\r\n"
)

// Document is a parsed file, and its outermost object.
type Document struct {
	Object
	value  hujson.Value
	marked bool
}

// Object is a JSON object with the layout of the file that it stands in.
type Object struct {
	node                  *hujson.Object
	newline, indent, step string                      // indent is that of its closing brace
	name                  func(hujson.Literal) string // of a written key
}

// Parse reads a file that holds an object. A written key is found under the name that normal gives it.
func Parse(text []byte, normal func(key string) string) (*Document, error) {
	body, marked := bytes.CutPrefix(text, []byte(byteOrderMark))
	// The parser wants a last line comment to be ended. It also writes into its input.
	value, err := hujson.Parse(append(slices.Clone(body), '\n'))
	if err != nil {
		return nil, err
	}
	node, isObject := value.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("it does not hold a JSON object")
	}
	root := Object{node: node, newline: "\n", step: "  ", name: namer(normal)}
	if bytes.Contains(body, []byte("\r\n")) {
		root.newline = "\r\n"
	}
	root.step = root.memberIndent()
	return &Document{root, value, marked}, nil
}

// namer decodes each key once, since a change to every member looks at every key each time.
func namer(normal func(string) string) func(hujson.Literal) string {
	names := map[string]string{}
	return func(key hujson.Literal) string {
		name, known := names[string(key)]
		if !known {
			name = normal(key.String())
			names[string(key)] = name
		}
		return name
	}
}

// Bytes is the file with every change in it.
func (d *Document) Bytes() []byte {
	edited := bytes.TrimSuffix(d.value.Pack(), []byte("\n"))
	if d.marked {
		return append([]byte(byteOrderMark), edited...)
	}
	return edited
}

// index finds the last member of that name, which is the one that counts.
func (o Object) index(key string) int {
	wanted := o.name(hujson.String(key))
	for i := len(o.node.Members) - 1; i >= 0; i-- {
		if o.name(o.node.Members[i].Name.Value.(hujson.Literal)) == wanted {
			return i
		}
	}
	return -1
}

// Has reports whether the object has that member.
func (o Object) Has(key string) bool { return o.index(key) >= 0 }

// Empty reports whether the object holds neither a member nor a comment.
func (o Object) Empty() bool {
	return len(o.node.Members) == 0 && len(bytes.Trim(o.node.AfterExtra, blank)) == 0
}

// Child returns the object under key, making it if need be.
func (o Object) Child(key string) Object {
	if !o.Has(key) {
		o.add(key, &hujson.Object{})
	}
	value := &o.node.Members[o.index(key)].Value
	if _, isObject := value.Value.(*hujson.Object); !isObject { // null
		value.Value = &hujson.Object{}
	}
	o.node, o.indent = value.Value.(*hujson.Object), o.memberIndent()
	return o
}

// Set gives key a value. A new key goes last.
func (o Object) Set(key string, value hujson.ValueTrimmed) {
	if i := o.index(key); i >= 0 {
		o.node.Members[i].Value.Value = value
	} else {
		o.add(key, value)
	}
}

// Rename changes a member's key in its place, unless the new key is taken.
func (o Object) Rename(from, to string) {
	if i := o.index(from); i >= 0 && !o.Has(to) {
		o.node.Members[i].Name.Value = hujson.String(to)
	}
}

func (o Object) memberIndent() string {
	if len(o.node.Members) > 0 {
		before := o.node.Members[len(o.node.Members)-1].Name.BeforeExtra
		if end := bytes.LastIndexByte(before, '\n'); end >= 0 && len(bytes.Trim(before[end:], blank)) == 0 {
			return string(before[end+1:])
		}
	}
	return o.indent + o.step
}

func (o Object) add(key string, value hujson.ValueTrimmed) {
	// What stood before the closing brace is about the members so far.
	before := strings.TrimRight(string(o.node.AfterExtra), blank) + o.newline + o.memberIndent()
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if o.trailingComma() {
		member.Value.AfterExtra = hujson.Extra{}
	}
	o.node.Members = append(o.node.Members, member)
	o.node.AfterExtra = hujson.Extra(o.newline + o.indent)
}

func (o Object) trailingComma() bool {
	return len(o.node.Members) > 0 && o.node.Members[len(o.node.Members)-1].Value.AfterExtra != nil
}

// Remove drops a member and keeps every comment around it.
func (o Object) Remove(key string) {
	for i := o.index(key); i >= 0; i = o.index(key) {
		member, comma := o.node.Members[i], o.trailingComma()
		o.node.Members = slices.Delete(o.node.Members, i, i+1)
		next := &o.node.AfterExtra
		if i < len(o.node.Members) {
			next = &o.node.Members[i].Name.BeforeExtra
		} else if i > 0 && comma && !o.trailingComma() {
			o.node.Members[i-1].Value.AfterExtra = hujson.Extra{}
		}
		kept := string(slices.Concat(member.Name.BeforeExtra, member.Name.AfterExtra, bytes.TrimLeft(member.Value.BeforeExtra, " "), member.Value.AfterExtra))
		if strings.HasPrefix(strings.TrimLeft(string(*next), " \t\r"), "\n") {
			kept = strings.TrimRight(kept, blank)
		}
		*next = append(hujson.Extra(kept), *next...)
	}
	if len(o.node.Members) == 0 && len(bytes.Trim(o.node.AfterExtra, blank)) == 0 {
		o.node.AfterExtra = nil
	}
}
