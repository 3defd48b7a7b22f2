// Package vars expands Claude's placeholders. It is pure: it never reads the
// process environment or the disk.
package vars

// Scope holds the values that a plugin's placeholders stand for.
type Scope struct {
	PluginRoot string
	PluginData string
	ProjectDir string
	SkillDir   string // empty outside a skill
	SessionID  string // empty outside a session
	Options    Options
}

// Options holds a plugin's declared userConfig options by key.
type Options map[string]Option

// Option is the value of one declared option.
type Option struct {
	Value     string // the user's, else the default; lists as "a,b"
	Set       bool   // the user gave it
	Default   bool   // Value is the manifest's default
	Sensitive bool
	Required  bool
}
