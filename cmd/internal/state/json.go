package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"

	"c4o/spec"
)

// NewerError is a stored file whose format this c4o does not know yet.
type NewerError struct {
	File        string
	Found, Most int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, from a newer c4o (this one reads up to %d); upgrade c4o", e.File, e.Found, e.Most)
}

// Decode reads a file that c4o wrote into value, whose version field is given.
// A newer version is a NewerError, even if the rest no longer fits value.
func Decode(file string, data []byte, value any, version *int, most int) error {
	// Every run of c4o decodes these files, and this decoder is several times faster.
	rest, err := fastjson.Parse(data, value, fastjson.DontCopyString|fastjson.DontCopyRawMessage)
	switch {
	case *version > most:
		return &NewerError{File: file, Found: *version, Most: most}
	case len(bytes.TrimSpace(data)) == 0:
		return fmt.Errorf("%s is empty; put its content back", file)
	case err == nil && len(rest) == 0:
		return nil
	}
	if err := CheckVersion(file, data, most); err != nil {
		return err
	}
	return DecodeEdited(file, data, value)
}

// CheckVersion refuses a file from a newer c4o. People may write the version as 1, 1.0 or "1", or leave it out.
func CheckVersion(file string, written []byte, most int) error {
	var header struct {
		Version any `json:"version"`
	}
	if err := DecodeEdited(file, written, &header); err != nil || header.Version == nil {
		return err
	}
	switch version, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(header.Version)), 32); {
	case err != nil:
		return fmt.Errorf("%s: \"version\" must be a number, that of the file's format; write %d", file, most)
	case version >= float64(most+1):
		return &NewerError{File: file, Found: int(version), Most: most}
	}
	return nil
}

// DecodeEdited reads JSON as people save it; nothing at all counts as an empty
// object. Its errors quote no value, since the file may hold a secret.
func DecodeEdited(file string, written []byte, into any) error {
	if !utf8.Valid(written) {
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", file)
	}
	data := spec.StandardJSON(written)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	err := json.Unmarshal(data, into)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	wrong, isWrong := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case isSyntax && bytes.Contains(data, []byte("\n=======")):
		return fmt.Errorf("%s:%d: this is a merge conflict; resolve it", file, line(syntax.Offset))
	case isSyntax:
		return fmt.Errorf("%s:%d: this is not valid JSON; look for a missing comma, quote or bracket", file, line(syntax.Offset))
	case isWrong && wrong.Field == "":
		return fmt.Errorf("%s must hold one JSON object; correct it", file)
	case isWrong:
		return fmt.Errorf("%s:%d: %q holds a value of the wrong type; correct or remove it", file, line(wrong.Offset), wrong.Field)
	}
	return fmt.Errorf("%s: %w; correct it", file, err)
}

// Encode gives value as indented JSON that reads well in a diff.
func Encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// maxFileSize is far above the lock of a thousand plugins.
const maxFileSize = 64 << 20

// ReadOptional reads a file that people edit, which may be a link to anything. A missing one is nil.
func ReadOptional(file string) ([]byte, error) {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fmt.Errorf("%s is not an ordinary file of at most %d MiB; remove it", file, maxFileSize>>20)
	}
	return os.ReadFile(file)
}
