package e2e

import (
	"encoding/json"
	"maps"
	"regexp"
	"testing"

	. "c4o/e2e/harness"
)

// The project is a Node package whose slug function fails one of its two tests.
const (
	brokenSlug   = "export const slug = (text) => text.toLowerCase().replace(' ', '-')\n"
	repairedSlug = "export const slug = (text) => text.toLowerCase().replaceAll(' ', '-')\n"
	slugImports  = "import assert from 'node:assert'\nimport { test } from 'node:test'\nimport { slug } from './slug.js'\n"
	slugRequest  = "Make slug join every word"
)

var slugProject = Files{
	"package.json": `{"name": "slug", "type": "module"}`,
	"slug.js":      brokenSlug,
	"slug.test.js": slugImports +
		"test('lowers the case', () => assert.equal(slug('A'), 'a'))\n" +
		"test('joins every word', () => assert.equal(slug('a b c'), 'a-b-c'))\n",
}

func slugContract(extra Object) Object {
	contract := Object{
		"request": slugRequest,
		"criteria": []Object{
			{"id": "words-joined", "weight": 3, "checks": []string{"unit"}, "evidenceClass": "UNIT"},
			{"id": "parses", "checks": []string{"syntax"}},
		},
		"checkCatalogue": Object{
			"unit":   Object{"command": []string{"node", "--test-reporter=tap", "slug.test.js"}, "report": Object{"format": "tap"}},
			"syntax": Object{"command": []string{"node", "--check", "slug.js"}, "gate": true, "inputs": []string{"package.json"}},
		},
	}
	maps.Copy(contract, extra)
	return contract
}

// operator is the person at a terminal beside the host.
type operator struct {
	t *testing.T
	w *World
}

func withLongrun(t *testing.T, w *World) operator {
	w.Write(slugProject)
	w.Sh("git add -A && git commit -qm 'Add slug'")
	w.C4O("install", "longrun", "--yes")
	return operator{t, w}
}

func (o operator) do(args ...string) string {
	o.t.Helper()
	return o.w.C4O(append([]string{"longrun"}, args...)...)
}

// ask returns a verb's JSON, also where it refuses.
func (o operator) ask(args ...string) (answer Object) {
	o.t.Helper()
	out, _ := o.w.Command(Binary(o.t), append([]string{"longrun", "--json"}, args...)...).Output()
	if err := json.Unmarshal(out, &answer); err != nil {
		o.t.Fatalf("c4o longrun %q: %v\n%s", args, err, out)
	}
	return answer
}

func (o operator) start(contract Object) {
	o.t.Helper()
	Files{"contract.json": JSON(contract)}.Write(o.t, o.w.Dir)
	o.do("start", "--contract", o.w.Dir+"/contract.json")
}

func (o operator) sees(want Object) {
	o.t.Helper()
	hasFields(o.t, o.ask("status"), want)
}

func (o operator) review(verdict, reason string) Object {
	o.t.Helper()
	basis := Text(o.ask("status"), "reviewBasis")
	return o.ask("review", "--verdict", verdict, "--expected-basis", basis, "--review-id", verdict+basis[:8], "--reason", reason)
}

// attached starts a run and has a new session take it up.
func (o operator) attached(contract Object) *Session {
	o.t.Helper()
	o.start(contract)
	s := o.w.Session()
	Contains(o.t, s.Type("/longrun:resume", act("next"), resume()).Result(1), `"state":"IMPLEMENTING"`)
	return s
}

func act(action string, arguments ...Object) Step {
	input := Object{"action": action}
	for _, more := range arguments {
		maps.Copy(input, more)
	}
	return Call("longrun_harness_longrun", input)
}

func verify(checkID string) Step {
	return Call("longrun_harness_longrun_verify", Object{"checkId": checkID})
}

var tokenInPacket = regexp.MustCompile(`"token":"([0-9a-f]+)"`)

// resume uses the last token in the model's context, so it works only if one was really delivered.
func resume() Step {
	input := Object{"action": "resume"}
	return Call("longrun_harness_longrun", input).After(func(request Request) {
		for _, match := range tokenInPacket.FindAllStringSubmatch(request.Text(), -1) {
			input["token"] = match[1]
		}
	})
}
