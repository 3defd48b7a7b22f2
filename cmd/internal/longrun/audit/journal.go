package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
)

// maxFile bounds what a bundle, which may come from anyone, can unpack into memory.
const maxFile = 1 << 30

func readFile(record fs.FS, name string) ([]byte, error) {
	file, err := record.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is larger than 1 GiB", name)
	}
	return data, err
}

// readJournal returns every entry that can be read. It goes on past a broken
// link, so that an edit is reported as what it changed and not just as damage.
func readJournal(record fs.FS, report *Report) ([]entry, error) {
	data, err := readFile(record, "journal.jsonl")
	if err != nil {
		return nil, err
	}
	var entries []entry
	var previous entry
	for line := range bytes.Lines(data) {
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		if !whole {
			report.note("The journal ends in a torn write, which is no part of it.")
			break
		}
		report.Entries++
		next := entry{line: report.Entries}
		err := json.Unmarshal(line, &next)
		if next.V > formatVersion {
			return nil, newerFormat(next.V)
		}
		if err != nil {
			report.find(JournalDamaged, next.line, "it cannot be read: %v", err)
			continue
		}
		if fault := chainFault(line, next, previous); fault != "" {
			report.find(JournalDamaged, next.line, "%s", fault)
		}
		entries, previous = append(entries, next), next
	}
	return entries, nil
}

func newerFormat(version int) error {
	return fmt.Errorf("the record has format %d and this c4o reads format %d; audit it with a newer c4o", version, formatVersion)
}

func chainFault(line []byte, next, previous entry) string {
	body, sealed := bytes.CutSuffix(line, []byte(`,"hash":"`+next.Hash+`"}`))
	switch {
	case next.V != formatVersion:
		return "it has no format version"
	case !sealed || hashOf(body) != next.Hash:
		return "it was changed after it was written"
	case next.Prev != previous.Hash || next.Seq != previous.Seq+1:
		return "it does not follow from the entry before it"
	}
	return ""
}
