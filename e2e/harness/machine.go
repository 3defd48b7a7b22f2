package harness

import (
	"os"
	"path/filepath"
	"testing"
)

// Token is the value of E2E_TOKEN, a stand-in secret in the environment of every host.
const Token = "tok-7f3a9c1e-secret"

const password = "e2e"

// machine is a throw-away home with one host set up in it.
type machine struct {
	host    *Host
	program string
	root    string
	home    string
	env     map[string]string
	model   *Model
	server  *server // nil until a test needs it
}

func newMachine(t testing.TB, host *Host) *machine {
	program := npmProgram(t, host.npmSpec, "opencode")
	root, err := tempDir(scratch, host.Name+"-")
	must(t, err)
	m := &machine{host: host, program: program, root: root, home: filepath.Join(root, "home"), model: newModel(host)}
	offline := m.model.server.URL
	m.env = map[string]string{
		"HOME":   m.home,
		"PATH":   filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"TMPDIR": filepath.Join(root, "tmp"),
		"SHELL":  "/bin/bash",
		"LANG":   "C.UTF-8",

		"E2E_TOKEN":               Token,
		"GIT_CONFIG_NOSYSTEM":     "1",
		"C4O_KEYRING":             "off",
		"PYTHONDONTWRITEBYTECODE": "1", // public plugins are run from the caller's checkouts

		"HTTP_PROXY":          offline,
		"HTTPS_PROXY":         offline,
		"NO_PROXY":            "127.0.0.1,localhost",
		"npm_config_registry": offline,

		"OPENCODE_PASSWORD":             password,
		"OPENCODE_DISABLE_AUTOUPDATE":   "1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
		"OPENCODE_DISABLE_MODELS_FETCH": "1",
	}
	Files{
		"tmp/.keep":                           "",
		"home/.gitconfig":                     "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
		"home/.config/opencode/opencode.json": JSON(host.dialect.config(offline + "/v1")),
		// Without these two, OpenCode 1 asks npm for its plugin package on every start.
		"home/.config/opencode/node_modules/.keep": "",
		"home/.config/opencode/package-lock.json":  `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`,
	}.Write(t, root)
	return m
}

func (m *machine) environ() []string {
	var environ []string
	for name, value := range m.env {
		environ = append(environ, name+"="+value)
	}
	return environ
}

func (m *machine) stopServer() {
	if m.server != nil {
		m.server.stop()
		m.server = nil
	}
}

// forgetC4O takes the home back to before c4o was first run.
func (m *machine) forgetC4O() {
	for _, path := range []string{".config/c4o", ".local/share/c4o", ".local/state/c4o", ".cache/c4o", ".config/opencode/plugins/c4o.ts"} {
		removeAll(filepath.Join(m.home, path))
	}
}

func (m *machine) close() {
	m.stopServer()
	for _, process := range processesOf(m.home) {
		process.Kill()
	}
	m.model.server.CloseClientConnections()
	m.model.server.Close()
	removeAll(m.root)
}
