package audit

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
)

// Bundle is an exported record. It is read in place and never unpacked.
type Bundle struct{ *zip.ReadCloser }

// OpenBundle opens what "c4o longrun export" wrote.
func OpenBundle(path string) (*Bundle, error) {
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf("%s is not a zip file", path)
	}
	if err != nil {
		return nil, err
	}
	bundle := &Bundle{archive}
	if err := bundle.checkReadable(); err != nil {
		archive.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return bundle, nil
}

func (b *Bundle) checkReadable() error {
	// With two files of one name, a person and the auditor could each read another.
	seen := map[string]bool{}
	for _, file := range b.File {
		if seen[file.Name] {
			return fmt.Errorf("it holds %q twice", file.Name)
		}
		seen[file.Name] = true
	}
	if !seen["journal.jsonl"] {
		return errors.New("it holds no journal.jsonl")
	}
	// A cover that cannot be read is the audit's to report.
	var cover struct{ V int }
	if data, err := readFile(b, "bundle.json"); err == nil && json.Unmarshal(data, &cover) == nil && cover.V > formatVersion {
		return newerFormat(cover.V)
	}
	return nil
}
