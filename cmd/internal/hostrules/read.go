package hostrules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"c4o/spec"
	"c4o/translate"
)

// Read returns the user's rules for a project, in the order in which the host
// applies them. A config that cannot be read is an error, since it may hold a deny.
func Read(hostDir, project string, env map[string]string) ([]Rule, error) {
	r := reader{env: env}
	for _, file := range configFiles(hostDir, project, env) {
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err == nil {
			err = r.add(data)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read your permission rules in %s: %w; correct that file", file, err)
		}
	}
	for _, inline := range [][2]string{{"OPENCODE_CONFIG_CONTENT", "%s"}, {"OPENCODE_PERMISSION", `{"permission":%s}`}} {
		if text := env[inline[0]]; text != "" {
			if err := r.add(fmt.Appendf(nil, inline[1], text)); err != nil {
				return nil, fmt.Errorf("cannot read your permission rules in $%s: %w; correct or unset it", inline[0], err)
			}
		}
	}
	return r.rules, nil
}

// configFiles lists every file that the host would merge, lowest first.
func configFiles(hostDir, project string, env map[string]string) []string {
	twins := func(dir string) []string {
		return []string{filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc")}
	}
	files := twins(hostDir)
	if extra := env["OPENCODE_CONFIG"]; extra != "" {
		files = append(files, extra)
	}
	var plain, dotted []string
	for dir, last := project, ""; project != "" && dir != last; dir, last = filepath.Dir(dir), dir {
		plain, dotted = append(twins(dir), plain...), append(twins(filepath.Join(dir, ".opencode")), dotted...)
	}
	return slices.Concat(files, plain, dotted)
}

type reader struct {
	env   map[string]string
	rules []Rule
}

type config struct {
	Tools       json.RawMessage `json:"tools"`       // OpenCode 1's oldest form
	Permission  json.RawMessage `json:"permission"`  // OpenCode 1
	Permissions json.RawMessage `json:"permissions"` // OpenCode 2
}

var envPlaceholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{env:[^}]+\}`) })

func (r *reader) add(data []byte) error {
	// This is the host's own file, so the host's own placeholder applies.
	data = envPlaceholder().ReplaceAllFunc(data, func(found []byte) []byte {
		quoted, _ := json.Marshal(r.env[string(found[len("{env:"):len(found)-1])]) // a string always encodes
		return quoted[1 : len(quoted)-1]
	})
	if data = bytes.TrimSpace(spec.StandardJSON(data)); len(data) == 0 {
		return nil
	}
	var parsed config
	if err := json.Unmarshal(data, &parsed); err != nil {
		return err
	}
	r.rules = r.merge(r.rules, parsed)
	return nil
}

// merge adds a config's rules. Like the host, it passes over an entry of the wrong shape.
func (r *reader) merge(rules []Rule, s config) []Rule {
	for tool, enabled := range members(s.Tools) {
		if string(enabled) == "false" {
			rules = r.restate(rules, Rule{tool, "*", Deny})
		}
	}
	rules = r.restate(rules, Rule{"*", "*", text(s.Permission)})
	for action, value := range members(s.Permission) {
		rules = r.restate(rules, Rule{action, "*", text(value)})
		for resource, effect := range members(value) {
			rules = r.restate(rules, Rule{action, resource, text(effect)})
		}
	}
	var list []Rule
	_ = json.Unmarshal(s.Permissions, &list) // keeps the entries that have the right shape
	for _, rule := range list {
		if rule, ok := r.normal(rule); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

// restate adds a rule of OpenCode 1's dialect. When an earlier file has the same
// key, that host changes it in place while OpenCode 2 appends; the stricter reading holds.
func (r *reader) restate(rules []Rule, rule Rule) []Rule {
	rule, ok := r.normal(rule)
	if !ok {
		return rules
	}
	i := slices.IndexFunc(rules, func(earlier Rule) bool { return earlier.Action == rule.Action && earlier.Resource == rule.Resource })
	if i >= 0 && rule.Effect == Allow {
		for j := range rules {
			if rules[j].Action == rule.Action && rules[j].Resource == rule.Resource {
				rules[j] = rule
			}
		}
		return rules
	}
	return append(rules, rule)
}

func (r *reader) normal(rule Rule) (Rule, bool) {
	if tool, ok := translate.ToolOf(translate.V1, rule.Action); ok && tool.V2.Action != "" {
		rule.Action = tool.V2.Action
	}
	rule.Resource = cmp.Or(rule.Resource, "*")
	for _, home := range []string{"~/", "$HOME/"} {
		if rest, ok := strings.CutPrefix(rule.Resource, home); ok && rule.Action != "shell" {
			rule.Resource = filepath.ToSlash(cmp.Or(r.env["HOME"], r.env["USERPROFILE"])) + "/" + rest
		}
	}
	return rule, rule.Action != "" && slices.Contains([]string{Allow, Ask, Deny}, rule.Effect)
}

func text(raw json.RawMessage) (s string) {
	_ = json.Unmarshal(raw, &s) // any other value is no effect
	return s
}

// members walks an object in the order written, which decides between its rules.
func members(raw json.RawMessage) func(func(string, json.RawMessage) bool) {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		if open, _ := decoder.Token(); open != json.Delim('{') {
			return
		}
		for decoder.More() {
			token, _ := decoder.Token()
			key, _ := token.(string)
			var value json.RawMessage
			if decoder.Decode(&value) != nil || !yield(key, value) {
				return
			}
		}
	}
}
