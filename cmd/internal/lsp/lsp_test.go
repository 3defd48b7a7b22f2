package lsp

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"c4o/hooks/process/processtest"
	"c4o/spec"
	"c4o/vars"
)

type workspace struct {
	*Pool
	t *testing.T
}

func newWorkspace(t *testing.T, definitions ...spec.LSPServer) workspace {
	w := workspace{New(filepath.Join(t.TempDir(), "my prójekt")), t}
	t.Cleanup(w.Close)
	w.usualWait, w.firstWait = 2*time.Minute, 2*time.Minute // the machine may be busy
	w.write("go.mod", "module example\n\ngo 1.22\n")
	var servers []Server
	for _, definition := range definitions {
		definition.Key, definition.ExtensionToLanguage = "test", map[string]string{".go": "go"}
		servers = append(servers, Resolve(definition, vars.Scope{ProjectDir: w.project}, nil))
	}
	w.SetServers(servers)
	return w
}

func shellServer(script string) spec.LSPServer {
	return spec.LSPServer{Command: "sh", Args: []string{"-c", script}}
}

func (w workspace) write(name, text string) string {
	path := filepath.Join(w.project, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w workspace) edit(name, text string) (diagnostics, notice string) {
	return w.Check(w.t.Context(), w.write(name, text))
}

func TestGoplsReportsOnlyWhatIsNew(t *testing.T) {
	if _, err := exec.LookPath("gopls"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("gopls is not on PATH")
	}
	server := shellServer("echo $$ > .pid; exec gopls")
	server.Env = map[string]string{"GOPROXY": "off", "XDG_CONFIG_HOME": t.TempDir(), "GO_TELEMETRY_CHILD": "2"}
	w := newWorkspace(t, server)
	const wrong = "package example\n\nvar A int = \"text\"\n"
	step := func(what, text, want string) {
		t.Helper()
		got, notice := w.edit("a.go", text)
		if notice != "" || !strings.Contains(got, want) || want == "" && got != "" {
			t.Fatalf("%s: got %q, notice %q", what, got, notice)
		}
	}
	step("a type error", wrong, "a.go:\n  error [Line 3:13] cannot use \"text\"")
	step("the same error, moved", "// Package example.\n"+wrong, "")
	step("its fix", "package example\n", "")
	step("its return, with a BOM and CRLF", "\ufeff"+strings.ReplaceAll(wrong, "\n", "\r\n"), "[Line 3:13] cannot use")
	w.write("b.go", "package example\n\nvar B = A + 1\n")
	step("a use of a file that a shell command made", "package example\n\nvar A = 1\nvar C = B\n", "")
	step("breaking that file", "package example\n", "b.go:\n  error [Line 3:9] undefined: A")

	pid := processtest.ReadPid(t, filepath.Join(w.project, ".pid"))
	w.Close()
	if processtest.Alive(pid) {
		t.Error("gopls outlived Close")
	}
}

func TestMissingProgramIsOneNotice(t *testing.T) {
	w := newWorkspace(t, spec.LSPServer{Command: "no-such-language-server"}, shellServer("touch second"))
	if _, notice := w.edit("notes.txt", ""); notice != "" {
		t.Errorf("another kind of file gave %q", notice)
	}
	if _, notice := w.edit("a.go", ""); !strings.Contains(notice, `"no-such-language-server" was not found. Install it`) {
		t.Errorf("first notice: %q", notice)
	}
	if _, notice := w.edit("a.go", ""); notice != "" {
		t.Errorf("second notice: %q", notice)
	}
	if _, err := os.Stat(filepath.Join(w.project, "second")); err == nil {
		t.Error("the first server to claim an extension keeps it")
	}
}

func TestCrashingServerIsRestartedThenLeftOff(t *testing.T) {
	w := newWorkspace(t, shellServer("echo x >> starts; sleep 600 & echo broken install >&2; exit 3"))
	var notices []string
	for range maxStarts + 2 {
		if _, notice := w.edit("a.go", ""); notice != "" {
			notices = append(notices, notice)
		}
	}
	starts, _ := os.ReadFile(filepath.Join(w.project, "starts"))
	if len(starts) != 2*maxStarts || len(notices) != 2 || !strings.Contains(notices[0], "exit 3: broken install") {
		t.Errorf("starts %q, notices %q", starts, notices)
	}
}

func TestS6_SilentServerNeitherStallsAnEditNorSurvives(t *testing.T) {
	for name, end := range map[string]func(workspace){"close": workspace.Close, "removal": func(w workspace) { w.SetServers(nil) }} {
		w := newWorkspace(t, shellServer("trap '' TERM; sleep 600 & echo $! > pid; wait"))
		w.firstWait = 10 * time.Millisecond
		if diagnostics, notice := w.edit("a.go", ""); diagnostics+notice != "" {
			t.Errorf("%s: %q, %q", name, diagnostics, notice)
		}
		pid := processtest.ReadPid(t, filepath.Join(w.project, "pid"))
		end(w)
		processtest.WaitGone(t, pid)
	}
}

func TestStartupTimeout(t *testing.T) {
	server := shellServer("exec sleep 600")
	server.StartupTimeout = 20
	if _, notice := newWorkspace(t, server).edit("a.go", ""); !strings.Contains(notice, "did not start within 20ms") {
		t.Error(notice)
	}
}

// TestServerThatMustBeAsked runs itself as a server that publishes nothing and quotes its settings.
func TestServerThatMustBeAsked(t *testing.T) {
	if os.Getenv("AS_SERVER") != "" {
		handler := jsonrpc2.HandlerWithError(func(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
			if request.Method != "textDocument/diagnostic" {
				return object{"capabilities": object{"diagnosticProvider": object{}}}, nil
			}
			var settings []string
			err := conn.Call(ctx, "workspace/configuration", object{"items": []object{{"section": "lint.level"}}}, &settings)
			return object{"items": []object{{"severity": 2, "message": strings.Join(settings, "")}, {"severity": 4, "message": "hint"}}}, err
		})
		stdio := struct {
			io.Reader
			io.WriteCloser
		}{os.Stdin, os.Stdout}
		<-jsonrpc2.NewConn(t.Context(), jsonrpc2.NewBufferedStream(stdio, jsonrpc2.VSCodeObjectCodec{}), jsonrpc2.AsyncHandler(handler)).DisconnectNotify()
		return
	}
	w := newWorkspace(t, spec.LSPServer{
		Command: os.Args[0], Args: []string{"-test.run=^" + t.Name() + "$"}, Env: map[string]string{"AS_SERVER": "1"},
		Settings: json.RawMessage(`{"lint": {"level": "strict"}}`),
	})
	if got, notice := w.edit("a.go", ""); !strings.HasSuffix(got, "a.go:\n  warning [Line 1:1] strict\n</new-diagnostics>") {
		t.Errorf("got %q, notice %q", got, notice)
	}
}

func TestI4_F_ResolveUsesTheEnvironmentAndAddsThePaths(t *testing.T) {
	got := Resolve(spec.LSPServer{
		Command: "${CLAUDE_PLUGIN_ROOT}/ls", Args: []string{"${MODE:-fast}", "${MISSING}", "{env:KEY}"}, Env: map[string]string{"K": "${KEY}"},
		ExtensionToLanguage: map[string]string{"x": "ex"}, InitializationOptions: json.RawMessage(`{"key":["${KEY}"]}`),
	}, vars.Scope{PluginRoot: "/root", PluginData: "/data", ProjectDir: "/project"}, map[string]string{"KEY": `a"b`})
	want := Server{
		Command: "/root/ls", Args: []string{"fast", "${MISSING}", "{env:KEY}"}, Unset: []string{"MISSING"},
		Env:                 map[string]string{"K": `a"b`, "CLAUDE_PLUGIN_ROOT": "/root", "CLAUDE_PLUGIN_DATA": "/data", "CLAUDE_PROJECT_DIR": "/project"},
		ExtensionToLanguage: map[string]string{".x": "ex"}, InitializationOptions: json.RawMessage(`{"key":["a\"b"]}`), StartupTimeout: defaultStartupTimeout,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
