package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"c4o/spec"
)

// The problems that Load reports.
const (
	CodeDisabled     spec.Code = "mcp-disabled"
	CodeEmptyURL     spec.Code = "mcp-empty-url"
	CodeInvalid      spec.Code = "mcp-invalid"
	CodeTransport    spec.Code = "mcp-transport"
	CodeImpliedType  spec.Code = "mcp-implied-type"
	CodeUnknownKey   spec.Code = "mcp-unknown-key"
	CodeIgnoredValue spec.Code = "mcp-ignored-value"
	CodeCwd          spec.Code = "mcp-cwd"
	CodeDuplicate    spec.Code = "mcp-duplicate"
	CodeNameClash    spec.Code = "mcp-name-clash"
)

// minTimeout is the shortest timeout that counts; a smaller one was probably meant as seconds.
const minTimeout = 1000

// Load gives meaning to a plugin's server definitions. A bad one costs only
// itself, and no key is dropped in silence (D).
func Load(plugin string, definitions []spec.ServerDefinition) ([]Server, []spec.Problem) {
	var servers []Server
	var problems []spec.Problem
	for _, definition := range definitions {
		r := &reader{definition: definition, left: maps.Clone(definition.Fields)}
		if server, ok := r.server(plugin); ok && r.distinct(server, servers) {
			servers = append(servers, server)
		}
		problems = append(problems, r.problems...)
	}
	return servers, problems
}

// reader consumes one definition's keys; what is left over is reported.
type reader struct {
	definition spec.ServerDefinition
	left       map[string]json.RawMessage
	problems   []spec.Problem
	broken     bool
}

func (r *reader) report(code spec.Code, key, format string, args ...any) {
	at, ok := r.definition.Keys[key]
	if !ok {
		at = r.definition.At
	}
	message := fmt.Sprintf("MCP server %q ", r.definition.Key) + fmt.Sprintf(format, args...)
	r.problems = append(r.problems, spec.Problem{Code: code, Position: at, Message: message})
}

// take decodes and consumes a key. It returns false for a value of the wrong type.
func (r *reader) take(key string, into any) bool {
	raw, present := r.left[key]
	delete(r.left, key)
	return !present || json.Unmarshal(raw, into) == nil
}

func (r *reader) need(key, kind string, into any) {
	if !r.take(key, into) {
		r.report(CodeInvalid, key, "is left out: %q must be %s", key, kind)
		r.broken = true
	}
}

func (r *reader) optional(key, kind string, into any) {
	if !r.take(key, into) {
		r.report(CodeIgnoredValue, key, "ignores %q, which must be %s", key, kind)
	}
}

func (r *reader) server(plugin string) (Server, bool) {
	var disabled bool
	if r.optional("disabled", "true or false, without quotes", &disabled); disabled {
		r.report(CodeDisabled, "disabled", "is disabled, and is left out")
		return Server{}, false
	}
	var url *string
	if json.Unmarshal(r.left["url"], &url) == nil && url != nil && strings.TrimSpace(*url) == "" {
		r.report(CodeEmptyURL, "url", "has an empty url, and is left out")
		return Server{}, false
	}
	server := Server{Name: plugin + ":" + r.definition.Key, Key: r.definition.Key, Transport: r.transport()}
	switch server.Transport {
	case "":
		return Server{}, false
	case Stdio:
		r.local(&server)
	default:
		r.remote(&server)
	}
	server.Timeout = r.timeout()
	r.optional("codemode", "true or false", &server.CodeMode)
	r.optional("protocol", "a string", &server.Protocol)
	for _, key := range slices.Sorted(maps.Keys(r.left)) {
		r.report(CodeUnknownKey, key, "has the key %q, which means nothing for a server of type %s", key, server.Transport)
	}
	return server, !r.broken
}

func (r *reader) transport() string {
	var kind string
	r.need("type", "a string", &kind)
	switch {
	case r.broken:
		return ""
	case kind == "" && r.left["command"] == nil && r.left["url"] != nil:
		r.report(CodeImpliedType, "url", `has a url but no type; c4o takes it as "http", and Claude Code drops it`)
		return HTTP
	case kind == "" || kind == Stdio:
		return Stdio
	case kind == HTTP || kind == "streamable-http":
		return HTTP
	case kind == SSE:
		return SSE
	case kind == "ws":
		r.report(CodeTransport, "type", "uses WebSocket, which OpenCode does not speak, and is left out")
	default:
		r.report(CodeInvalid, "type", "is left out: its type %q is none of stdio, http and sse", kind)
	}
	return ""
}

