package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/zalando/go-keyring"

	"c4o/cmd/internal/paths"
	"c4o/spec"
	"c4o/translate"
	"c4o/vars"
)

var plugin = translate.Plugin{
	Identity: translate.Identity{ID: "p@m"}, Name: "p", Agents: []translate.Agent{{Name: "p:reviewer"}},
	Options: []spec.Option{
		{Key: "token", Type: "string", Sensitive: true, Required: true},
		{Key: "level", Type: "number", Default: new("3"), Max: new(10.0)},
		{Key: "loud", Type: "boolean"},
		{Key: "labels", Type: "string", Multiple: true},
	},
}

var plugins = []translate.Plugin{plugin}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// newHome has a keyring in memory, or none. No test reaches a real one.
func newHome(t *testing.T, withKeyring bool) paths.Paths {
	keyring.MockInit()
	hasKeyring = func() bool { return withKeyring }
	return paths.Paths{Config: t.TempDir(), State: t.TempDir()}
}

func set(p paths.Paths, key, value string) error {
	entry, err := must(Load(p)).Find(key, plugins)
	if err != nil {
		return err
	}
	return Change(p, func(e *Editor) error { return e.Set(entry, value) })
}

func unset(p paths.Paths, key string) {
	entry := must(must(Load(p)).Find(key, plugins))
	check(Change(p, func(e *Editor) error { e.Unset(entry); return nil }))
}

func options(p paths.Paths) vars.Options { return must(Load(p)).Scope(&plugin, "").Options }

func read(name string) string { data, _ := os.ReadFile(name); return string(data) }

func write(name, text string) { check(os.WriteFile(name, []byte(text), 0o600)) }

func TestFixturesAreWhatIsWrittenAndRead(t *testing.T) {
	p := newHome(t, false)
	for _, pair := range [][2]string{
		{"models.sonnet", " provider/model "}, {"mcpAllow.p:reviewer", "db:query, github:*"},
		{"p.loud", "Yes"}, {"p@m.labels", "a, é"}, {"p.token", "s3cret\r\n"},
	} {
		check(set(p, pair[0], pair[1]))
	}
	for _, name := range []string{"config.json", "secrets.json"} {
		if got := read(filepath.Join(p.Config, name)); got != read("testdata/v1/"+name) {
			t.Errorf("%s is\n%s", name, got)
		}
	}
	want := vars.Options{
		"token": {Value: "s3cret", Set: true, Sensitive: true, Required: true}, "level": {Value: "3", Default: true},
		"loud": {Value: "true", Set: true}, "labels": {Value: "a,é", Set: true},
	}
	if got := options(p); !maps.Equal(got, want) {
		t.Errorf("options are %+v", got)
	}
	wanted := translate.Settings{Models: map[string]string{"sonnet": "provider/model"}, MCPAllow: map[string][]string{"p:reviewer": {"db:query", "github:*"}}}
	if got := must(Load(p)).Translation(); !reflect.DeepEqual(got, wanted) {
		t.Errorf("translation settings are %+v", got)
	}
	if mode := must(os.Stat(p.Secrets())).Mode(); mode != 0o600 {
		t.Errorf("secrets.json has the mode %v", mode)
	}
}

func TestSecretGoesToTheKeyringAndLeavesIt(t *testing.T) {
	p := newHome(t, true)
	write(p.Settings(), `{"options": {"p@m": {"token": "typed-s3cret"}}}`)
	if shown := fmt.Sprint(must(Load(p)).Entries(plugins), must(Load(p)).Problems(plugins)); strings.Contains(shown, "s3cret") || !strings.Contains(shown, "is sensitive, but stands in") {
		t.Errorf("shown: %s", shown)
	}
	check(set(p, "p.token", "s3cret"))
	if files := read(p.Settings()) + read(p.Secrets()); strings.Contains(files, "s3cret") || options(p)["token"].Value != "s3cret" {
		t.Errorf("files: %s; options: %+v", files, options(p))
	}
	account := must(Load(p)).secrets.Plugins["p@m"]["token"].Account
	unset(p, "p.token")
	if _, err := keyring.Get(keyringService, account); !errors.Is(err, keyring.ErrNotFound) || options(p)["token"].Set {
		t.Errorf("it is still there: %v", err)
	}
}

