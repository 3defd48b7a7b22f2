package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/state"
	"c4o/spec"
	"c4o/translate"
)

const (
	baselineVersion = 1
	longestSubject  = 200
)

// baseline is a committed list of findings that no longer fail a check.
type baseline struct {
	Version  int        `json:"version"`
	Findings []accepted `json:"findings"`
}

type accepted struct {
	identity
	Count int `json:"count"`
}

// identity is what stays the same of a finding when its line moves, or a later c4o words it otherwise.
type identity struct {
	Plugin  string    `json:"plugin"`
	File    string    `json:"file"`
	Code    spec.Code `json:"code"`
	Subject string    `json:"subject,omitempty"`
}

func (f *Finding) identity() identity { return identity{f.Plugin, f.File, f.Code, f.subject()} }

// subject is the plugin's own text that a finding marks; a JSON key takes its text value along.
func (f *Finding) subject() string {
	if f.Code == translate.CodeContentChanged || f.Code == translate.CodeBehaviourChanged {
		return f.Message // all of these mark the same line of the lock
	}
	_, marked, after := f.cut()
	marked = strings.TrimSpace(marked)
	if rest, isKey := strings.CutPrefix(strings.TrimSpace(after), ":"); isKey && path.Ext(f.File) == ".json" {
		var value string
		if json.NewDecoder(strings.NewReader(rest)).Decode(&value) == nil {
			marked += ": " + value
		}
	}
	return clip(marked, longestSubject)
}

func (id identity) fingerprint() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", id))
	return fmt.Sprintf("%x", sum[:12])
}

func readBaseline(file string) (*baseline, error) {
	if info, err := os.Stat(file); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("the baseline %s is not a regular file; name another", file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var stored baseline
	if len(data) == 0 {
		return &stored, nil
	}
	err = state.Decode(file, data, &stored, &stored.Version, baselineVersion)
	if _, newer := errors.AsType[*state.NewerError](err); newer {
		return nil, err
	}
	if err == nil && (stored.Version == 0 || stored.Findings == nil) {
		err = fmt.Errorf("%s is not a baseline", file)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; name another file, or delete it and run the check with --update-baseline", err)
	}
	return &stored, nil
}

// Accept takes out the findings that a baseline file lists. Where there are more
// of one finding than it counts, the last ones stay.
func (r *Report) Accept(file string) error {
	stored, err := readBaseline(file)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the baseline %s does not exist; add --update-baseline to write it", file)
	}
	if err != nil {
		return err
	}
	left := map[identity]int{}
	for _, finding := range stored.Findings {
		left[finding.identity] += max(finding.Count, 1)
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		if left[f.identity()] == 0 {
			return false
		}
		left[f.identity()]--
		r.Accepted++
		return true
	})
	return nil
}

// WriteBaseline makes a baseline file accept exactly this report's findings. It
// never replaces a file that is something else.
func (r *Report) WriteBaseline(file string) error {
	if _, err := readBaseline(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	counts := map[identity]int{}
	for i := range r.Findings {
		counts[r.Findings[i].identity()]++
	}
	next := baseline{Version: baselineVersion, Findings: []accepted{}}
	for id, count := range counts {
		next.Findings = append(next.Findings, accepted{id, count})
	}
	slices.SortFunc(next.Findings, func(a, b accepted) int {
		return cmp.Or(cmp.Compare(a.Plugin, b.Plugin), cmp.Compare(a.File, b.File), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Subject, b.Subject))
	})
	data, err := state.Encode(next)
	if err != nil {
		return err
	}
	return atomicfile.Write(file, data, 0o644)
}
