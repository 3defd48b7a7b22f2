package mcp

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
)

// renamer shortens long tool names in a server's listings, and restores them in the host's calls.
type renamer struct {
	server string
	listed func(server string, tools []string)

	mu       sync.Mutex
	listings map[string]bool   // the ids of unanswered tools/list requests
	full     map[string]string // by short name
	tools    []string          // every name listed so far
}

// object keeps the members that the relay does not touch exactly as they are.
type object map[string]json.RawMessage

func decode[T any](raw []byte) (value T) {
	_ = json.Unmarshal(raw, &value) // what has another shape is not ours to change
	return value
}

func encode(value any) json.RawMessage {
	raw, _ := json.Marshal(value) // it was decoded from JSON
	return raw
}

func (r *renamer) fromHost(line []byte) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.full) == 0 && !bytes.Contains(line, []byte("tools/list")) {
		return line
	}
	message := decode[object](line)
	switch decode[string](message["method"]) {
	case "tools/list":
		r.listings[string(message["id"])] = true
	case "tools/call":
		params := decode[object](message["params"])
		if full, ok := r.full[decode[string](params["name"])]; ok {
			params["name"] = encode(full)
			message["params"] = encode(params)
			return encode(message)
		}
	}
	return line
}

func (r *renamer) fromServer(line []byte) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.listings) == 0 {
		return line
	}
	message := decode[object](line)
	if message["method"] != nil || !r.listings[string(message["id"])] {
		return line
	}
	delete(r.listings, string(message["id"]))
	result := decode[object](message["result"])
	tools, changed := decode[[]object](result["tools"]), false
	for _, tool := range tools {
		name := decode[string](tool["name"])
		if !slices.Contains(r.tools, name) {
			r.tools = append(r.tools, name)
		}
		if short := ShortTool(r.server, name); short != name {
			r.full[short], tool["name"], changed = name, encode(short), true
		}
	}
	r.listed(r.server, r.tools)
	if !changed {
		return line
	}
	result["tools"] = encode(tools)
	message["result"] = encode(result)
	return encode(message)
}
