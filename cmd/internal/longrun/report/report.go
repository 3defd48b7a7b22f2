// Package report counts the tests in what a test runner wrote.
package report

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
)

const maxFailing = 50

// Read counts the tests in a report. It passes on to echo the part that a person would read.
func Read(format string, from io.Reader, echo io.Writer) (*core.Tests, error) {
	tests := &tally{}
	var err error
	switch format {
	case contract.GoJSON:
		err = eachLine(from, func(line string) { tests.goEvent(line, echo) })
	case contract.TAP:
		err = tests.readTAP(io.TeeReader(from, echo))
	default:
		err = tests.readJUnit(io.TeeReader(from, echo))
	}
	slices.Sort(tests.Failing)
	tests.Failing = tests.Failing[:min(len(tests.Failing), maxFailing)]
	return &tests.Tests, err
}

type tally struct{ core.Tests }

func (t *tally) add(name string, failed, skipped bool) {
	t.Total++
	switch {
	case skipped:
		t.Skipped++
	case failed:
		t.Failed++
		t.Failing = append(t.Failing, name[:min(len(name), 200)])
	}
}

// eachLine splits a line that is too long to be a result, rather than hold all of it.
func eachLine(from io.Reader, visit func(line string)) error {
	reader := bufio.NewReaderSize(from, 1<<20)
	for {
		line, err := reader.ReadSlice('\n')
		if len(line) > 0 {
			visit(strings.TrimPrefix(string(line), "\ufeff"))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (t *tally) goEvent(line string, echo io.Writer) {
	var event struct{ Action, Package, Test, Output string }
	if json.Unmarshal([]byte(line), &event) != nil || event.Action == "" {
		_, _ = io.WriteString(echo, line)
		return
	}
	// Lines about tests that went well would push the failures out of the tail.
	if text := strings.TrimSpace(event.Output); !strings.HasPrefix(text, "=== ") && !strings.HasPrefix(text, "--- PASS") {
		_, _ = io.WriteString(echo, event.Output)
	}
	switch {
	case event.Test != "" && (event.Action == "pass" || event.Action == "fail" || event.Action == "skip"):
		t.add(event.Package+"."+event.Test, event.Action == "fail", event.Action == "skip")
	case event.Action == "fail" && t.Failed == 0:
		t.Failed++ // a package that did not build, or crashed outside any test
	}
}

// readTAP counts the points of the innermost level: a point that sums up subtests is not another test.
func (t *tally) readTAP(from io.Reader) error {
	planned, points, lastIndent := -1, 0, 0
	inYAML, bailed := false, false
	err := eachLine(from, func(line string) {
		text := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		rest, failed := strings.CutPrefix(text, "not ")
		switch {
		case indent > 0 && (text == "---" || text == "..."):
			inYAML = text == "---"
		case inYAML && indent > 0:
		case rest == "ok" || strings.HasPrefix(rest, "ok "):
			name, directive, _ := strings.Cut(strings.ReplaceAll(rest[2:], `\#`, ""), "#")
			directive = strings.ToUpper(strings.TrimSpace(directive))
			if indent >= lastIndent || failed && t.Failed == 0 {
				t.add(strings.TrimSpace(strings.TrimLeft(name, " -0123456789")), failed, strings.HasPrefix(directive, "SKIP") || strings.HasPrefix(directive, "TODO"))
			}
			if lastIndent, inYAML = indent, false; indent == 0 {
				points++
			}
		case indent == 0 && strings.HasPrefix(text, "1.."):
			var count int
			_, _ = fmt.Sscanf(text, "1..%d", &count)
			planned = max(planned, 0) + count
		case strings.HasPrefix(text, "Bail out!"):
			bailed = true
		}
	})
	switch {
	case err == nil && bailed:
		return errors.New("the TAP stream bailed out")
	case err == nil && planned > points:
		return fmt.Errorf("the TAP stream planned %d tests and has %d", planned, points)
	}
	return err
}

func (t *tally) readJUnit(from io.Reader) error {
	decoder := xml.NewDecoder(from)
	// Only the element names matter for counting. They are ASCII, and Latin-1 takes any other byte.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) {
		return charmap.ISO8859_1.NewDecoder().Reader(input), nil
	}
	found := false
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && found {
			return nil
		} else if errors.Is(err, io.EOF) {
			return errors.New("it holds no JUnit XML")
		} else if err != nil {
			return err
		}
		start, ok := token.(xml.StartElement)
		if found = found || ok && strings.HasPrefix(start.Name.Local, "test"); !ok || start.Name.Local != "testcase" {
			continue
		}
		var test struct {
			Class   string    `xml:"classname,attr"`
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
			Skipped *struct{} `xml:"skipped"`
		}
		if err := decoder.DecodeElement(&test, &start); err != nil {
			return err
		}
		t.add(strings.TrimPrefix(test.Class+"."+test.Name, "."), test.Failure != nil || test.Error != nil, test.Skipped != nil)
	}
}
