package doctor

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"c4o/cmd/internal/hostdir"
	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/project"
	"c4o/hooks/process"
	"c4o/translate"
)

const versionTime = 20 * time.Second

// Host is an OpenCode program on this machine.
type Host struct {
	Path    string
	Version string // "" if it did not say
}

func (h Host) major() translate.Host {
	if strings.HasPrefix(h.Version, "0.") || strings.HasPrefix(h.Version, "1.") {
		return translate.V1
	}
	return translate.V2
}

// FindHosts asks every OpenCode on PATH, and the one where its installer puts it, for its version.
func FindHosts(ctx context.Context) []Host {
	home, _ := os.UserHomeDir() // without one, that folder is passed over as relative
	var hosts []Host
	seen := map[string]bool{}
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), filepath.Join(home, ".opencode", "bin")) {
		for _, name := range []string{"opencode", "opencode2"} {
			program, err := exec.LookPath(filepath.Join(folder, name))
			if target, _ := filepath.EvalSymlinks(program); err == nil && filepath.IsAbs(folder) && !seen[target] {
				seen[target], hosts = true, append(hosts, Host{Path: program})
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, versionTime)
	defer cancel()
	number := regexp.MustCompile(`\d+\.\d+\.\d+\S*`)
	var group sync.WaitGroup
	for i := range hosts {
		group.Go(func() {
			if result, err := process.Run(ctx, process.Command{Path: hosts[i].Path, Args: []string{"--version"}}); err == nil && result.ExitCode == 0 {
				hosts[i].Version = string(number.Find(result.Stdout))
			}
		})
	}
	group.Wait()
	return hosts
}

// Hosts judges the hosts' versions, and whether OpenCode 1 would stall offline.
func Hosts(p paths.Paths, directory string, hosts []Host) []Finding {
	found := findings{check: "host"}
	if len(hosts) == 0 {
		found.add(Warning, "Install OpenCode. If you use its desktop app, start that and run 'c4o doctor --live'.", "there is no opencode on PATH")
	}
	for _, host := range hosts {
		switch {
		case host.Version == "":
			found.add(Unknown, "Run it with --version to see why.", "%s does not tell its version", host.Path)
		case host.major().Untested(host.Version) != "":
			found.add(Warning, host.major().Untested(host.Version), "OpenCode %s at %s is outside the tested range", host.Version, host.Path)
		default:
			found.add(OK, "", "OpenCode %s at %s", host.Version, host.Path)
		}
	}
	if _, err := os.Stat(p.Shim()); err != nil || !slices.ContainsFunc(hosts, func(host Host) bool { return host.major() == translate.V1 }) {
		return found.list
	}
	places, folders := project.Around(directory), []string{p.Host}
	for _, place := range places {
		if folders = append(folders, filepath.Join(place.Root, ".opencode")); place.Root == places.Target().Root {
			break
		}
	}
	for _, folder := range folders {
		if wait, cure, _ := strings.Cut(hostdir.Stall(folder), "; start"); wait != "" {
			found.add(Warning, "Start"+cure+".", "%s", wait)
		}
	}
	return found.list
}
