package fetch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"c4o/hooks/process"
)

// remote names the repository being fetched. It is not "origin", which the
// user's own config may have settings for.
const remote = "c4o"

// repository is a temporary bare repository. Nothing is ever checked out of it,
// so no hook, filter or line-ending rule can run or change a byte.
type repository struct {
	dir, url    string
	interactive bool
}

// prompting keeps parallel fetches from asking for passwords at once.
var prompting sync.Mutex

func (f Fetcher) openRepository(ctx context.Context, url string) (*repository, error) {
	if err := checkGitURL(url); err != nil {
		return nil, err
	}
	r := &repository{url: url, interactive: f.Interactive}
	if err := r.startOver(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// startOver empties the repository. A filtered fetch leaves its filter behind even if
// it fails, and git would then ask a plain file server for each object, without end.
func (r *repository) startOver(ctx context.Context) (err error) {
	r.close()
	if r.dir, err = temporaryFolder(); err == nil {
		_, err = r.local(ctx, "init", "--quiet", "--bare", "--template=")
	}
	return err
}

// fetchWhole fetches refs with all their history and content.
func (r *repository) fetchWhole(ctx context.Context, refs ...string) (err error) {
	if err = r.startOver(ctx); err == nil {
		_, _, err = r.connect(ctx, "", slices.Concat(fetchArgs, []string{"--", remote}, refs)...)
	}
	return err
}

func (r *repository) close() { _ = os.RemoveAll(r.dir) }

// checkGitURL refuses what git or ssh would take for an option or a command (S-4).
func checkGitURL(url string) error {
	scheme, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme {
		scheme, rest = "ssh", url
	}
	authority, _, _ := strings.Cut(rest, "/")
	beforeIPv6, _, _ := strings.Cut(authority, "[")
	switch {
	case url == "" || strings.ContainsFunc(url, unicode.IsControl):
		return errors.New("that is not a git URL; write one such as https://host/owner/repo.git")
	case strings.HasPrefix(authority, "-") || strings.Contains(authority, "@-"):
		return errors.New("a git URL or its host cannot start with \"-\"")
	case !slices.Contains([]string{"https", "http", "ssh", "git+ssh", "ssh+git", "git", "file"}, scheme),
		strings.Contains(beforeIPv6, "::"):
		return errors.New("that kind of git URL could run a program; use https, ssh, git or file")
	}
	return nil
}

func (r *repository) command(mayPrompt bool, stdin string, args ...string) process.Command {
	all := []string{"--git-dir=" + r.dir}
	for _, setting := range []string{
		"remote." + remote + ".url=" + r.url, // on the command line, so that its credentials are in no file
		"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "protocol.ext.allow=never",
		"gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false", "core.fsync=none",
		"fetch.unpackLimit=1", // one pack is far quicker than a file per object
		"http.lowSpeedLimit=1", "http.lowSpeedTime=60",
	} {
		all = append(all, "-c", setting)
	}
	cmd := process.Command{Path: "git", Args: append(all, args...), Stdin: []byte(stdin)}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), namesAnotherRepository), "LC_ALL=C", "GIT_NO_LAZY_FETCH=1")
	if !mayPrompt {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "SSH_ASKPASS=")
	}
	return cmd
}

// namesAnotherRepository finds what git sets for its hooks, from which c4o may be run.
func namesAnotherRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_NAMESPACE",
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_DEFAULT_HASH",
	}, name)
}

// local runs a git command that needs no network.
func (r *repository) local(ctx context.Context, args ...string) (string, error) {
	stdout, _, err := run(ctx, r.command(false, "", args...))
	return stdout, err
}

// connect runs a git command that talks to the remote.
func (r *repository) connect(ctx context.Context, stdin string, args ...string) (stdout, stderr string, err error) {
	stdout, stderr, err = run(ctx, r.command(false, stdin, args...))
	if r.interactive && needsLogin(err) {
		prompting.Lock()
		defer prompting.Unlock()
		stdout, stderr, err = runOnTerminal(ctx, r.command(true, stdin, args...))
	}
	if needsLogin(err) {
		err = fmt.Errorf("%w. Check the name; if the repository is private, set up git's credentials so that 'git ls-remote %s' works", err, r.url)
	}
	return stdout, stderr, err
}

func needsLogin(err error) bool {
	return says(err, "could not read Username", "could not read Password", "Authentication failed", "Permission denied (", "Host key verification failed")
}
