package longrun_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"c4o/cmd/internal/cli"
	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/terminal"
)

// The test binary stands in for c4o, so that verbs, hooks, servers and workers are real processes.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "longrun" {
		streams := terminal.System()
		streams.Interactive = os.Getenv("TEST_TERMINAL") != ""
		os.Exit(cli.Run(context.Background(), streams, os.Args[1:]))
	}
	path := os.Getenv("PATH")
	os.Clearenv()
	os.Setenv("PATH", path)
	os.Setenv("HOME", filepath.Join(os.TempDir(), "longrun-test-no-home"))
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Exit(m.Run())
}

type object = map[string]any

const (
	wrongSum = "echo $(($1 - $2))\n"
	rightSum = "echo $(($1 + $2))\n"
	sumTest  = "test \"$(sh sum.sh 2 3)\" = 5 || { echo wrong sum; exit 1; }\n"
)

// bed is a home and a git project whose one test fails until sum.sh is fixed.
type bed struct {
	*testing.T
	dir, root string // dir holds root, and what must stay outside it
	env       []string
}

func newBed(t *testing.T) *bed {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	b := &bed{T: t, dir: dir, root: filepath.Join(dir, "app")}
	b.must(err)
	b.env = append(os.Environ(), "HOME="+filepath.Join(dir, "home"), "C4O_KEYRING=off", "OUTSIDE="+dir)
	b.write("sum.sh", wrongSum)
	b.write("test.sh", sumTest)
	b.sh("git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm start")
	return b
}

func (b *bed) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bed) write(name, content string) string {
	b.Helper()
	path := filepath.Join(b.root, name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o755))
	b.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (b *bed) read(path string) string {
	b.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.root, path)
	}
	data, err := os.ReadFile(path)
	b.must(err)
	return string(data)
}

func (b *bed) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = b.root, b.env
	return command
}

func (b *bed) sh(script string) {
	b.Helper()
	if out, err := b.command("sh", "-ec", script).CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (b *bed) verb(args ...string) *exec.Cmd {
	self, err := os.Executable()
	b.must(err)
	return b.command(self, append([]string{"longrun"}, args...)...)
}

// reply is what a verb, a hook or a tool answered.
type reply struct {
	t      *testing.T
	text   string
	failed bool
}

func (b *bed) run(command *exec.Cmd) reply {
	var out, errOut bytes.Buffer
	command.Stdout, command.Stderr = &out, &errOut
	if err := command.Run(); err != nil {
		return reply{b.T, fmt.Sprintf("%s%v", &errOut, err), true}
	}
	return reply{b.T, out.String(), false}
}

func (b *bed) try(args ...string) reply { return b.run(b.verb(append(args, "--json")...)) }

// do runs a verb that must succeed.
func (b *bed) do(args ...string) reply {
	b.Helper()
	return b.try(args...).ok()
}

func (b *bed) status() reply {
	b.Helper()
	return b.do("status")
}

func (b *bed) verify(check string) reply {
	b.Helper()
	return b.do("verify", "--check", check)
}

func (r reply) ok() reply {
	r.t.Helper()
	if r.failed {
		r.t.Fatalf("refused: %s", r.text)
	}
	return r
}

// refused also holds every refusal to naming a next step.
func (r reply) refused(code string) reply {
	r.t.Helper()
	if !r.failed || !strings.Contains(r.text, code+": ") || !strings.Contains(r.text, "\nNext: ") {
		r.t.Fatalf("want the refusal %s, got: %s", code, r.text)
	}
	return r
}

func (r reply) says(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.text, part) {
			r.t.Fatalf("%q is not in: %s", part, r.text)
		}
	}
	return r
}

func (r reply) value(path string) any {
	r.t.Helper()
	var value any
	if err := json.Unmarshal([]byte(r.ok().text), &value); err != nil {
		r.t.Fatalf("%v: %s", err, r.text)
	}
	for step := range strings.SplitSeq(path, ".") {
		list, isList := value.([]any)
		members, _ := value.(object)
		if index, _ := strconv.Atoi(step); isList && index < len(list) {
			value = list[index]
		} else {
			value = members[step]
		}
	}
	return value
}

