package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"os"
	"time"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun/stamp"
)

// cache holds records sorted by path: the path, the file's stamp, its hash. On disk a header comes first and a checksum last.
type cache []byte

const (
	cacheHeader = "longrun-hashes-1\n"
	stampSize   = 4*8 + 4
	// File systems keep coarse times, so a second write soon after the first can leave the stamp as it was.
	racyMargin = 3 * time.Second
)

// settled reports whether any later change is sure to alter the stamp. A date in the future is never settled.
func settled(s stamp.Stamp, now time.Time) bool {
	return s.Changed != 0 && max(s.Changed, s.Modified) < now.Add(-racyMargin).UnixNano()
}

func readCache(path string) cache {
	data, _ := os.ReadFile(path)
	body, ok := bytes.CutPrefix(data, []byte(cacheHeader))
	if end := len(body) - 4; ok && end >= 0 && crc32.ChecksumIEEE(body[:end]) == binary.BigEndian.Uint32(body[end:]) {
		return body[:end]
	}
	return nil
}

// fill copies in the hashes that still hold, and returns the other files.
func (c cache) fill(files []File) (unknown []*File) {
	var wanted [stampSize]byte
	path, fields, rest, ok := cutRecord(c, stampSize+sha256.Size)
	for i := range files {
		file := &files[i]
		for ok && string(path) < file.Path {
			path, fields, rest, ok = cutRecord(rest, stampSize+sha256.Size)
		}
		if ok && string(path) == file.Path && bytes.Equal(fields[:stampSize], appendStamp(wanted[:0], file.stamp)) {
			file.Hash, file.cached = [sha256.Size]byte(fields[stampSize:]), true
		} else {
			unknown = append(unknown, file)
		}
	}
	return unknown
}

func appendStamp(buffer []byte, s stamp.Stamp) []byte {
	for _, value := range [...]uint64{uint64(s.Size), uint64(s.Modified), uint64(s.Changed), s.Inode} {
		buffer = binary.LittleEndian.AppendUint64(buffer, value)
	}
	return binary.LittleEndian.AppendUint32(buffer, uint32(s.Mode))
}

// writeCache may fail unnoticed: that only costs time.
func writeCache(path string, files []File) {
	if path == "" {
		return
	}
	data := append(make([]byte, 0, len(files)*128), cacheHeader...)
	for i := range files {
		if file := &files[i]; file.cached {
			data = append(appendStamp(appendPath(data, file.Path), file.stamp), file.Hash[:]...)
		}
	}
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data[len(cacheHeader):]))
	_ = atomicfile.WriteDerived(path, bytes.NewReader(data), 0o600)
}
