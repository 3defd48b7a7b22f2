package fetch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"c4o/cmd/internal/store"
	"c4o/hooks/process"
)

// object is one line of a git tree.
type object struct{ mode, id, path string }

func (o object) kind() store.Kind {
	switch o.mode {
	case "120000":
		return store.Link
	case "100755":
		return store.Executable
	default:
		return store.Regular
	}
}

func ids(objects []object) string {
	var lines strings.Builder
	for _, o := range objects {
		lines.WriteString(o.id + "\n")
	}
	return lines.String()
}

// list returns everything under a folder of a commit.
func (r *repository) list(ctx context.Context, commit, folder string) (blobs, submodules []object, err error) {
	tree := commit
	if folder != "." {
		tree += ":" + folder
	}
	stdout, err := r.local(ctx, "ls-tree", "-r", "-z", tree)
	if says(err, "Not a valid object name", "not a tree object") {
		return nil, nil, fmt.Errorf("it has no folder %s at commit %.12s; check the source's path", folder, commit)
	}
	for line := range strings.SplitSeq(stdout, "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(head); len(fields) == 3 && fields[1] == "blob" {
			blobs = append(blobs, object{fields[0], fields[2], name})
		} else if len(fields) == 3 {
			submodules = append(submodules, object{fields[0], fields[2], name})
		}
	}
	return blobs, submodules, err
}

// fetchBlobs asks for contents in one request, where git by itself would make one for each.
func (r *repository) fetchBlobs(ctx context.Context, blobs []object) error {
	if len(blobs) == 0 {
		return nil
	}
	args := slices.Concat([]string{"-c", "fetch.negotiationAlgorithm=noop"}, fetchArgs, []string{"--filter=blob:none", "--stdin", remote})
	_, _, err := r.connect(ctx, ids(blobs), args...)
	return err
}

// read returns the blobs exactly as they were committed.
func (r *repository) read(ctx context.Context, blobs []object, budget *store.Budget) (listing, error) {
	command := r.command(false, "", "cat-file", "--batch", "--buffer")
	child, err := process.Start(command)
	if err != nil {
		return listing{}, err
	}
	defer context.AfterFunc(ctx, child.Stop)()
	go func() {
		_, _ = io.WriteString(child.Stdin, ids(blobs))
		child.Stdin.Close()
	}()
	go func() { _, _ = io.Copy(io.Discard, child.Stderr) }()
	found, err := readBatch(bufio.NewReaderSize(child.Stdout, 64<<10), blobs, budget)
	child.Release()
	child.Wait()
	return found, errors.Join(err, child.Stdout.Close(), child.Stderr.Close())
}

func readBatch(batch *bufio.Reader, blobs []object, budget *store.Budget) (found listing, err error) {
	for _, blob := range blobs {
		header, _ := batch.ReadString('\n')
		size, err := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(header, blob.id+" blob ")), 10, 64)
		if err != nil {
			return found, fmt.Errorf("the repository lacks the content of %s; check it with 'git fsck'", blob.path)
		}
		if err := budget.Spend(blob.path, size); err != nil {
			return found, err
		}
		data := make([]byte, size+1) // git ends each with a newline
		if _, err := io.ReadFull(batch, data); err != nil {
			return found, fmt.Errorf("cannot read %s from git: %w", blob.path, err)
		}
		if bytes.HasPrefix(data, []byte("version https://git-lfs.")) {
			found.warnings = append(found.warnings, store.Warning{Path: blob.path, Reason: "is only a Git LFS pointer: c4o runs no git filters"})
		}
		found.files = append(found.files, store.File{Path: blob.path, Kind: blob.kind(), Data: data[:size]})
	}
	return found, nil
}
