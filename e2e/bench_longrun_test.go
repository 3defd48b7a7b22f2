package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "c4o/e2e/harness"
)

// benchRun is a run that one session owns, with its MCP server.
type benchRun struct {
	*World
	client *mcp.ClientSession
}

func startBenchRun(b *testing.B, w *World) benchRun {
	w.Write(Files{"longrun.json": `{"request": "r", "criteria": [{"id": "c", "checks": ["unit"]}], "checkCatalogue": {"unit": {"command": ["true"]}},
		"budgets": {"candidateBudget": 1000000, "commandAttempts": 1000000}}`})
	w.C4O("longrun", "start", "--baseline")
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: w.Command(Binary(b), "longrun", "mcp")}, nil)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { client.Close() })
	run := benchRun{w, client}
	run.call(b, run.vouched(b, Object{"action": "resume", "token": Text(run.call(b, Object{"action": "next"}), "token")}))
	return run
}

func (r benchRun) payload(tool string, input Object) string {
	return JSON(Object{"hook_event_name": "PreToolUse", "session_id": "owner", "cwd": r.Project, "tool_name": tool, "tool_input": input})
}

func (r benchRun) vouched(b *testing.B, input Object) any {
	hook := r.Command(Binary(b), "longrun", "hook")
	hook.Stdin = strings.NewReader(r.payload("mcp__plugin_longrun_harness__longrun", input))
	var answer any
	if out, err := hook.Output(); err != nil || json.Unmarshal(out, &answer) != nil {
		b.Fatalf("the hook: %v\n%s", err, out)
	}
	return Field(answer, "hookSpecificOutput.updatedInput")
}

func (r benchRun) call(b *testing.B, input any) (answer any) {
	result, err := r.client.CallTool(b.Context(), &mcp.CallToolParams{Name: "longrun", Arguments: input})
	if err != nil || result.IsError || json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &answer) != nil {
		b.Fatalf("%v: %s, %v", input, JSON(result), err)
	}
	return answer
}

// growTo repeats the baseline's attempt in the journal, each time on a source of its own, which is the most that a receipt can add.
func (r benchRun) growTo(b *testing.B, receipts int) {
	files, _ := filepath.Glob(filepath.Join(r.Home, ".local/state/c4o/longrun/*/lr-*/journal.jsonl"))
	journal := []byte(r.File(files[0]))
	var entries []Object
	for line := range strings.Lines(string(journal)) {
		entries = append(entries, Object{})
		_ = json.Unmarshal([]byte(line), &entries[len(entries)-1])
	}
	last := entries[len(entries)-1]
	seq, hash := len(entries), last["hash"]
	for attempt := strings.Count(string(journal), `"type":"finished"`) + 1; attempt <= receipts; attempt++ {
		for _, entry := range entries[1:3] {
			data, source := entry["data"].(Object), fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, attempt)))
			data["attempt"], data["fingerprint"], data["fingerprintAfter"] = attempt, source, source
			seq++
			body := fmt.Appendf(nil, `{"v":1,"seq":%d,"prev":%q,"at":%q,"type":%q,"data":%s`, seq, hash, last["at"], entry["type"], JSON(data))
			hash = fmt.Sprintf("%x", sha256.Sum256(body))
			journal = fmt.Appendf(journal, "%s,\"hash\":%q}\n", body, hash)
		}
	}
	if err := os.WriteFile(files[0], journal, 0o600); err != nil {
		b.Fatal(err)
	}
	Contains(b, r.C4O("longrun", "status", "--json"), fmt.Sprintf(`"receiptCount": %d,`, receipts), `"state": "IMPLEMENTING"`)
}

func (r benchRun) youngAndOld(b *testing.B, bench func(*testing.B)) {
	for _, receipts := range []int{1, 10_000} {
		b.Run(fmt.Sprintf("receipts=%d", receipts), func(b *testing.B) {
			r.growTo(b, receipts)
			bench(b)
		})
	}
}

func BenchmarkLongrunStatusOn50000Files(b *testing.B) {
	w := Alone(b, V2)
	files := Files{}
	for i := range 50_000 {
		files[fmt.Sprintf("src/pkg%02d/part%02d/file%d.go", i/1000, i/25%40, i)] = fmt.Sprintf("package p // %d\n", i%100)
	}
	w.Write(files)
	w.Sh("git add -A && git commit -qm files")
	run := startBenchRun(b, w)
	time.Sleep(3 * time.Second) // longrun caches no hash of a younger file
	job{name: "git", line: []string{"git", "status"}}.measure(b, w)
	run.youngAndOld(b, func(b *testing.B) { job{name: "c4o", line: c4o(b, "longrun", "status")}.measure(b, w) })
}

func BenchmarkLongrunGuard(b *testing.B) {
	w := Alone(b, V2)
	run, hook := startBenchRun(b, w), c4o(b, "longrun", "hook")
	job{name: "version", line: c4o(b, "--version")}.measure(b, w)
	run.youngAndOld(b, func(b *testing.B) {
		job{name: "Edit", line: hook, stdin: run.payload("Edit", Object{"file_path": w.Path("src/main.go")})}.measure(b, w)
		job{name: "Bash", line: hook, stdin: run.payload("Bash", Object{"command": "cd src && go test ./... 2>&1 | tail -n 20"})}.measure(b, w)
	})
}

func BenchmarkLongrunTools(b *testing.B) {
	run := startBenchRun(b, Alone(b, V2))
	run.youngAndOld(b, func(b *testing.B) {
		for _, action := range []string{"status", "receipts", "next", "verify"} {
			b.Run(action, func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					input := run.vouched(b, Object{"action": action, "checkId": "unit"})
					b.StartTimer()
					run.call(b, input)
				}
			})
		}
	})
}
