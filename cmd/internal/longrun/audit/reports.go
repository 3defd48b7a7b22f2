package audit

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// countTests returns nil for a report that cannot be read.
func countTests(format string, text []byte) *testCounts {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	switch format {
	case "go-json":
		return countGoTests(text)
	case "tap":
		return countTAP(text)
	case "junit":
		return countJUnit(text)
	}
	return nil
}

func (t *testCounts) add(failed, skipped bool) {
	t.Total++
	switch {
	case skipped:
		t.Skipped++
	case failed:
		t.Failed++
	}
}

func countGoTests(text []byte) *testCounts {
	var counts testCounts
	for line := range bytes.Lines(text) {
		var event struct{ Action, Test string }
		switch {
		case json.Unmarshal(line, &event) != nil:
		case event.Test != "" && (event.Action == "pass" || event.Action == "fail" || event.Action == "skip"):
			counts.add(event.Action == "fail", event.Action == "skip")
		case event.Action == "fail":
			counts.Failed = max(counts.Failed, 1) // a package failed outside any test
		}
	}
	return &counts
}

func countTAP(text []byte) *testCounts {
	var counts testCounts
	var owed, previousDepth int // top-level points that were planned and have not come
	diagnostics := false
	for line := range strings.Lines(string(text)) {
		words := strings.TrimSpace(line) + " "
		depth := len(line) - len(strings.TrimLeft(line, " \t"))
		if diagnostics = depth > 0 && (words == "--- " || diagnostics && words != "... "); diagnostics {
			continue
		}
		var planned int
		if _, err := fmt.Sscanf(line, "1..%d", &planned); err == nil {
			owed += planned
		}
		if strings.HasPrefix(words, "Bail out!") {
			return nil
		}
		failed := strings.HasPrefix(words, "not ok ")
		if !failed && !strings.HasPrefix(words, "ok ") {
			continue
		}
		// A point that closes a group of subtests adds nothing, unless it alone failed.
		if depth >= previousDepth || failed && counts.Failed == 0 {
			counts.add(failed, excused(words))
		}
		if previousDepth = depth; depth == 0 {
			owed--
		}
	}
	if owed > 0 {
		return nil
	}
	return &counts
}

// excused reports whether a TAP point has the directive SKIP or TODO.
func excused(point string) bool {
	_, directive, _ := strings.Cut(strings.ReplaceAll(point, `\#`, ""), "#")
	directive = strings.ToLower(strings.TrimSpace(directive))
	return strings.HasPrefix(directive, "skip") || strings.HasPrefix(directive, "todo")
}

func countJUnit(text []byte) *testCounts {
	var counts testCounts
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// Only the elements' names matter, and those are ASCII. Latin-1 takes any other byte.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) {
		return charmap.ISO8859_1.NewDecoder().Reader(input), nil
	}
	for {
		token, err := decoder.Token()
		if err == io.EOF {
			return &counts
		}
		if err != nil {
			return nil
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testcase" {
			var test struct {
				Failure *struct{} `xml:"failure"`
				Error   *struct{} `xml:"error"`
				Skipped *struct{} `xml:"skipped"`
			}
			if decoder.DecodeElement(&test, &start) != nil {
				return nil
			}
			counts.add(test.Failure != nil || test.Error != nil, test.Skipped != nil)
		}
	}
}