func (r *reader) local(server *Server) {
	var args []scalar
	r.need("command", "a string", &server.Command)
	r.need("args", "a list of strings", &args)
	for _, arg := range args {
		server.Args = append(server.Args, string(arg))
	}
	server.Env = r.textMap("env")
	if r.optional("cwd", "a string", &server.Cwd); server.Cwd != "" {
		r.report(CodeCwd, "cwd", "starts in its cwd on OpenCode; Claude Code ignores that key")
	}
	if server.Command = strings.TrimSpace(server.Command); server.Command == "" && !r.broken {
		r.report(CodeInvalid, "command", "is left out: it has no command")
		r.broken = true
	}
}

func (r *reader) remote(server *Server) {
	r.need("url", "a string", &server.URL)
	server.URL = strings.TrimSpace(server.URL)
	server.Headers = r.textMap("headers")
	r.need("headersHelper", "a string", &server.HeadersHelper)
	server.OAuth = r.oauth()
	if !r.broken && !strings.HasPrefix(server.URL, "${") && !isWebURL(server.URL) {
		r.report(CodeInvalid, "url", "is left out: it needs a url that starts with https:// or http://")
		r.broken = true
	}
}

func isWebURL(url string) bool {
	scheme, rest, _ := strings.Cut(url, "://")
	return rest != "" && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

func (r *reader) textMap(key string) map[string]string {
	var values map[string]scalar
	r.need(key, "an object of strings", &values)
	if len(values) == 0 {
		return nil
	}
	texts := make(map[string]string, len(values))
	for name, value := range values {
		texts[name] = string(value)
	}
	return texts
}

func (r *reader) timeout() int {
	var text scalar
	if r.optional("timeout", "a number of milliseconds", &text); text == "" {
		return 0
	}
	milliseconds, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil || math.IsNaN(milliseconds) || milliseconds < minTimeout {
		r.report(CodeIgnoredValue, "timeout", "ignores the timeout %s, which must be at least %d milliseconds", text, minTimeout)
		return 0
	}
	return int(min(milliseconds, math.MaxInt32))
}

func (r *reader) oauth() *OAuth {
	var enabled *bool
	if json.Unmarshal(r.left["oauth"], &enabled) == nil {
		delete(r.left, "oauth")
		if enabled == nil || *enabled {
			return nil
		}
		return &OAuth{Disabled: true}
	}
	var fields map[string]json.RawMessage
	r.optional("oauth", "false or an object", &fields)
	var oauth OAuth
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		known, err := oauth.set(key, fields[key])
		if !known {
			r.report(CodeUnknownKey, "oauth", "has the key %q in oauth, which OpenCode does not take", key)
		} else if err != nil {
			r.report(CodeIgnoredValue, "oauth", "ignores %q in oauth, whose value has the wrong type", key)
		}
	}
	if oauth == (OAuth{}) {
		return nil
	}
	return &oauth
}

// set takes one field, in Claude's spelling or either host's.
func (o *OAuth) set(key string, raw json.RawMessage) (known bool, err error) {
	switch strings.ToLower(strings.ReplaceAll(key, "_", "")) {
	case "clientid":
		err = json.Unmarshal(raw, (*scalar)(&o.ClientID))
	case "clientsecret":
		err = json.Unmarshal(raw, &o.ClientSecret)
	case "redirecturi":
		err = json.Unmarshal(raw, &o.RedirectURI)
	case "authservermetadataurl":
		err = json.Unmarshal(raw, &o.MetadataURL)
	case "callbackport":
		var port uint64
		if port, err = strconv.ParseUint(strings.Trim(string(raw), `"`), 10, 16); err == nil {
			o.CallbackPort = int(port)
		}
	case "scope", "scopes":
		var scopes []string
		if json.Unmarshal(raw, &scopes) == nil {
			o.Scope = strings.Join(scopes, " ")
		} else {
			err = json.Unmarshal(raw, &o.Scope)
		}
	default:
		return false, nil
	}
	return true, err
}

// distinct reports whether server adds anything to the earlier ones.
func (r *reader) distinct(server Server, earlier []Server) bool {
	for _, other := range earlier {
		if HostToolName(other.Name, "") == HostToolName(server.Name, "") {
			r.report(CodeNameClash, "", "is left out: its tools would have the same names as those of %q", other.Key)
			return false
		}
		twin := server
		twin.Name, twin.Key = other.Name, other.Key
		if server.Transport == Stdio && reflect.DeepEqual(twin, other) {
			r.report(CodeDuplicate, "", "is the same as %q, so only that one starts, as in Claude Code", other.Key)
			return false
		}
	}
	return true
}

// scalar is a string, or a number or boolean that was meant as one.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == '[' || data[0] == '{' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}
