// Package digest makes the hashes that longrun's records use.
package digest

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Bytes is the SHA-256 of data, in hex.
func Bytes(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Value is the hash of a value's canonical JSON.
func Value(value any) string { return Bytes(Canonical(value)) }

// Canonical is Compact with sorted keys.
func Canonical(value any) []byte {
	decoder := json.NewDecoder(bytes.NewReader(Compact(value)))
	decoder.UseNumber()
	var generic any
	if err := decoder.Decode(&generic); err != nil {
		panic(err)
	}
	return Compact(generic)
}

// Compact is one line of JSON, for longrun's own types, which always encode.
func Compact(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// Random returns an even number of random hex digits.
func Random(digits int) string {
	data := make([]byte, digits/2)
	_, _ = rand.Read(data) // never fails
	return hex.EncodeToString(data)
}

// Short is enough of a hash for a person to tell two apart.
func Short(hash string) string { return hash[:min(len(hash), 12)] }