func (r reply) get(path string) string {
	r.t.Helper()
	return fmt.Sprint(r.value(path))
}

// has takes pairs of a dotted path and its value.
func (r reply) has(pairs ...any) reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, want := r.get(pairs[i].(string)), fmt.Sprint(pairs[i+1]); got != want {
			r.t.Fatalf("%s is %s, want %s, in: %s", pairs[i], got, want, r.text)
		}
	}
	return r
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// sumContract has the one check "unit". Each member of changes replaces the contract's.
func sumContract(changes object) object {
	contract := object{
		"request":        "Fix the sum",
		"criteria":       []object{{"id": "adds", "checks": []string{"unit"}}},
		"checkCatalogue": object{"unit": object{"command": []string{"sh", "test.sh"}}},
	}
	maps.Copy(contract, changes)
	return contract
}

func script(text string) object { return object{"command": []string{"sh", "-c", text}} }

func unit(check object) object { return object{"checkCatalogue": object{"unit": check}} }

func (b *bed) start(changes object) reply {
	b.Helper()
	return b.do("start", "--contract", b.write("../contract.json", encode(sumContract(changes))))
}

func (b *bed) review(verdict, reason string, more ...string) reply {
	status := b.status()
	return b.try(append([]string{"review", "--verdict", verdict, "--expected-basis", status.get("reviewBasis"),
		"--review-id", "r" + status.get("controlRevision"), "--reason", reason}, more...)...)
}

func (b *bed) amend(more ...string) reply {
	status := b.status()
	return b.try(append([]string{"amend", "--amendment-id", "a" + status.get("controlRevision"), "--expected-basis", status.get("amendmentBasis"),
		"--expected-revision", status.get("controlRevision"), "--authorization", "the owner", "--reason", "nearly there"}, more...)...)
}

// pass fixes the source and verifies it.
func (b *bed) pass() {
	b.Helper()
	b.write("sum.sh", rightSum)
	b.verify("*").has("declaredChecksReady", true)
}

func (b *bed) home() string { return filepath.Join(b.dir, "home", ".local", "state", "c4o", "longrun") }

// controller opens the latest run in this process, with a clock that is off by shift.
func (b *bed) controller(shift time.Duration) *longrun.Controller {
	b.Helper()
	workspace, err := longrun.Locate(b.home(), b.root)
	b.must(err)
	workspace.Clock = func() time.Time { return time.Now().Add(shift) }
	controller, err := workspace.Open("")
	b.must(err)
	return controller
}

func (b *bed) events() (events []core.Event) {
	b.Helper()
	end, err := b.controller(0).Run.Read(func(_ core.Stamp, event core.Event) { events = append(events, event) })
	if err != nil || end.Fault != nil || end.Torn {
		b.Fatalf("the journal ends with %+v, %v", end, err)
	}
	return events
}

func (b *bed) eventually(what string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("never happened: %s", what)
		}
	}
}

// held is a check that passes once release is called. It gives up if the test's folder goes away.
var held = script(`echo $$ > "$OUTSIDE/pid.tmp"; mv "$OUTSIDE/pid.tmp" "$OUTSIDE/pid"; while [ -d "$OUTSIDE" ] && [ ! -e "$OUTSIDE/go" ]; do sleep 0.02; done`)

func (b *bed) release() { b.write("../go", "") }

// awaitPID waits for a check to write a process id outside the project.
func (b *bed) awaitPID(name string) (pid int) {
	b.Helper()
	b.eventually("the check starts", func() bool {
		data, _ := os.ReadFile(filepath.Join(b.dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	return pid
}

// background runs a verb, and returns what waits for its answer.
func (b *bed) background(args ...string) (wait func() reply) {
	done := make(chan reply, 1)
	go func() { done <- b.try(args...) }()
	return func() reply { return <-done }
}
