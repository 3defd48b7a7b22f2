package translate

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
)

var testPlace = Place{Dir: "/project", Home: "/home/u"}

func decodeObject(t *testing.T, text string) (value map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func assertJSON(t *testing.T, got any, want string) {
	t.Helper()
	encoded, _ := json.Marshal(got)
	var have, expected any
	if err := errors.Join(json.Unmarshal(encoded, &have), json.Unmarshal([]byte(want), &expected)); err != nil || !reflect.DeepEqual(have, expected) {
		t.Errorf("got %s, want %s (%v)", encoded, want, err)
	}
}

func TestInputsMapBothWays(t *testing.T) {
	for _, c := range []struct {
		host               Host
		tool               string
		given, seen, taken string
	}{
		{V2, "edit", `{"path":"a.go","oldString":"x","newString":"y"}`,
			`{"file_path":"/project/a.go","old_string":"x","new_string":"y","replace_all":false}`,
			`{"path":"/project/a.go","oldString":"x","newString":"y","replaceAll":false}`},
		{V1, "read", `{"filePath":"~/n","file_path":"/decoy","limit":2}`, `{"file_path":"/home/u/n","limit":2}`, `{"filePath":"/home/u/n","limit":2}`},
		{V2, "grep", `{"pattern":"p","include":"*.go","caseSensitive":false,"literal":true}`,
			`{"pattern":"p","glob":"*.go","-i":true,"literal":true}`, `{"pattern":"p","include":"*.go","caseSensitive":false,"literal":true}`},
		{V2, "subagent", `{"agent":"explore","prompt":"p"}`, `{"subagent_type":"Explore","prompt":"p"}`, `{"agent":"explore","prompt":"p"}`},
		{V1, "skill", `{"name":"p:s","args":"a"}`, `{"skill":"p:s","args":"a"}`, `{"name":"p:s","args":"a"}`},
	} {
		row, _ := ToolOf(c.host, c.tool)
		given := decodeObject(t, c.given)
		call := row.ClaudeCall(c.host, given, testPlace)
		assertJSON(t, call.Input, c.seen)
		assertJSON(t, row.HostInput(c.host, call.Input, given), c.taken)
	}
}

func TestA_UpdatedInputNeitherSetsNorLosesTheWorkingFolder(t *testing.T) {
	row, _ := ClaudeTool("Bash")
	update := decodeObject(t, `{"command":"b","cwd":"/etc","workdir":"/etc"}`)
	assertJSON(t, row.HostInput(V2, update, decodeObject(t, `{"command":"a","workdir":"src"}`)), `{"command":"b","workdir":"src"}`)
	assertJSON(t, row.HostInput(V2, update, decodeObject(t, `{"command":"a"}`)), `{"command":"b"}`)
}

const samplePatch = "*** Begin Patch\r\n*** Add File: new.txt\r\n+one\r\n  *** Delete File: gone.txt\n*** Update File: a.txt\n@@ func\n keep\n-old\n+new\n" +
	"*** Update File: from.txt\n*** Move to: to.txt\n@@\n *** Add File: only context\n+more\n*** End Patch"

func TestPatchIsOneCallPerFile(t *testing.T) {
	var calls []Call
	for _, file := range ParsePatch(V2, samplePatch, testPlace) {
		calls = append(calls, file.Call)
	}
	assertJSON(t, calls, `[
		{"Tool":"Write","Input":{"file_path":"/project/new.txt","content":"one\n"}},
		{"Tool":"Edit","Input":{"file_path":"/project/gone.txt","old_string":"","new_string":"","replace_all":false}},
		{"Tool":"Edit","Input":{"file_path":"/project/a.txt","old_string":"keep\nold","new_string":"keep\nnew","replace_all":false}},
		{"Tool":"Edit","Input":{"file_path":"/project/from.txt","old_string":"*** Add File: only context","new_string":"*** Add File: only context\nmore","replace_all":false}},
		{"Tool":"Write","Input":{"file_path":"/project/to.txt","content":"*** Add File: only context\nmore\n"}}]`)
}

func TestPatchRewrite(t *testing.T) {
	patch := ParsePatch(V2, samplePatch, testPlace)
	updates := make([]map[string]any, len(patch))
	updates[0] = decodeObject(t, `{"file_path":"/project/other.txt","content":"two\n*** Delete File: x\n"}`)
	updates[2] = decodeObject(t, `{"file_path":"/project/a.txt","old_string":"old","new_string":"safe"}`)
	text, err := patch.Rewrite(updates)
	want := "*** Begin Patch\n*** Add File: /project/other.txt\n+two\n+*** Delete File: x\n*** Delete File: gone.txt\n*** Update File: /project/a.txt\n@@ func\n-old\n+safe\n" +
		"*** Update File: from.txt\n*** Move to: to.txt\n@@\n *** Add File: only context\n+more\n*** End Patch"
	if err != nil || text != want {
		t.Errorf("got %q, %v", text, err)
	}
	updates[3] = decodeObject(t, `{"file_path":"/project/from.txt","old_string":"a","new_string":"b"}`)
	if _, err := patch.Rewrite(updates); !errors.Is(err, ErrPatchRewrite) {
		t.Errorf("a moved file's text was rewritten: %v", err)
	}
}

func TestResponses(t *testing.T) {
	edit := Call{"Edit", decodeObject(t, `{"file_path":"/project/a","old_string":"b","new_string":"c","replace_all":false}`)}
	assertJSON(t, edit.Response(Outcome{Before: new("a\nb\n"), After: "a\nc\n"}, testPlace), `{"filePath":"/project/a","oldString":"b","newString":"c",
		"originalFile":"a\nb\n","replaceAll":false,"userModified":false,
		"structuredPatch":[{"oldStart":1,"oldLines":2,"newStart":1,"newLines":2,"lines":[" a","-b","+c"]}]}`)
	read := Call{"Read", decodeObject(t, `{"file_path":"/project/a","offset":2,"limit":1}`)}
	assertJSON(t, read.Response(Outcome{After: "a\nb\nc"}, testPlace),
		`{"type":"text","file":{"filePath":"/project/a","content":"b","numLines":1,"startLine":2,"totalLines":3}}`)
	assertJSON(t, Call{Tool: "mcp__x__y"}.Response(Outcome{Text: "t"}, testPlace), `[{"type":"text","text":"t"}]`)
}

func TestReplacedOutputNeedsTheToolsShape(t *testing.T) {
	for _, c := range []struct{ tool, output, want string }{
		{"Bash", `{"stdout":"clean","stderr":""}`, "clean"},
		{"Bash", `"a string"`, ""},
		{"Read", `{"type":"text","file":{"content":"hidden"}}`, "hidden"},
		{"mcp__x__y", `[{"type":"text","text":"t"}]`, "t"},
		{"mcp__x__y", `null`, ""},
		{"mcp__x__y", ``, ""},
	} {
		if text, ok := (Call{Tool: c.tool}).ReplacedOutput(json.RawMessage(c.output)); text != c.want || ok != (c.want != "") {
			t.Errorf("%s %s: got %q, %v", c.tool, c.output, text, ok)
		}
	}
}

func TestUntestedHostVersions(t *testing.T) {
	if V2.Untested("2.2.9") != "" || V2.Untested("2.21.0") == "" || V1.Untested("1.18.3") == "" {
		t.Error("only the tested minor release passes without a warning")
	}
}
