package e2e

import (
	"path/filepath"
	"testing"

	. "c4o/e2e/harness"
)

func TestPluginsWorkInFoldersWithSpaces(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		root := filepath.Join(w.Dir, "my plugins", "it's $p")
		merged(mcpFile(Object{"db": StdioMCP(t)}), hooks(decides("Write", "deny", "guarded"), records("PreToolUse", "Write")), Files{
			".claude-plugin/plugin.json": "\ufeff{\"name\": \"p\",}\r\n",
			"commands/c.md":              "\ufeff---\r\nallowed-tools: Bash(cat:*)\r\n---\r\nRead: !`cat \"${CLAUDE_PLUGIN_ROOT}/note\"`\r\n",
			"note":                       "the note",
			"bin/p-tool":                 "#!/bin/sh\necho tool ran\n",
		}).Write(t, root)
		w.C4O("install", root, "--yes")
		w.Sh("mkdir 'my work'")
		w = w.In(w.Path("my work"))
		turn := w.Session().Type("/p:c", Write("файл.txt", "x"), Bash("p-tool"), Call("p_db_getenv", text("CLAUDE_PLUGIN_ROOT")))
		Contains(t, turn.First().Text(), "Read: the note")
		Contains(t, turn.Result(0), "guarded")
		Contains(t, turn.Result(1), "tool ran")
		Contains(t, turn.Result(2), root)
		hasFields(t, payloads(t, w, "PreToolUse", 1)[0], Object{"tool_input.file_path": w.Path("файл.txt")})
	})
}

func TestHostsConfigFolderIsHonoured(t *testing.T) {
	OnBothAlone(t, func(t *testing.T, w *World) {
		elsewhere := filepath.Join(w.Dir, "other config")
		w.Exec("cp", "-R", filepath.Join(w.Home, ".config/opencode"), elsewhere)
		w.Setenv("OPENCODE_CONFIG_DIR", elsewhere)
		w.Install("p", hooks(decides("Bash", "deny", "refused")))
		Contains(t, w.Run([]string{"go"}, Bash("true")).Result(0), "refused")
		notCreated(t, w, filepath.Join(w.Home, ".config/opencode/plugins"))
	})
}
