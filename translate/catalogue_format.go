package translate

import "c4o/spec"

var formatEntries = []Entry{
	{
		Code: spec.CodeUnreadableFile, Severity: Error,
		Summary:     "A file cannot be read",
		Explanation: "What the file held is missing from the plugin.",
		Fix:         "Check that it is a regular file that you may read.",
	},
	{
		Code: spec.CodeEmptyFile, Severity: Warning,
		Summary:     "A file is empty",
		Explanation: "An empty file defines nothing, and may be half-saved.",
		Fix:         "Fill the file in, or remove it.",
	},
	{
		Code: spec.CodeInvalidJSON, Severity: Error,
		Summary:     "A JSON file cannot be parsed",
		Explanation: "All that the file defines is left out.",
		Fix:         "Correct the syntax.",
	},
	{
		Code: spec.CodeUnclosedFrontmatter, Severity: Warning,
		Summary:     "Frontmatter is never closed",
		Explanation: "Without a closing `---` the whole file counts as body, and none of its fields apply.",
		Fix:         "Add a line with `---` after the last field.",
	},
	{
		Code: spec.CodeInvalidEncoding, Severity: Error,
		Summary:     "A file is not UTF-8",
		Explanation: "Plugin files are read as UTF-8.",
		Fix:         "Save the file as UTF-8.",
	},
	{
		Code: spec.CodeLimitExceeded, Severity: Error,
		Summary:     "A limit is exceeded",
		Explanation: "The file or folder is far larger than any real plugin needs, and is left out.",
		Fix:         "Make it smaller.",
	},
	{
		Code: spec.CodeIgnoredFile, Severity: Warning,
		Summary:     "A file is not loaded",
		Explanation: "Claude Code does not read a file of this name or in this place.",
		Fix:         "Move or rename it.",
	},
	{
		Code: spec.CodeBrokenLink, Severity: Warning, Invariant: "S-4",
		Summary:     "A link is left out",
		Explanation: "The link leads nowhere, or out of the plugin.",
		Fix:         "Replace it with the file itself.",
	},
	{
		Code: spec.CodeLenientJSON, Severity: Warning,
		Summary:     "JSON has comments or trailing commas",
		Explanation: "c4o reads the file, but Claude Code refuses it.",
		Fix:         "Write standard JSON.",
	},
	{
		Code: spec.CodeLenientFrontmatter, Severity: Warning,
		Summary:     "Frontmatter is not valid YAML",
		Explanation: "c4o reads the fields as they were meant, but Claude Code loses them.",
		Fix:         "Quote the value, or write it as a block with `|`.",
	},
	{
		Code: spec.CodeLenientFormat, Severity: Warning,
		Summary:     "A value has a form that Claude Code refuses",
		Explanation: "c4o loads what was plainly meant.",
		Fix:         "Use the documented form.",
	},
	{
		Code: spec.CodeUnknownKey, Severity: Warning,
		Summary:     "A key is unknown",
		Explanation: "The key means nothing to Claude Code or c4o, and has no effect.",
		Fix:         "Correct its name, or move it under `metadata`.",
	},
	{
		Code: spec.CodeIgnoredSetting, Severity: Warning,
		Summary:     "A setting has no effect",
		Explanation: "The setting is not applied from a plugin.",
		Fix:         "Remove it.",
	},
	{
		Code: spec.CodeDuplicateKey, Severity: Warning,
		Summary:     "A key is written twice",
		Explanation: "Only the last value counts.",
		Fix:         "Remove one.",
	},
	{
		Code: spec.CodeInvalidValue, Severity: Warning,
		Summary:     "A value has the wrong type",
		Explanation: "The value is ignored.",
		Fix:         "Correct the value.",
	},
	{
		Code: spec.CodeInvalidName, Severity: Error,
		Summary:     "A name cannot be used",
		Explanation: "Names become prefixes of commands and names of folders.",
		Fix:         "Use letters, digits and hyphens.",
	},
	{
		Code: spec.CodeDuplicateName, Severity: Warning,
		Summary:     "Two components share a name",
		Explanation: "Only one of them is loaded.",
		Fix:         "Rename one.",
	},
	{
		Code: spec.CodeMissingPath, Severity: Error,
		Summary:     "A path does not exist",
		Explanation: "The manifest names a file or folder that is not there.",
		Fix:         "Correct the path.",
	},
	{
		Code: spec.CodeEscapingPath, Severity: Error, Invariant: "S-4",
		Summary:     "A path leads outside",
		Explanation: "No path may leave its plugin or marketplace.",
		Fix:         "Move the file inside.",
	},
	{
		Code: spec.CodeUnreadableTools, Severity: Error, Invariant: "G",
		Summary:     "A tool list cannot be read",
		Explanation: "An agent whose list cannot be read gets no tools.",
		Fix:         "Write a list, or names separated by commas.",
	},
	{
		Code: spec.CodeUnknownHookEvent, Severity: Warning,
		Summary:     "A hook event is unknown",
		Explanation: "Its hooks never run.",
		Fix:         "Correct the name.",
	},
	{
		Code: spec.CodeInvalidHook, Severity: Error,
		Summary:     "A hook is malformed",
		Explanation: "The hook is left out.",
		Fix:         "Correct the handler.",
	},
	{
		Code: spec.CodeInvalidDefinition, Severity: Error,
		Summary:     "A definition is malformed",
		Explanation: "The definition is left out.",
		Fix:         "Correct it.",
	},
	{
		Code: spec.CodeInvalidSource, Severity: Error, Invariant: "S-4",
		Summary:     "A source is malformed",
		Explanation: "The entry cannot be installed.",
		Fix:         "Correct the source.",
	},
	{
		Code: spec.CodeUnsupportedSource, Severity: Error, Invariant: "S-3",
		Summary:     "A kind of source is refused",
		Explanation: "The entry cannot be installed: installing never runs a command.",
		Fix:         "Use a relative, git, npm or archive source.",
	},
}
