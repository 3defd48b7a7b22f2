// Package spec reads Claude Code's marketplace and plugin formats from an fs.FS
// into typed values with positions. It knows nothing of OpenCode.
package spec

import (
	"path"
	"strings"
)

// Position is a place in a file. File is slash-separated and relative to the
// plugin's folder, or to the marketplace's when InMarketplace is set.
type Position struct {
	File          string `json:"file,omitempty"`
	InMarketplace bool   `json:"inMarketplace,omitempty"`
	Line          int    `json:"line,omitempty"`   // from 1; 0 means the whole file
	Column        int    `json:"column,omitempty"` // in bytes, from 1
	Length        int    `json:"length,omitempty"` // in bytes
}

// Code names one kind of problem. The drift catalogue gives each its severity.
type Code string

// Problem is one thing wrong with a file, or lost in translating it.
type Problem struct {
	Code Code
	Position
	Message string
	Fix     string // optional: the catalogue has a general one
}

// Keys holds where each key of a mapping was written.
type Keys map[string]Position

// Locate returns where text first stands in a file's content, on or after a line.
// If it is not there, the position is that line.
func Locate(file, content string, from int, text string) Position {
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(content, byteOrderMark)) {
		if number++; number < from {
			continue
		}
		if column := strings.Index(line, text); column >= 0 {
			return Position{File: file, Line: number, Column: column + 1, Length: len(text)}
		}
	}
	return Position{File: file, Line: from}
}

// Within returns the place of some bytes of a body that starts at p.
func (p Position) Within(body string, offset, length int) Position {
	if path.Ext(p.File) == ".json" {
		return p // inside a JSON string, lines are not the file's
	}
	before := body[:offset]
	p.Line += strings.Count(before, "\n")
	if lineStart := strings.LastIndexByte(before, '\n'); lineStart >= 0 {
		p.Column = offset - lineStart
	} else {
		p.Column = max(p.Column, 1) + offset
	}
	p.Length = length
	return p
}

// span returns the part of p's line that starts at a byte offset.
func (p Position) span(offset, length int) Position {
	p.Column, p.Length = offset+1, length
	return p
}