func TestFailingKeyring(t *testing.T) {
	p := newHome(t, true)
	check(set(p, "p.token", "first"))
	keyring.MockInitWithError(errors.New("locked"))
	chosen := must(Load(p))
	if chosen.Scope(&translate.Plugin{Identity: plugin.Identity, Options: plugin.Options[1:]}, ""); chosen.KeyringError() != nil {
		t.Error("the keyring was asked for a plugin with no sensitive option")
	}
	if chosen.Scope(&plugin, "").Options["token"].Set || !strings.Contains(fmt.Sprint(chosen.KeyringError()), "locked") {
		t.Errorf("the error is %v", chosen.KeyringError())
	}
	// The advice in that error has to work.
	if err := set(p, "p.token", "second"); err != nil || options(p)["token"].Value != "second" {
		t.Errorf("with the file to fall back on: %v, %+v", err, options(p))
	}
}

func TestI6_ASecretStaysOneWhenThePluginChangesItsMind(t *testing.T) {
	p := newHome(t, false)
	check(set(p, "p.token", "s3cret"))
	updated := plugin
	updated.Options = []spec.Option{{Key: "token", Type: "string"}}
	chosen := must(Load(p))
	if shown := fmt.Sprint(chosen.Scope(&updated, "").Text("${user_config.token}"), chosen.Entries([]translate.Plugin{updated})); strings.Contains(shown, "s3cret") {
		t.Errorf("shown: %s", shown)
	}
}

func TestHandEditedFileSurvives(t *testing.T) {
	const before = "\ufeff// mine\r\n{\r\n\t\"version\": 1,\r\n\t\"models\": {\r\n\t\t\"opus\": \"a/b\", // costly\r\n\t},\r\n\t\"other\": 1\r\n}\r\n"
	p := newHome(t, false)
	dotfile := filepath.Join(t.TempDir(), "c4o.json")
	write(dotfile, before)
	check(os.Symlink(dotfile, p.Settings()))
	check(set(p, "models.opus", "c/d"))
	check(set(p, "p.level", "4"))
	unset(p, "p.level")
	if got := read(dotfile); got != strings.Replace(before, "a/b", "c/d", 1) {
		t.Errorf("it became %q", got)
	}
	for _, start := range []string{"", "\ufeff", "// nothing yet", "{}", `{"options": null}`} {
		write(dotfile, start)
		if err := set(p, "p.level", "4"); err != nil || options(p)["level"].Value != "4" {
			t.Errorf("from %q: %v, %q", start, err, read(dotfile))
		}
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	p := newHome(t, false)
	write(p.Settings(), `{"version": 1.0, "options": {"p@m": {"level": " 4 ", "loud": null, "labels": [" a", 2]}}}`)
	if got := options(p); got["level"].Value != "4" || got["loud"].Set || got["labels"].Value != "a,2" {
		t.Errorf("got %+v", got)
	}
}

func TestBadFilesAreRefusedAndKept(t *testing.T) {
	p := newHome(t, false)
	for text, want := range map[string]string{
		`{"version": 2, "models": []}`:        "newer c4o",
		"{\n\"models\": {\n\"a\" s3cret}}":    ":3: this is not valid JSON",
		"{\n\"version\": \"s3cret\"}":         `"version" must be a number`,
		"\xff\xfe{\x00}\x00":                  "save it as UTF-8",
		"{\n\"models\": [], \"plugins\": []}": `" holds a value of the wrong type`,
		`{"version": "2"}`:                    "newer c4o",
		`["s3cret"]`:                          "must hold one JSON object",
	} {
		for _, name := range []string{p.Settings(), p.Secrets()} {
			write(name, text)
			err := Change(p, func(e *Editor) error { return e.SetOption("p@m", plugin.Options[0], "x") })
			if message := fmt.Sprint(err); !strings.Contains(message, want) || strings.Contains(message, "s3cret") || read(name) != text {
				t.Errorf("%q gave %v", text, err)
			}
			check(os.Remove(name))
		}
	}
}

func TestS5_ConcurrentChangesAllTakeEffect(t *testing.T) {
	p := newHome(t, false)
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			check(Change(p, func(e *Editor) error {
				return e.SetOption("p@m", spec.Option{Key: fmt.Sprint(i), Type: "string", Sensitive: i%2 == 0}, "x")
			}))
		})
	}
	group.Wait()
	if chosen := must(Load(p)); len(chosen.config.Options["p@m"]) != 8 || len(chosen.secrets.Plugins["p@m"]) != 8 {
		t.Errorf("%s%s", read(p.Settings()), read(p.Secrets()))
	}
}

