package spec

import (
	"io"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// parseYAML reads text, which starts on the line of at, as one mapping. It
// returns nil if the text is anything else.
func (r *reader) parseYAML(text string, at Position) *node {
	if simple := parseSimpleYAML(text, at); simple != nil {
		simple.members = r.lastWins(simple.members)
		return simple
	}
	return r.parseFullYAML(text, at)
}

func (r *reader) parseFullYAML(text string, at Position) *node {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&document)
	if err == io.EOF {
		return &node{kind: kindMap, at: at}
	}
	// The library stops without a word at a line that is indented less than the first.
	if err != nil || decoder.Decode(new(yaml.Node)) != io.EOF {
		return nil
	}
	converter := yamlConverter{lines: strings.Split(text, "\n"), start: at}
	root := converter.convert(document.Content[0], 0)
	if converter.tooBig {
		r.report(CodeLimitExceeded, at, "the YAML nests more than %d deep or expands to more than %d values", MaxNesting, maxYAMLValues)
		return nil
	}
	if root.kind != kindMap {
		return nil
	}
	r.problems = append(r.problems, converter.problems...)
	return root
}

type yamlConverter struct {
	reader
	lines  []string
	start  Position
	values int
	tooBig bool
}

func (c *yamlConverter) convert(source *yaml.Node, depth int) *node {
	n := &node{}
	if c.values++; depth > MaxNesting || c.values > maxYAMLValues {
		c.tooBig = true
		return n
	}
	n.at, n.raw = c.locate(source)
	switch source.Kind {
	case yaml.AliasNode:
		return c.convert(source.Alias, depth+1)
	case yaml.SequenceNode:
		n.kind = kindList
		for _, item := range source.Content {
			n.items = append(n.items, c.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.kind, n.members = kindMap, c.members(source, depth)
	default:
		if n.kind = scalarKind(source.ShortTag()); n.kind != kindNull {
			n.text = source.Value
		}
	}
	return n
}

func (c *yamlConverter) members(source *yaml.Node, depth int) []member {
	var own, merged []member
	for i := 0; i+1 < len(source.Content) && !c.tooBig; i += 2 {
		key, value := source.Content[i], c.convert(source.Content[i+1], depth+1)
		if key.ShortTag() == "!!merge" {
			for _, other := range value.each() {
				merged = append(merged, other.members...)
			}
			continue
		}
		at, _ := c.locate(key)
		at.Length = min(at.Length, len(key.Value))
		own = append(own, member{key: key.Value, at: at, value: value})
	}
	own = c.lastWins(own)
	if len(merged) == 0 {
		return own
	}
	// A mapping's own keys beat the merged ones, and that is no slip to report.
	return new(reader).lastWins(append(merged, own...))
}

// locate returns where a value starts, and the rest of that line.
func (c *yamlConverter) locate(source *yaml.Node) (Position, string) {
	at := c.start
	if source.Line < 1 || source.Line > len(c.lines) {
		return at, ""
	}
	line := c.lines[source.Line-1]
	rest := line
	for range source.Column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	at.Line += source.Line - 1
	at.Column = len(line) - len(rest) + 1
	rest = strings.TrimRight(rest, " \t\r")
	at.Length = len(rest)
	return at, rest
}

func scalarKind(tag string) kind {
	switch tag {
	case "!!null":
		return kindNull
	case "!!bool":
		return kindBool
	case "!!int", "!!float":
		return kindNumber
	default:
		return kindString
	}
}
