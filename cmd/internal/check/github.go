package check

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"c4o/translate"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteGitHub writes a workflow command per finding, which GitHub Actions shows
// beside the line, then the summary. GitHub keeps only the first few of each level.
func (r *Report) WriteGitHub(out io.Writer, view View) error {
	var text, summary strings.Builder
	for i := range r.Findings {
		f := &r.Findings[i]
		level, message := string(f.Severity), f.hostMessage()+"\n"+f.Fix
		if f.Severity == translate.Note {
			level = "notice"
		}
		place := ""
		if f.path == "" {
			message = view.location(f) + ": " + message
		} else {
			place = fmt.Sprintf("file=%s,line=%d,", escapeProperty.Replace(oneLine(view.path(f))), f.Line)
			if start, end := f.characters(); start > 0 {
				place += fmt.Sprintf("col=%d,endColumn=%d,", start, end)
			}
		}
		fmt.Fprintf(&text, "::%s %stitle=%s::%s\n", level, place, escapeProperty.Replace(string(f.Code)), escapeMessage.Replace(message))
	}
	r.writeSummary(&summary)
	_, err := io.WriteString(out, text.String()+defuse(summary.String()))
	return err
}

// characters returns the columns of the first marked character and of the one after the last, or zeros.
func (f *Finding) characters() (start, end int) {
	if f.Column == 0 || f.source == "" {
		return 0, 0
	}
	before, marked, _ := f.cut()
	start = utf8.RuneCountInString(before) + 1
	return start, start + utf8.RuneCountInString(marked)
}
