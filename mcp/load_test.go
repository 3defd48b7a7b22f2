package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"c4o/spec"
	"c4o/vars"
)

func define(t testing.TB, key, text string) spec.ServerDefinition {
	t.Helper()
	definition := spec.ServerDefinition{Key: key, Keys: spec.Keys{}}
	if err := json.Unmarshal([]byte(text), &definition.Fields); err != nil {
		t.Fatal(err)
	}
	return definition
}

func codes(problems []spec.Problem) (found []spec.Code) {
	for _, problem := range problems {
		found = append(found, problem.Code)
	}
	return found
}

func TestD_NoKeyIsDroppedInSilence(t *testing.T) {
	local := func(s Server) *Server { s.Transport, s.Command = Stdio, "x"; return &s }
	remote := func(s Server) *Server { s.Transport, s.URL = HTTP, "https://a.example"; return &s }
	const url = `"type":"http","url":"https://a.example"`
	for _, c := range []struct {
		text  string
		want  *Server
		codes []spec.Code
	}{
		{`"command":"x","args":["a",1],"env":{"A":"b","N":2}`, local(Server{Args: []string{"a", "1"}, Env: map[string]string{"A": "b", "N": "2"}}), nil},
		{`"disabled":true,"url":"","type":7,"odd":1`, nil, []spec.Code{CodeDisabled}},
		{`"command":"x","disabled":false`, local(Server{}), nil},
		{`"command":"x","disabled":"true"`, local(Server{}), []spec.Code{CodeIgnoredValue}},
		{`"type":"http","url":" ","odd":1`, nil, []spec.Code{CodeEmptyURL}},
		{`"command":"x","cwd":"sub"`, local(Server{Cwd: "sub"}), []spec.Code{CodeCwd}},
		{`"command":"x","timeout":1000,"codemode":true,"protocol":"auto"`, local(Server{Timeout: 1000, CodeMode: true, Protocol: "auto"}), nil},
		{`"command":"x","timeout":" 5000 "`, local(Server{Timeout: 5000}), nil},
		{`"command":"x","timeout":1e99`, local(Server{Timeout: 1<<31 - 1}), nil},
		{`"command":"x","timeout":999`, local(Server{}), []spec.Code{CodeIgnoredValue}},
		{`"command":"x","timeout":"NaN"`, local(Server{}), []spec.Code{CodeIgnoredValue}},
		{`"command":"x","alwaysAllow":[],"headers":{}`, local(Server{}), []spec.Code{CodeUnknownKey, CodeUnknownKey}},
		{`"command":["x"]`, nil, []spec.Code{CodeInvalid}},
		{`"command":"x","args":"a b"`, nil, []spec.Code{CodeInvalid}},
		{``, nil, []spec.Code{CodeInvalid}},
		{`"type":"streamable-http","url":"https://a.example"`, remote(Server{}), nil},
		{`"url":"https://a.example"`, remote(Server{}), []spec.Code{CodeImpliedType}},
		{`"type":"http","url":"a.example"`, nil, []spec.Code{CodeInvalid}},
		{`"type":"ws","url":"wss://a.example"`, nil, []spec.Code{CodeTransport}},
		{`"type":"pigeon"`, nil, []spec.Code{CodeInvalid}},
		{url + `,"oauth":false`, remote(Server{OAuth: &OAuth{Disabled: true}}), nil},
		{url + `,"oauth":{"x":1,"callbackPort":70000}`, remote(Server{}), []spec.Code{CodeIgnoredValue, CodeUnknownKey}},
		{url + `,"env":{}`, remote(Server{}), []spec.Code{CodeUnknownKey}},
	} {
		servers, problems := Load("p", []spec.ServerDefinition{define(t, "s", "{"+c.text+"}")})
		var want []Server
		if c.want != nil {
			c.want.Name, c.want.Key = "p:s", "s"
			want = []Server{*c.want}
		}
		if !reflect.DeepEqual(servers, want) || !slices.Equal(codes(problems), c.codes) {
			t.Errorf("{%s}: got %+v with %v, want %+v with %v", c.text, servers, problems, want, c.codes)
		}
	}
}

