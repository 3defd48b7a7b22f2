// Package paths answers every "where does this live" question.
package paths

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Paths holds the roots of everything that c4o writes. They follow XDG on every
// system, as OpenCode's do: plugins often leave ${CLAUDE_PLUGIN_ROOT} unquoted,
// and macOS's own folder has a space in it.
type Paths struct {
	Config string `json:"config"` // ~/.config/c4o
	Data   string `json:"data"`   // ~/.local/share/c4o
	State  string `json:"state"`  // ~/.local/state/c4o
	Cache  string `json:"cache"`  // ~/.cache/c4o
	Host   string `json:"host"`   // ~/.config/opencode
}

// FromEnvironment finds the roots. A non-empty hostDir beats OPENCODE_CONFIG_DIR.
func FromEnvironment(hostDir string) (Paths, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Paths{}, fmt.Errorf("cannot find the home folder: %w; set HOME", err)
	}
	xdg := func(variable, fallback string) string {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(home, fallback)
	}
	config := xdg("XDG_CONFIG_HOME", ".config")
	host, err := filepath.Abs(cmp.Or(hostDir, os.Getenv("OPENCODE_CONFIG_DIR"), filepath.Join(config, "opencode")))
	if err != nil {
		return Paths{}, fmt.Errorf("cannot find OpenCode's config folder: %w", err)
	}
	return Paths{
		Config: filepath.Join(config, "c4o"),
		Data:   filepath.Join(xdg("XDG_DATA_HOME", ".local/share"), "c4o"),
		State:  filepath.Join(xdg("XDG_STATE_HOME", ".local/state"), "c4o"),
		Cache:  filepath.Join(xdg("XDG_CACHE_HOME", ".cache"), "c4o"),
		Host:   host,
	}, nil
}

// Settings holds options, model aliases and mcpAllow: ~/.config/c4o/config.json.
func (p Paths) Settings() string { return filepath.Join(p.Config, "config.json") }

// Secrets holds sensitive options where there is no keyring: ~/.config/c4o/secrets.json.
func (p Paths) Secrets() string { return filepath.Join(p.Config, "secrets.json") }

// Store holds fetched trees by content hash: ~/.local/share/c4o/store.
func (p Paths) Store() string { return filepath.Join(p.Data, "store") }

// Edited keeps files that were edited inside the store: ~/.local/share/c4o/edited.
func (p Paths) Edited() string { return filepath.Join(p.Data, "edited") }

// PluginData holds each plugin's CLAUDE_PLUGIN_DATA: ~/.local/share/c4o/data.
func (p Paths) PluginData() string { return filepath.Join(p.Data, "data") }

// Binary is the private copy that the shim starts: ~/.local/share/c4o/bin/c4o.
func (p Paths) Binary() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(p.Data, "bin", "c4o.exe")
	}
	return filepath.Join(p.Data, "bin", "c4o")
}

// Installed is the install state: ~/.local/state/c4o/installed.json.
func (p Paths) Installed() string { return filepath.Join(p.State, "installed.json") }

// Generated holds one config file per scope: ~/.local/state/c4o/generated.
func (p Paths) Generated() string { return filepath.Join(p.State, "generated") }

// OffSwitch exists after "c4o disable --all": ~/.local/state/c4o/disabled.
func (p Paths) OffSwitch() string { return filepath.Join(p.State, "disabled") }

// Sessions holds transcripts and hook files, a folder per session: ~/.local/state/c4o/sessions.
func (p Paths) Sessions() string { return filepath.Join(p.State, "sessions") }

// HookLog lists recent hook runs: ~/.local/state/c4o/hooks.log.
func (p Paths) HookLog() string { return filepath.Join(p.State, "hooks.log") }

// Live holds a load record per running bridge: ~/.local/state/c4o/live.
func (p Paths) Live() string { return filepath.Join(p.State, "live") }

// RelayedTools lists a relayed server's tools for the bridge, by their prefix on the host: ~/.local/state/c4o/tools/p_db_.
func (p Paths) RelayedTools(prefix string) string { return filepath.Join(p.State, "tools", prefix) }

// SkillStubs holds the files that make OpenCode 1 list skills: ~/.cache/c4o/skills.
func (p Paths) SkillStubs() string { return filepath.Join(p.Cache, "skills") }

// Longrun holds the harness's journals: ~/.local/state/c4o/longrun.
func (p Paths) Longrun() string { return filepath.Join(p.State, "longrun") }

// Shim is the file that OpenCode loads: ~/.config/opencode/plugins/c4o.ts.
func (p Paths) Shim() string { return filepath.Join(p.Host, "plugins", "c4o.ts") }

// ProjectKey names a project's files after its resolved root.
func ProjectKey(root string) string {
	sum := sha256.Sum256([]byte(root))
	return hex.EncodeToString(sum[:8])
}
