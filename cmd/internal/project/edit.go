package project

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	blank         = " \t\r\n"
	emptyManifest = "{\n  \"version\": 1,\n  \"marketplaces\": {},\n  \"plugins\": {}\n}\n"
)

// Edited returns the text of c4o.json with these lists in it. Comments, order,
// indentation and line ends stay as people left them.
func (m *Manifest) Edited(marketplaces map[string]string, plugins map[string]bool) ([]byte, error) {
	text := m.text
	if text == nil {
		text = []byte(emptyManifest)
	}
	body, marked := bytes.CutPrefix(text, []byte(byteOrderMark))
	// The parser wants a last line comment to be ended. It also writes into its input.
	document, err := hujson.Parse(append(slices.Clone(body), '\n'))
	if err != nil {
		return nil, fmt.Errorf("cannot edit %s: %w", ManifestName, err)
	}
	root := object{Object: document.Value.(*hujson.Object), newline: "\n", step: "  "}
	if bytes.Contains(body, []byte("\r\n")) {
		root.newline = "\r\n"
	}
	root.step = root.memberIndent()
	reconcile(root, "marketplaces", m.Marketplaces, marketplaces, hujson.String)
	reconcile(root, "plugins", m.Plugins, plugins, hujson.Bool)
	edited := bytes.TrimSuffix(document.Pack(), []byte("\n"))
	if marked {
		return append([]byte(byteOrderMark), edited...), nil
	}
	return edited, nil
}

func reconcile[V comparable](root object, section string, old, wanted map[string]V, literal func(V) hujson.Literal) {
	if maps.Equal(old, wanted) {
		return
	}
	list := root.child(section)
	for key := range old {
		if _, kept := wanted[key]; !kept {
			list.remove(key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if before, had := old[key]; !had {
			list.add(key, literal(wanted[key]))
		} else if before != wanted[key] {
			list.Members[list.index(key)].Value.Value = literal(wanted[key])
		}
	}
}

// object is a JSON object with the layout of the file that it stands in.
type object struct {
	*hujson.Object
	newline, indent, step string // indent is that of its closing brace
}

// index finds the last member of that name, which is the one that counts.
func (o object) index(key string) int {
	for i, member := range slices.Backward(o.Members) {
		written := member.Name.Value.(hujson.Literal).String()
		if name, marketplace := SplitID(written); strings.TrimSpace(written) == key || name+"@"+marketplace == key {
			return i
		}
	}
	return -1
}

func (o object) child(key string) object {
	if o.index(key) < 0 {
		o.add(key, &hujson.Object{})
	}
	value := &o.Members[o.index(key)].Value
	if _, isObject := value.Value.(*hujson.Object); !isObject { // null
		value.Value = &hujson.Object{}
	}
	return object{Object: value.Value.(*hujson.Object), newline: o.newline, indent: o.memberIndent(), step: o.step}
}

func (o object) memberIndent() string {
	if len(o.Members) > 0 {
		before := o.Members[len(o.Members)-1].Name.BeforeExtra
		if end := bytes.LastIndexByte(before, '\n'); end >= 0 && len(bytes.Trim(before[end:], blank)) == 0 {
			return string(before[end+1:])
		}
	}
	return o.indent + o.step
}

func (o object) add(key string, value hujson.ValueTrimmed) {
	// What stood before the closing brace is about the members so far.
	before := strings.TrimRight(string(o.AfterExtra), blank) + o.newline + o.memberIndent()
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if o.trailingComma() {
		member.Value.AfterExtra = hujson.Extra{}
	}
	o.Members = append(o.Members, member)
	o.AfterExtra = hujson.Extra(o.newline + o.indent)
}

func (o object) trailingComma() bool {
	return len(o.Members) > 0 && o.Members[len(o.Members)-1].Value.AfterExtra != nil
}

// remove drops a member and keeps every comment around it.
func (o object) remove(key string) {
	for i := o.index(key); i >= 0; i = o.index(key) {
		member, comma := o.Members[i], o.trailingComma()
		o.Members = slices.Delete(o.Members, i, i+1)
		next := &o.AfterExtra
		if i < len(o.Members) {
			next = &o.Members[i].Name.BeforeExtra
		} else if i > 0 && comma && !o.trailingComma() {
			o.Members[i-1].Value.AfterExtra = hujson.Extra{}
		}
		kept := string(slices.Concat(member.Name.BeforeExtra, member.Name.AfterExtra, bytes.TrimLeft(member.Value.BeforeExtra, " "), member.Value.AfterExtra))
		if strings.HasPrefix(strings.TrimLeft(string(*next), " \t\r"), "\n") {
			kept = strings.TrimRight(kept, blank)
		}
		*next = append(hujson.Extra(kept), *next...)
	}
	if len(o.Members) == 0 && len(bytes.Trim(o.AfterExtra, blank)) == 0 {
		o.AfterExtra = nil
	}
}