func TestReported_OAuthFieldsAreKept(t *testing.T) {
	servers, problems := Load("p", []spec.ServerDefinition{define(t, "s",
		`{"type":"http","url":"https://a.example","oauth":{"clientId":"id","client_secret":"${S}","callbackPort":"3118","scopes":["a","b"],"authServerMetadataUrl":"m"}}`)})
	resolved, _, _ := Resolve(servers[0], vars.Scope{}, map[string]string{"S": "secret"})
	if want := (OAuth{ClientID: "id", ClientSecret: "secret", CallbackPort: 3118, Scope: "a b", MetadataURL: "m"}); *resolved.OAuth != want || len(problems) > 0 {
		t.Errorf("got %+v with %v", resolved.OAuth, problems)
	}
}

func TestServersThatCollide(t *testing.T) {
	servers, problems := Load("p", []spec.ServerDefinition{
		define(t, "a.b", `{"command":"x"}`), define(t, "twin", `{"command":"x"}`), define(t, "a b", `{"command":"y"}`), define(t, "other", `{"command":"x","env":{"A":"1"}}`),
	})
	if len(servers) != 2 || servers[1].Key != "other" || !slices.Equal(codes(problems), []spec.Code{CodeDuplicate, CodeNameClash}) {
		t.Errorf("got %+v with %v", servers, problems)
	}
}

var scope = vars.Scope{PluginRoot: "/root", PluginData: "/data", ProjectDir: "/project", Options: vars.Options{"key": {Required: true}}}

func TestI4_SecretsAreExpandedInMemoryOnly(t *testing.T) {
	stored := Server{Name: "p:s", Transport: Stdio, Command: "${CLAUDE_PLUGIN_ROOT}/s", Args: []string{"${TOKEN}"}, Env: map[string]string{"T": "${TOKEN}"}, Cwd: "sub"}
	resolved, notices, ok := Resolve(stored, scope, map[string]string{"TOKEN": "s3cret"})
	if !ok || len(notices) > 0 || resolved.Command != "/root/s" || resolved.Args[0] != "s3cret" || resolved.Env["T"] != "s3cret" || resolved.Cwd != "/project/sub" {
		t.Errorf("got %+v, %v, %v", resolved, notices, ok)
	}
	relayed := Relayed(resolved, "c4o")
	if text := fmt.Sprint(stored, relayed.Command, relayed.Args); strings.Contains(text, "s3cret") {
		t.Errorf("the secret is in the stored server or on a command line: %s", text)
	}
}

func TestE_AnUnsetVariableStaysAndGivesANotice(t *testing.T) {
	server := Server{Name: "p:s", Key: "s", Transport: HTTP, URL: "https://a.example", Headers: map[string]string{"A": "${TOKEN} {env:SET}"}}
	resolved, notices, ok := Resolve(server, scope, map[string]string{"SET": "v"})
	if !ok || resolved.Headers["A"] != "${TOKEN} {env:SET}" || len(notices) != 1 ||
		!strings.Contains(notices[0], "${TOKEN}") || !strings.Contains(notices[0], "opencode service stop") {
		t.Errorf("got %+v, %v, %v", resolved, notices, ok)
	}
	for url, cause := range map[string]string{"${BASE}/mcp": "${BASE}", "https://a.example/${user_config.key}": "c4o config set p.key"} {
		server.URL, server.Headers = url, nil
		if _, notices, ok := Resolve(server, scope, nil); ok || !strings.Contains(strings.Join(notices, "\n"), cause) {
			t.Errorf("%s: got %v, %v", url, notices, ok)
		}
	}
}

func TestF_AServerGetsThePathVariables(t *testing.T) {
	resolved, _, _ := Resolve(Server{Transport: Stdio, Command: "x"}, scope, nil)
	if want := map[string]string{"CLAUDE_PLUGIN_ROOT": "/root", "CLAUDE_PLUGIN_DATA": "/data", "CLAUDE_PROJECT_DIR": "/project"}; !reflect.DeepEqual(resolved.Env, want) {
		t.Errorf("got %v", resolved.Env)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"command":"x","args":[1,null],"env":{"A":true},"timeout":"1e4"}`)
	f.Add(`{"type":"sse","url":"${U}","oauth":{"scope":[]},"headersHelper":"a ${CLAUDE_PLUGIN_ROOT}"}`)
	f.Fuzz(func(t *testing.T, text string) {
		definition := spec.ServerDefinition{Key: "s"}
		if json.Unmarshal([]byte(text), &definition.Fields) != nil {
			return
		}
		servers, problems := Load("p", []spec.ServerDefinition{definition})
		if len(servers) == 0 && len(problems) == 0 {
			t.Error("a server was dropped in silence")
		}
		for _, server := range servers {
			Resolve(server, scope, nil)
		}
	})
}
