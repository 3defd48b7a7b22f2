package audit

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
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
		if json.Unmarshal(line, &event) != nil || event.Test == "" {
			continue
		}
		if event.Action == "pass" || event.Action == "fail" || event.Action == "skip" {
			counts.add(event.Action == "fail", event.Action == "skip")
		}
	}
	return &counts
}

func countTAP(text []byte) *testCounts {
	var counts testCounts
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line) + " "
		failed := strings.HasPrefix(line, "not ok ") || strings.HasPrefix(line, "Bail out!")
		if !failed && !strings.HasPrefix(line, "ok ") {
			continue
		}
		line = strings.ReplaceAll(strings.ToUpper(line), `\#`, "")
		counts.add(failed, strings.Contains(line, "# SKIP") || strings.Contains(line, "# TODO"))
	}
	return &counts
}

func countJUnit(text []byte) *testCounts {
	var counts testCounts
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// Only the elements' names matter, and those are ASCII.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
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
