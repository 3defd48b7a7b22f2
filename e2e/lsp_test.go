package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

const (
	soundGo   = "package main\n\nvar count int = 1\n\nfunc main() {}\n"
	typeError = "cannot use"
)

// withGopls puts gopls on the PATH of a world that is alone, and makes the project a Go module.
func withGopls(t *testing.T, w *World) {
	w.Setenv("PATH", Gopls(t)+string(os.PathListSeparator)+w.Getenv("PATH"))
	w.ShareGoCaches()
	w.Write(Files{"go.mod": "module example\n\ngo 1.21\n", "main.go": soundGo})
}

// hearsOfATypeError allows a cold server to miss the bounded wait, if it reports with a later edit.
func hearsOfATypeError(t *testing.T, w *World) {
	s := w.Session()
	turn := s.Prompt("go", Edit("main.go", "= 1", `= "one"`))
	Eventually(t, "the diagnostic", func() bool {
		told := strings.Contains(turn.Result(0), typeError)
		if !told {
			turn = s.Prompt("go", Write("main.go", w.File("main.go")+"\n"))
		}
		return told
	})
	Contains(t, turn.Result(0), "main.go")
	Lacks(t, s.Prompt("go", Write("main.go", soundGo)).Result(0), typeError)
}

func TestLSPReportsATypeError(t *testing.T) {
	OnBothAlone(t, func(t *testing.T, w *World) {
		withGopls(t, w)
		root := w.Install("p", Files{
			"serve.sh": "#!/bin/sh\nenv > \"$CLAUDE_PROJECT_DIR/server-env\"\nexec gopls\n",
			".lsp.json": JSON(Object{"go": Object{
				"command": "${CLAUDE_PLUGIN_ROOT}/serve.sh", "env": Object{"API_KEY": "${E2E_TOKEN}"}, "extensionToLanguage": Object{".go": "go"},
			}}),
		})
		w.Session().Prompt("go", Write("notes.txt", "x"))
		notCreated(t, w, "server-env")
		hearsOfATypeError(t, w)
		Contains(t, w.File("server-env"), "CLAUDE_PLUGIN_ROOT="+root, "CLAUDE_PLUGIN_DATA=/", "API_KEY="+Token)
		if w.Host == V1 {
			running, _ := w.Get("/lsp").([]any)
			if len(running) > 1 {
				t.Errorf("a built-in server was switched on: %s", JSON(running))
			}
		}
		w.CloseProject()
		awaitNoProcess(t, w, "gopls")
	})
}

func TestReported_LSPEntryWithAMissingProgramIsOneNotice(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		market := filepath.Join(w.Dir, "market")
		Files{
			"zed/README.md": "The entry is the manifest.",
			".claude-plugin/marketplace.json": JSON(Object{"name": "m", "owner": Object{"name": "test"}, "plugins": []Object{{
				"name": "zed-lsp", "source": "./zed", "strict": false,
				"lspServers": Object{"zed": Object{"command": "no-such-server", "extensionToLanguage": Object{".zed": "zed"}}},
			}}}),
		}.Write(t, market)
		w.C4O("install", market, "--yes")
		s := w.Session()
		s.Prompt("go", Write("a.zed", "x"), Write("b.zed", "x"))
		awaitShown(t, w, "no-such-server")
		s.Prompt("go", Write("c.zed", "x"))
		notices := 0
		for line := range strings.Lines(w.Shown()) {
			if strings.Contains(line, "no-such-server") {
				notices++
			}
		}
		equal(t, "notices", notices, 1)
		created(t, w, "a.zed", "b.zed", "c.zed")
	})
}