func TestRenameAndForget(t *testing.T) {
	p := newHome(t, true)
	check(Change(p, func(e *Editor) error {
		return errors.Join(e.SetOption("old@m", plugin.Options[0], "s3cret"), e.SetOption("old@m", plugin.Options[1], "7"))
	}))
	check(Change(p, func(e *Editor) error { e.Rename("old@m", "p@m"); return nil }))
	if got := options(p); got["token"].Value != "s3cret" || got["level"].Value != "7" {
		t.Errorf("after the rename: %+v", got)
	}
	check(Change(p, func(e *Editor) error { e.Forget("p@m"); return nil }))
	if _, err := os.Stat(p.Secrets()); !errors.Is(err, fs.ErrNotExist) || read(p.Settings()) != emptyConfig {
		t.Errorf("left %q, %v", read(p.Settings()), err)
	}
}

func TestValidate(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Chdir(dir)
	number := spec.Option{Key: "k", Type: "number", Min: new(1.0), Max: new(1e30)}
	for _, c := range []struct {
		option      spec.Option
		given, want string
	}{
		{number, " +05 ", "5"}, {number, "1.50", "1.5"}, {number, "12345678901234567891", "12345678901234567891"},
		{number, "1,5", "k must be a number, such as 3 or 0.5"}, {number, "NaN", "k must be a number, such as 3 or 0.5"},
		{number, "0", "k must be at least 1"}, {number, "", "k needs a value"},
		{spec.Option{Type: "boolean"}, "OFF", "false"}, {spec.Option{Key: "k", Type: "boolean"}, "maybe", "k must be true or false"},
		{spec.Option{Key: "k", Type: "string", Multiple: true, Choices: []string{"a", "b"}}, "a,c", "k must be one of: a, b"},
		{spec.Option{Type: "string"}, "$(x) `y`, \"z\"", "$(x) `y`, \"z\""},
		{spec.Option{Type: "directory"}, "~/a b", filepath.Join(dir, "a b")}, {spec.Option{Type: "file"}, "f", filepath.Join(dir, "f")},
		{spec.Option{Key: "k", Type: "file"}, ".", "k must be a file"},
	} {
		got, err := Validate(c.option, c.given)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q gave %q, want %q", c.given, got, c.want)
		}
	}
}

func TestWrongKeysAndValuesChangeNothing(t *testing.T) {
	p := newHome(t, false)
	for given, want := range map[[2]string]string{
		{"p.levle", "1"}: `did you mean "p.level"`, {"models.sonet", "a/b"}: `did you mean "models.sonnet"`, {"models.opus", "opus"}: "PROVIDER/MODEL",
		{"mcpAllow.p:reviwer", "a:b"}: `did you mean "mcpAllow.p:reviewer"`, {"mcpAllow.p:reviewer", "query"}: "SERVER:TOOL",
		{"p.token=s3cret", ""}: "put a space", {"p.level", "11"}: "at most 10",
	} {
		if message := fmt.Sprint(set(p, given[0], given[1])); !strings.Contains(message, want) || strings.Contains(message, "s3cret") {
			t.Errorf("%v gave %s", given, message)
		}
	}
	if left := must(os.ReadDir(p.Config)); len(left) > 0 {
		t.Errorf("wrote %v", left)
	}
}

func TestSlipsOfEditingAreFound(t *testing.T) {
	p := newHome(t, false)
	write(p.Settings(), `{"model": {}, "models": {"opus": "opus"}, "options": {"p": {"loud": true}, "p@m": {"level": "high"}, "elsewhere@m": {"a": 1}}}`)
	problems := must(Load(p)).Problems(plugins)
	for _, want := range []string{`unknown key "model"`, "models.opus must be", "p.loud is set, but no plugin reads it", "level must be a number"} {
		if !strings.Contains(fmt.Sprint(problems), want) || len(problems) != 4 {
			t.Errorf("%q is not one of four in %v", want, problems)
		}
	}
	if models := must(Load(p)).Translation().Models; len(models) > 0 {
		t.Errorf("the host would be given %v", models)
	}
}
