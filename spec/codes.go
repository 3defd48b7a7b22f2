package spec

// The problems that loading reports.
const (
	// A file as a whole.
	CodeUnreadableFile      Code = "unreadable-file"
	CodeEmptyFile           Code = "empty-file"
	CodeInvalidJSON         Code = "invalid-json"
	CodeUnclosedFrontmatter Code = "unclosed-frontmatter"
	CodeInvalidEncoding     Code = "invalid-encoding"
	CodeLimitExceeded       Code = "limit-exceeded"
	CodeIgnoredFile         Code = "ignored-file"
	CodeBrokenLink          Code = "broken-link"

	// Loaded as the author meant it, though Claude Code refuses or loses it.
	CodeLenientJSON        Code = "lenient-json"
	CodeLenientFrontmatter Code = "lenient-frontmatter"
	CodeLenientFormat      Code = "lenient-format"

	// One key or value.
	CodeUnknownKey        Code = "unknown-key"
	CodeIgnoredSetting    Code = "ignored-setting"
	CodeDuplicateKey      Code = "duplicate-key"
	CodeInvalidValue      Code = "invalid-value"
	CodeInvalidName       Code = "invalid-name"
	CodeDuplicateName     Code = "duplicate-name"
	CodeMissingPath       Code = "missing-path"
	CodeEscapingPath      Code = "escaping-path"
	CodeUnreadableTools   Code = "unreadable-tools"
	CodeUnknownHookEvent  Code = "unknown-hook-event"
	CodeInvalidHook       Code = "invalid-hook"
	CodeInvalidDefinition Code = "invalid-definition"
	CodeInvalidSource     Code = "invalid-source"
	CodeUnsupportedSource Code = "unsupported-source"
)

// Codes lists every code above, so that the catalogue can be held complete.
var Codes = []Code{
	CodeUnreadableFile, CodeEmptyFile, CodeInvalidJSON, CodeUnclosedFrontmatter, CodeInvalidEncoding,
	CodeLimitExceeded, CodeIgnoredFile, CodeBrokenLink, CodeLenientJSON, CodeLenientFrontmatter,
	CodeLenientFormat, CodeUnknownKey, CodeIgnoredSetting, CodeDuplicateKey, CodeInvalidValue, CodeInvalidName,
	CodeDuplicateName, CodeMissingPath, CodeEscapingPath, CodeUnreadableTools, CodeUnknownHookEvent,
	CodeInvalidHook, CodeInvalidDefinition, CodeInvalidSource, CodeUnsupportedSource,
}

// Damaged returns the problems that mean a file is unreadable or half-saved. What
// such a file held is missing from the plugin, and it may have been a guard, so a
// caller that has an earlier whole version should keep that.
func (p *Plugin) Damaged() []Problem {
	var damage []Problem
	for _, problem := range p.Problems {
		switch problem.Code {
		case CodeUnreadableFile, CodeEmptyFile, CodeInvalidJSON, CodeUnclosedFrontmatter:
			damage = append(damage, problem)
		}
	}
	return damage
}
