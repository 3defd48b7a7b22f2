package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

// markdown joins frontmatter lines and a body. In the body, ´ stands for a backtick.
func markdown(body string, frontmatter ...string) string {
	return "---\n" + strings.Join(frontmatter, "\n") + "\n---\n" + strings.ReplaceAll(body, "´", "`") + "\n"
}

func merged(all ...Files) Files {
	files := Files{}
	for _, more := range all {
		maps.Copy(files, more)
	}
	return files
}

func mcpFile(servers Object) Files { return Files{".mcp.json": JSON(Object{"mcpServers": servers})} }

func allow(tool, pattern string) Rule { return Rule{Tool: tool, Pattern: pattern, Effect: "allow"} }
func ask(tool, pattern string) Rule   { return Rule{Tool: tool, Pattern: pattern, Effect: "ask"} }
func deny(tool, pattern string) Rule  { return Rule{Tool: tool, Pattern: pattern, Effect: "deny"} }

// hook is one handler. Its script goes in a file, because refusals quote the
// command line, where a test would find its own markers again.
type hook struct {
	event, matcher, script string
	keys                   Object
}

func on(event, matcher, script string) hook {
	return hook{event: event, matcher: matcher, script: script}
}

// handler is a hook given by its keys alone.
func handler(event, matcher string, keys Object) hook {
	return hook{event: event, matcher: matcher, keys: keys}
}

func (h hook) with(keys Object) hook {
	h.keys = keys
	return h
}

// only makes the script do nothing unless its payload contains the text.
func (h hook) only(text string) hook {
	h.script = fmt.Sprintf("case $(cat) in *'%s'*) ;; *) exit 0 ;; esac\n%s", text, h.script)
	return h
}

func hooks(list ...hook) Files {
	files, events := Files{}, map[string][]Object{}
	for i, h := range list {
		keys := Object{"type": "command"}
		if h.script != "" {
			script := fmt.Sprintf("hooks/%d.sh", i)
			files[script] = "#!/bin/sh\n" + h.script + "\n"
			keys["command"] = `"${CLAUDE_PLUGIN_ROOT}/` + script + `"`
		}
		maps.Copy(keys, h.keys)
		group := Object{"hooks": []Object{keys}}
		if h.matcher != "" {
			group["matcher"] = h.matcher
		}
		events[h.event] = append(events[h.event], group)
	}
	files["hooks/hooks.json"] = JSON(Object{"hooks": events})
	return files
}

// prints is a script that answers with JSON.
func prints(output Object) string { return "cat <<'JSON'\n" + JSON(output) + "\nJSON" }

// answers is a hook that gives the event's hookSpecificOutput.
func answers(event, matcher string, specific Object) hook {
	specific["hookEventName"] = event
	return on(event, matcher, prints(Object{"hookSpecificOutput": specific}))
}

func addsContext(event, matcher, text string) hook {
	return answers(event, matcher, Object{"additionalContext": text})
}

func decides(matcher, decision, reason string) hook {
	return answers("PreToolUse", matcher, Object{"permissionDecision": decision, "permissionDecisionReason": reason})
}

func blocks(event, matcher, reason string) hook {
	return on(event, matcher, "echo '"+reason+"' >&2; exit 2")
}

// records is a hook that keeps its payloads in the project, for payloads to read.
func records(event, matcher string) hook {
	return on(event, matcher, `cat >> "$CLAUDE_PROJECT_DIR/`+event+`.jsonl"`)
}

func jsonLines(t testing.TB, text string) []Object {
	t.Helper()
	var objects []Object
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, "\n") {
			break // still being written
		}
		var object Object
		if err := json.Unmarshal([]byte(line), &object); err != nil {
			t.Fatalf("not a line of JSON: %q", line)
		}
		objects = append(objects, object)
	}
	return objects
}

// payloads waits for the event to be recorded n times, and fails if there are more.
func payloads(t testing.TB, w *World, event string, n int) []Object {
	t.Helper()
	var all []Object
	Eventually(t, fmt.Sprintf("%d of %s", n, event), func() bool {
		all = jsonLines(t, w.File(event+".jsonl"))
		return len(all) >= n
	})
	if len(all) != n {
		t.Fatalf("%s fired %d times, want %d: %s", event, len(all), n, JSON(all))
	}
	return all
}

// hasFields compares by dotted path. A nil value wants the field absent.
func hasFields(t testing.TB, object any, want Object) {
	t.Helper()
	for path, value := range want {
		if got := Field(object, path); JSON(got) != JSON(value) {
			t.Errorf("%s is %s, want %s", path, JSON(got), JSON(value))
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func created(t testing.TB, w *World, names ...string) {
	t.Helper()
	for _, name := range names {
		if !w.Exists(name) {
			t.Errorf("%s was not created", name)
		}
	}
}

func notCreated(t testing.TB, w *World, names ...string) {
	t.Helper()
	for _, name := range names {
		if w.Exists(name) {
			t.Errorf("%s was created", name)
		}
	}
}

func lists(t testing.TB, w *World, kind Kind, names ...string) map[string]Object {
	t.Helper()
	entries := w.List(kind)
	for _, name := range names {
		if entries[name] == nil {
			t.Errorf("the host lists no %s %q", kind, name)
		}
	}
	return entries
}

// awaitShown is for a notice that may come before the first turn.
func awaitShown(t testing.TB, w *World, text string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("a notice with %q", text), func() bool { return strings.Contains(w.Shown(), text) })
}

func awaitNoProcess(t testing.TB, w *World, command string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("the end of every %q", command), func() bool { return len(w.Processes(command)) == 0 })
}

// listing is one plugin in "c4o list --json".
type listing struct {
	Name, Root string
	MCPServers []string
}

func installed(t testing.TB, w *World, c4o string) map[string]listing {
	t.Helper()
	var all []listing
	if err := json.Unmarshal([]byte(w.Exec(c4o, "list", "--json")), &all); err != nil {
		t.Fatal(err)
	}
	byName := map[string]listing{}
	for _, plugin := range all {
		byName[plugin.Name] = plugin
	}
	return byName
}
