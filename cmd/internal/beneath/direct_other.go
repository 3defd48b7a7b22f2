//go:build !linux

package beneath

import (
	"errors"
	"os"
)

const (
	forReading = iota
	forStat
	forLstat
)

func (*Folder) openDirect(string, uint64) (*os.File, error) { return nil, errors.ErrUnsupported }
