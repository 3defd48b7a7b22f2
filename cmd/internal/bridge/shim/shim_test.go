package shim

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"c4o/cmd/internal/paths"
)

func TestEverySourceFileIsAPart(t *testing.T) {
	files, _ := fs.Glob(sources, "src/*.ts")
	var named []string
	for _, part := range parts {
		named = append(named, "src/"+part+".ts")
	}
	if slices.Sort(named); !slices.Equal(files, named) {
		t.Errorf("the parts are %q, and the files %q", named, files)
	}
}

func TestJoinedShimHasOneExportAndNoDependency(t *testing.T) {
	var exports []string
	for _, line := range regexp.MustCompile(`(?m)^(import|export) .*`).FindAllString(string(Source(paths.Paths{})), -1) {
		if strings.HasPrefix(line, "export") {
			exports = append(exports, line)
		} else if !strings.Contains(line, `from "node:`) {
			t.Errorf("the shim depends on something: %s", line)
		}
	}
	if !slices.Equal(exports, []string{"export default {"}) {
		t.Errorf("the exports are %q", exports)
	}
}

func TestPathsStayData(t *testing.T) {
	odd := paths.Paths{Data: "/a \"b\"\n${c}`\\"}
	_, rest, _ := strings.Cut(string(Source(odd)), "const PLACES = ")
	line, _, _ := strings.Cut(rest, "\n")
	var places struct{ Paths paths.Paths }
	if err := json.Unmarshal([]byte(line), &places); err != nil || places.Paths != odd {
		t.Errorf("got %+v, %v", places.Paths, err)
	}
}
