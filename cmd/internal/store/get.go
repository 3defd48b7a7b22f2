package store

import (
	"fmt"
	"os"
	"path/filepath"
)

// Get reads back a tree that Put placed, without the files that its plugin has added since.
func (s Store) Get(hash string) (*Tree, error) {
	root := s.Root(hash)
	index, _, err := readManifest(root + manifestSuffix)
	if err != nil {
		return nil, err
	}
	if len(index.compare(root)) > 0 || index.hash() != hash {
		return nil, fmt.Errorf("%s is damaged; run 'c4o install'", root)
	}
	files := make([]File, len(index.Files))
	for i, listed := range index.Files {
		files[i] = File{Path: listed.Path, Kind: listed.Kind}
		name := filepath.Join(root, listed.Path)
		if listed.Kind == Link {
			var target string
			target, err = os.Readlink(name)
			files[i].Data = []byte(filepath.ToSlash(target))
		} else {
			files[i].Data, err = os.ReadFile(name)
		}
		if err != nil {
			return nil, err
		}
	}
	return seal(files, index.Warnings), nil
}
