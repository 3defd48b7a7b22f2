package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"c4o/translate"
)

// testBodies returns the source of each test in this folder, by name.
func testBodies(t *testing.T) map[string]string {
	bodies := map[string]string{}
	function := regexp.MustCompile(`(?ms)^func (Test\w+)\(.*?^}`)
	files, _ := filepath.Glob("*_test.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range function.FindAllStringSubmatch(string(source), -1) {
			bodies[match[1]] = match[0]
		}
	}
	return bodies
}

func TestEveryWorkingFeatureHasItsTest(t *testing.T) {
	bodies := testBodies(t)
	for _, feature := range translate.Features() {
		for host, name := range map[translate.Host]string{translate.V1: "V1", translate.V2: "V2"} {
			cell := feature.On(host)
			if cell.Level != translate.Works && cell.Test == "" {
				continue
			}
			if body := bodies[cell.Test]; !strings.Contains(body, "OnBoth") && !strings.Contains(body, "(t, "+name) {
				t.Errorf("%s cites %q, but no such test runs on %s", feature.Name, cell.Test, name)
			}
		}
	}
}
