package bridge

import (
	"github.com/segmentio/encoding/json"

	"c4o/cmd/internal/paths"
	"c4o/translate"
)

// The host-neutral protocol. Its other half is shim/src/protocol.ts.

type object = map[string]any

// hello opens the conversation.
type hello struct {
	Host      translate.Host
	Directory string
	Headless  bool     // OpenCode 1 under "run"
	Instance  string   // the same when the shim restarts a dead bridge
	Servers   []string // the MCP servers that the shim knows of
	Paths     paths.Paths
}

// addressed is the part that all events of a session share.
type addressed struct{ Session string }

func (a addressed) sessionID() string { return a.Session }

type promptEvent struct {
	addressed
	Text                  string
	Message, Agent, Model string   // OpenCode 1 only
	ModelCarried          bool     // the client named no model, so the host took the last prompt's
	Skills                []string // attached with "@"
}

type promptReply struct {
	Refusal  string   `json:"refusal,omitempty"`
	Text     string   `json:"text,omitempty"` // replaces what was typed
	Context  []string `json:"context,omitempty"`
	Skills   []string `json:"skills,omitempty"` // the attachments that Context now holds
	Model    string   `json:"model,omitempty"`
	Title    string   `json:"title,omitempty"`
	Subagent bool     `json:"subagent,omitempty"`
}

// requestEvent comes before each request to the model.
type requestEvent struct {
	addressed
	Agent   string
	Tools   []string // OpenCode 2 only
	Servers []string
}

type requestReply struct {
	End     bool              `json:"end,omitempty"`
	System  []string          `json:"system,omitempty"`
	Context []string          `json:"context,omitempty"`
	Hide    []string          `json:"hide,omitempty"`
	Rename  map[string]string `json:"rename,omitempty"`
}

type callEvent struct {
	addressed
	ID, Tool, Agent string
	Input           anyObject
}

type callReply struct {
	Refusal string   `json:"refusal,omitempty"`
	Input   object   `json:"input"`             // null if unchanged
	Approve []string `json:"approve,omitempty"` // OpenCode 1: the permissions that need no prompt
	Quiet   bool     `json:"quiet,omitempty"`   // nothing will be added to the result, so the host need not wait after it
}

type permissionEvent struct {
	addressed
	ID, Agent, Action, Effect string
	Resources                 []string
}

type permissionReply struct {
	Effect  string `json:"effect,omitempty"`
	Message string `json:"message,omitempty"`
}

type resultEvent struct {
	callEvent
	Text            string
	Stdout          *string
	Exit            int
	Child           string
	Failed, Refused bool
}

func (e resultEvent) unsuccessful() bool { return e.Failed || e.Exit != 0 }

type resultReply struct {
	Error  string  `json:"error,omitempty"`
	Text   *string `json:"text,omitempty"` // replaces the result
	Append string  `json:"append,omitempty"`
}

type shellEvent struct {
	Session string // OpenCode 2 does not say
	Path    string
}

type shellReply struct {
	Env map[string]string `json:"env,omitempty"`
}

// said is one block of the model's text.
type said struct{ Message, Text string }

type stopEvent struct {
	addressed
	Said       []said
	Background []any
}

type stopReply struct {
	Resume string `json:"resume,omitempty"`
}

type compactingEvent struct {
	addressed
	Manual bool
}

type compactingReply struct {
	Refusal string `json:"refusal,omitempty"`
}

// happening is an event that the host does not wait for.
type happening struct {
	Kind, Session string
	said
	Status int
	Result resultEvent // of a quiet call
}

// anyObject is a tool's input. A model may send any JSON there; the host then rejects the call itself.
type anyObject object

func (o *anyObject) UnmarshalJSON(data []byte) error {
	if len(data) == 0 || data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, (*object)(o))
}
