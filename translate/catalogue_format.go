package translate

import "c4o/spec"

var formatEntries = []Entry{
	{
		Code: spec.CodeUnreadableFile, Severity: Error,
		Summary:     "A file cannot be read",
		Explanation: "All that the file defines is left out. Plugin files are regular files of UTF-8 text; c4o never opens a pipe or a device.",
		Fix:         "Make it a regular file that you may read.",
	},
	{
		Code: spec.CodeEmptyFile, Severity: Error,
		Summary:     "A file is empty",
		Explanation: "An empty JSON file or agent may be half-saved. The JSON file defines nothing, and the agent gets no tools. A plugin that is read in place keeps its last good version meanwhile.",
		Fix:         "Fill the file in, or remove it.",
	},
	{
		Code: spec.CodeInvalidJSON, Severity: Error,
		Summary:     "A JSON file cannot be parsed",
		Explanation: "All that the file defines is left out; the plugin's other files still load. A plugin that is read in place keeps its last good version meanwhile.",
		Fix:         "Correct the syntax.",
	},
	{
		Code: spec.CodeUnclosedFrontmatter, Severity: Error,
		Summary:     "Frontmatter is never closed",
		Explanation: "Without a closing `---` the whole file counts as body, and none of its fields apply. An agent then gets no tools, since its list is among what was lost.",
		Fix:         "Add a line of `---` after the last field.",
	},
	{
		Code: spec.CodeInvalidEncoding, Severity: Warning,
		Summary:     "A file is not valid UTF-8",
		Explanation: "The file loads, but each byte that is not UTF-8 reaches the model as a replacement character.",
		Fix:         "Save the file as UTF-8.",
	},
	{
		Code: spec.CodeLimitExceeded, Severity: Error,
		Summary:     "A limit is exceeded",
		Explanation: "The file or folder is far larger or deeper than any real plugin needs, and is left out. docs/formats.md lists the limits.",
		Fix:         "Make it smaller, or move it out of the component folders.",
	},
	{
		Code: spec.CodeIgnoredFile, Severity: Warning,
		Summary:     "A file is not loaded",
		Explanation: "The file looks like a component or a manifest, but neither Claude Code nor c4o reads one of this name or in this place.",
		Fix:         "Move or rename it.",
	},
	{
		Code: spec.CodeBrokenLink, Severity: Warning, Invariant: "S-4",
		Summary:     "A link is left out",
		Explanation: "A symbolic link is followed only to a file or folder inside the plugin or its marketplace, and only by a relative path.",
		Fix:         "Replace the link with what it points to.",
	},
	{
		Code: spec.CodeLenientJSON, Severity: Warning,
		Summary:     "JSON has comments or trailing commas",
		Explanation: "c4o reads the file, but Claude Code refuses it.",
		Fix:         "Remove the comments and trailing commas.",
	},
	{
		Code: spec.CodeLenientFrontmatter, Severity: Warning,
		Summary:     "Claude Code misreads the frontmatter",
		Explanation: "c4o reads the fields as they were meant. Claude Code loses some or all of them, so an agent has every tool there and only its listed ones here.",
		Fix:         "Quote the value, or write it as a block with `|`.",
	},
	{
		Code: spec.CodeLenientFormat, Severity: Warning,
		Summary:     "Claude Code refuses or ignores this form",
		Explanation: "c4o loads what was plainly meant, so the plugin does more on OpenCode than in Claude Code.",
		Fix:         "Use the documented form.",
	},
	{
		Code: spec.CodeUnknownKey, Severity: Warning,
		Summary:     "A key is unknown",
		Explanation: "The key means nothing to Claude Code or to c4o, and has no effect. Keys that only describe, such as `author`, `license` and `metadata`, are never reported.",
		Fix:         "Correct its name, or move it under `metadata`.",
	},
	{
		Code: spec.CodeIgnoredSetting, Severity: Warning,
		Summary:     "A setting has no effect",
		Explanation: "The key is known, but nothing applies it where it stands.",
		Fix:         "Remove it.",
	},
	{
		Code: spec.CodeDuplicateKey, Severity: Warning,
		Summary:     "A key is written twice",
		Explanation: "Only the last value counts, as in Claude Code.",
		Fix:         "Remove one, or merge the two values.",
	},
	{
		Code: spec.CodeInvalidValue, Severity: Warning,
		Summary:     "A value cannot be used",
		Explanation: "The value has the wrong type or range and is ignored. Where it guards something, such as `sensitive` or `disable-model-invocation`, the safe side is taken.",
		Fix:         "Correct the value.",
	},
	{
		Code: spec.CodeInvalidName, Severity: Error, Invariant: "S-4",
		Summary:     "A name cannot be used",
		Explanation: "The names of plugins and marketplaces become parts of commands, ids and paths. They cannot hold spaces, control characters, `/`, `\\`, `:` or `@`, nor start with a hyphen.",
		Fix:         "Use letters, digits and hyphens.",
	},
	{
		Code: spec.CodeDuplicateName, Severity: Warning,
		Summary:     "Two things share a name",
		Explanation: "Only one of them is loaded. A command beats a skill, and a manifest's server beats the one in `.mcp.json`; otherwise the first wins.",
		Fix:         "Rename one.",
	},
	{
		Code: spec.CodeMissingPath, Severity: Error,
		Summary:     "A path does not exist",
		Explanation: "A manifest or a marketplace entry names a file or folder that is not there. The default folder that it replaces stays replaced.",
		Fix:         "Correct the path; capitals matter.",
	},
	{
		Code: spec.CodeEscapingPath, Severity: Error, Invariant: "S-4",
		Summary:     "A path leads outside",
		Explanation: "A component's path must stay inside its plugin, and a source's inside its marketplace or repository.",
		Fix:         "Move the file inside, and name it by a path that starts with `./`.",
	},
	{
		Code: spec.CodeUnreadableTools, Severity: Error, Invariant: "G",
		Summary:     "A tool list cannot be read",
		Explanation: "c4o does not guess at privileges. An agent whose `tools` or `disallowedTools` cannot be read gets no tools, and such an `allowed-tools` grants nothing.",
		Fix:         "Write the names on one line with commas between them, or as a YAML list.",
	},
	{
		Code: spec.CodeUnknownHookEvent, Severity: Warning,
		Summary:     "A hook event is unknown",
		Explanation: "Event names are exact and case-sensitive. The hooks under an unknown one never run, in Claude Code either.",
		Fix:         "Use one of the events in docs/compatibility.md.",
	},
	{
		Code: spec.CodeInvalidHook, Severity: Error,
		Summary:     "A hook is malformed",
		Explanation: "The handler or group is left out, so whatever it would block is not blocked. The plugin's other hooks still run.",
		Fix:         "Write {\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"...\"}]}.",
	},
	{
		Code: spec.CodeInvalidDefinition, Severity: Error,
		Summary:     "A definition is malformed",
		Explanation: "A server, a command inside a manifest or a marketplace lacks a key that it cannot do without, and is left out.",
		Fix:         "Add what the message names.",
	},
	{
		Code: spec.CodeInvalidSource, Severity: Error, Invariant: "S-4",
		Summary:     "A source is malformed",
		Explanation: "The entry cannot be installed; the marketplace's other entries can. A malformed `ref` or `sha` is never ignored, as that would install other content than was named.",
		Fix:         "Correct the source; docs/formats.md lists the kinds.",
	},
	{
		Code: spec.CodeUnsupportedSource, Severity: Error, Invariant: "S-3",
		Summary:     "A kind of source is refused",
		Explanation: "Installing never runs a plugin's code, and `command` and `pip` sources would. The entry cannot be installed.",
		Fix:         "Use a relative, git, npm or archive source.",
	},
}
