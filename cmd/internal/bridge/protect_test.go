package bridge

import (
	"os"
	"path/filepath"
	"testing"

	"c4o/cmd/internal/paths"
	"c4o/translate"
)

// guarded is a bridge in ~/app, with one plugin that is read in place from ~/plugin.
func guarded(t *testing.T) *bridge {
	home := realPath(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_STATE_HOME", "")
	in := func(path string) string { return filepath.Join(home, path) }
	b := &bridge{realDirectory: in("app"), hello: hello{Host: translate.V2, Directory: in("app"), Paths: paths.Paths{
		Config: in(".config/c4o"), Data: in(".local/share/c4o"), State: in(".local/state/c4o"), Cache: in(".cache/c4o"), Host: in(".config/opencode"),
	}}}
	for _, folder := range []string{b.Directory, b.Paths.State, b.Paths.Config} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"app/state": b.Paths.State, "app/dangling": b.Paths.OffSwitch(), "app/loop": "loop"} {
		if err := os.Symlink(target, in(link)); err != nil {
			t.Skip(err)
		}
	}
	b.plugins.Store(&catalogue{protected: b.protectedPaths([]*plugin{{realRoot: in("plugin")}, {realRoot: in("app/tools/own")}})})
	return b
}

func TestS7_ProtectedFiles(t *testing.T) {
	b := guarded(t)
	for path, want := range map[string]bool{
		"~/.local/state/c4o/disabled":        true,
		"~/.config/opencode/plugins/c4o.ts":  true,
		"~/plugin/hooks/hooks.json":          true,
		"state/new/file":                     true,
		"dangling":                           true,
		"loop":                               false,
		"tools/own/hooks/hooks.json":         false,
		"~/.local/share/c4o/data/p/notes":    false,
		"~/.config/opencode/plugins/mine.ts": false,
		"~/.config/c4o-notes":                false,
	} {
		if got := b.protected(b.place().Abs(path)); got != want {
			t.Errorf("%s: protected is %v", path, got)
		}
	}
}

func TestS7_ShellCallsThatChangeTheInstallation(t *testing.T) {
	b := guarded(t)
	for want, commands := range map[bool][]string{
		true: {
			"c4o disable --all", "/usr/bin/c4o uninstall p", "env X=1 c4o --config-dir d config set a b", "sh -c 'c4o update'",
			"echo $(c4o marketplace remove m)", "go run ./cmd/c4o install x", "c4o $verb p", "sudo c4o enable p",
			"echo > ~/.local/state/c4o/disabled", "touch $HOME/.local/state/c4o/disabled", `rm -rf "${XDG_STATE_HOME:-$HOME/.local/state}/c4o"`,
			"cd ~/.config && rm -r c4o", "rm -rf ~/.config", "rm -rf ~/.config/c4*", "mv ~/plugin /tmp", "cp x ~/plugin/hooks/guard.sh",
			"sed -i s/2/0/ ~/plugin/guard.sh", "find ~/.config/c4o -delete", "echo x | tee state/installed.json",
		},
		false: {
			"c4o list", "c4o check --strict", "c4o install x --dry-run", "c4o uninstall --help", "c4o config get", "c4o marketplace list",
			"echo c4o disable --all", "cat ~/.config/c4o/config.json", "cp ~/plugin/template.md .", "mv notes ~", "rm -rf build",
			"sed s/a/b/ ~/plugin/guard.sh", "touch ~/.local/share/c4o/data/p/x", "grep -r x ~/plugin > found", "if then (",
		},
	} {
		for _, command := range commands {
			c := &call{callEvent: callEvent{Tool: "shell", Input: anyObject{"command": command}}}
			b.describe(c)
			if got := b.changesInstallation(c) != ""; got != want {
				t.Errorf("%s: asks is %v", command, got)
			}
		}
	}
}

func TestOnlyReadingSupportFilesNeedsNoPrompt(t *testing.T) {
	b := guarded(t)
	b.plugins.Store(&catalogue{plugins: []*plugin{{realRoot: b.place().Abs("~/plugin")}}})
	for command, want := range map[string]bool{
		"cat ~/plugin/a.md":                   true,
		"grep -n x ../plugin/a.md b.md | wc":  true,
		"ls ~/plugin/*.md":                    true,
		"cat a.md":                            false,
		"cat ~/plugin/a.md ~/.ssh/id":         false,
		"cat ~/plugin/../secret":              false,
		"cat ~/plugin/a.md < ~/secret":        false,
		"cat ~/plugin/a.md $OTHER":            false,
		"cat a.md > ~/plugin/a.md":            false,
		"cd ~/plugin && cat a/../../../x":     false,
		"cat ~/plugin/a.md; rm ~/plugin/a.md": false,
	} {
		c := &call{callEvent: callEvent{Tool: "shell", Input: anyObject{"command": command}}}
		b.describe(c)
		if got := b.readsSupportFiles(c); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
