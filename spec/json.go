package spec

import (
	"bytes"

	"github.com/tidwall/jsonc"
)

// StandardJSON returns a copy of data in which a byte order mark, comments and
// trailing commas have become spaces, so that every offset stays as it was.
func StandardJSON(data []byte) []byte {
	standard := jsonc.ToJSON(data)
	if bytes.HasPrefix(standard, []byte(byteOrderMark)) {
		copy(standard, "   ")
	}
	return standard
}
