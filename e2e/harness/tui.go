package harness

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// TUI is the host's terminal interface, in a tmux server of the test's own.
type TUI struct {
	world  *World
	socket string
}

// TUI opens the interface in the project. It needs a world made by Alone.
func (w *World) TUI() *TUI {
	w.t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		w.t.Skip("driving a terminal needs tmux")
	}
	tui := &TUI{w, filepath.Join(w.Dir, "tmux")}
	tui.tmux(slices.Concat([]string{"new-session", "-d", "-x", "140", "-y", "50", "env", w.machine.program}, w.Host.dialect.runFlags())...)
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("the screen:\n%s", tui.Screen())
		}
		_ = w.Command("tmux", "-S", tui.socket, "kill-server").Run()
	})
	tui.Shows("Ask anything")
	return tui
}

func (t *TUI) tmux(args ...string) string {
	t.world.t.Helper()
	return t.world.Exec("tmux", append([]string{"-u", "-S", t.socket}, args...)...)
}

// Screen returns the text on the screen.
func (t *TUI) Screen() string { return t.tmux("capture-pane", "-p") }

// Shows waits for a text to be on the screen.
func (t *TUI) Shows(text string) {
	t.world.t.Helper()
	Eventually(t.world.t, text+" on the screen", func() bool { return strings.Contains(t.Screen(), text) })
}

// Type types text and waits for it to appear.
func (t *TUI) Type(text string) {
	t.world.t.Helper()
	t.tmux("send-keys", "-l", text)
	t.Shows(strings.TrimSpace(text))
}

// Press presses a key, by tmux's name for it.
func (t *TUI) Press(key string) { t.tmux("send-keys", key) }
