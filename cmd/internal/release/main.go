// Command release builds c4o's archives and their checksums. Run it from the
// repository's root. The same commit and Go version give the same bytes.
package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

type release struct {
	source, out string
	version     string
	date        time.Time // of the commit; every file in an archive has it
}

func main() {
	r := release{source: "."}
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	flag.StringVar(&r.version, "version", "", "the version (default: from the nearest v* tag, else from the commit)")
	targets := flag.String("targets", allTargets, "the systems to build for")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := r.run(strings.Split(*targets, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r release) run(targets []string) error {
	r.version = strings.TrimPrefix(cmp.Or(r.version, r.versionFromGit()), "v")
	if !regexp.MustCompile(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`).MatchString(r.version) {
		return fmt.Errorf("%q is not a version; give one such as -version 1.2.0", r.version)
	}
	seconds, _ := strconv.ParseInt(cmp.Or(os.Getenv("SOURCE_DATE_EPOCH"), r.git("log", "-1", "--format=%ct")), 10, 64)
	r.date = time.Unix(max(seconds, zipEpoch), 0).UTC()
	shared, err := r.documents()
	if err == nil {
		err = os.MkdirAll(r.out, 0o755)
	}
	if err != nil {
		return err
	}
	var checksums strings.Builder
	for _, target := range targets {
		name, data, err := r.archive(strings.TrimSpace(target), shared)
		if err == nil {
			err = os.WriteFile(filepath.Join(r.out, name), data, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		fmt.Println(filepath.Join(r.out, name))
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(data), name)
	}
	return os.WriteFile(filepath.Join(r.out, "checksums.txt"), []byte(checksums.String()), 0o644)
}

// git returns "" where the source is no checkout.
func (r release) git(args ...string) string {
	output, _ := exec.Command("git", append([]string{"-C", r.source}, args...)...).Output()
	return strings.TrimSpace(string(output))
}

func (r release) versionFromGit() string {
	if described := r.git("describe", "--tags", "--match=v[0-9]*", "--dirty"); described != "" {
		return described
	}
	return "0.0.0-" + cmp.Or(r.git("describe", "--always", "--exclude=*", "--abbrev=12", "--dirty"), "devel")
}

func (r release) archive(target string, shared []file) (name string, data []byte, err error) {
	system, processor, found := strings.Cut(target, "/")
	if !found {
		return "", nil, errors.New("write a target as SYSTEM/PROCESSOR, such as linux/amd64")
	}
	program, err := r.build(system, processor)
	if err != nil {
		return "", nil, err
	}
	name = fmt.Sprintf("c4o_%s_%s_%s", r.version, system, processor)
	if system == "windows" {
		data, err = zipped(append([]file{{"c4o.exe", 0o755, program}}, shared...), r.date)
		return name + ".zip", data, err
	}
	data, err = tarred(append([]file{{"c4o", 0o755, program}}, shared...), r.date)
	return name + ".tar.gz", data, err
}

func (r release) build(system, processor string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "c4o-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "c4o")
	command := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", program,
		"-ldflags=-s -w -X c4o/cmd/internal/version.release="+r.version, "./cmd/c4o")
	command.Dir, command.Stderr = r.source, os.Stderr
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor, "GOAMD64=v1", "GOARM64=v8.0")
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	return os.ReadFile(program)
}
