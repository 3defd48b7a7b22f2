package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"c4o/cmd/internal/store"
	"c4o/spec"
)

func archive(ctx context.Context, source spec.Source) (*store.Tree, string, error) {
	data, err := download(ctx, source.URL, MaxArchiveSize)
	if err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(data)
	digest := hex.EncodeToString(sum[:])
	if source.SHA256 != "" && !strings.EqualFold(source.SHA256, digest) {
		return nil, "", fmt.Errorf("its sha256 is %s, not %s; the file has changed, so update the marketplace or tell its owner", digest, source.SHA256)
	}
	files, err := readZip(data)
	if err != nil {
		return nil, "", err
	}
	tree, err := store.New(files)
	if err == nil {
		tree, err = unwrap(tree)
	}
	return tree, digest, err
}

// unwrap finds a plugin that sits inside the archive's only folder.
func unwrap(tree *store.Tree) (*store.Tree, error) {
	top, err := fs.ReadDir(tree, ".")
	if err != nil || len(top) == 0 {
		return nil, errors.New("the archive holds no usable file; tell its owner")
	}
	pluginFolders := []string{".claude-plugin", "commands", "agents", "skills", "hooks", "bin", "output-styles"}
	_, noManifest := fs.Stat(tree, top[0].Name()+"/.claude-plugin")
	if len(top) > 1 || !top[0].IsDir() || (noManifest != nil && slices.Contains(pluginFolders, top[0].Name())) {
		return tree, nil
	}
	inner, err := store.Read(tree, top[0].Name())
	if err != nil {
		return nil, err
	}
	for _, warning := range tree.Warnings {
		if !strings.HasPrefix(warning.Path, top[0].Name()+"/") {
			inner.Warnings = append(inner.Warnings, warning)
		}
	}
	return inner, nil
}

func readZip(data []byte) ([]store.File, error) {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, errors.New("it is not a zip archive; check that the URL gives the file and not a web page")
	}
	// The sizes are checked first, so a bomb is refused at once. Package zip holds each entry to its size.
	var budget store.Budget
	for _, entry := range reader.File {
		if err := budget.Spend(entry.Name, int64(entry.UncompressedSize64)); err != nil {
			return nil, err
		}
	}
	var files []store.File
	for _, entry := range reader.File {
		name := path.Clean(strings.ReplaceAll(entry.Name, `\`, "/")) // as Windows PowerShell writes them
		if entry.Mode().IsDir() || strings.HasSuffix(entry.Name, `\`) || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		content, err := readZipEntry(entry)
		if err != nil {
			return nil, fmt.Errorf("the archive is damaged at %s (%w); tell its owner", name, err)
		}
		files = append(files, store.File{Path: name, Kind: store.KindOf(entry.Mode()), Data: content})
	}
	return files, nil
}

func readZipEntry(entry *zip.File) ([]byte, error) {
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// readPackage reads an npm tarball as npm does: without its top folder, and with no links.
func readPackage(tarball io.Reader) (*store.Tree, error) {
	unzipped, err := gzip.NewReader(tarball)
	if err != nil {
		return nil, fmt.Errorf("the package is damaged: %w", err)
	}
	var found listing
	var budget store.Budget
	for reader := tar.NewReader(unzipped); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return store.New(found.files, found.warnings...)
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, fmt.Errorf("the package is damaged: %w", err)
		}
		_, name, _ := strings.Cut(header.Name, "/")
		if err := budget.Spend(name, header.Size); err != nil {
			return nil, err
		}
		switch header.Typeflag {
		case tar.TypeDir, tar.TypeXGlobalHeader:
		case tar.TypeReg:
			data, err := io.ReadAll(reader)
			if err != nil {
				return nil, fmt.Errorf("the package is damaged at %s: %w", name, err)
			}
			found.files = append(found.files, store.File{Path: path.Clean(name), Kind: store.KindOf(header.FileInfo().Mode().Perm()), Data: data})
		default:
			found.warnings = append(found.warnings, store.Warning{Path: name, Reason: "is left out: an npm package can hold only plain files"})
		}
	}
}
