package translate

import "c4o/spec"

// What is found by looking at files that translation does not read.
const (
	CodeMissingScript       spec.Code = "missing-script"
	CodeNotExecutable       spec.Code = "not-executable"
	CodeRelativeScript      spec.Code = "relative-script"
	CodeShellSyntax         spec.Code = "shell-syntax"
	CodeNeedsBash           spec.Code = "needs-bash"
	CodeMissingFile         spec.Code = "missing-file"
	CodeUnlistedSkill       spec.Code = "unlisted-skill"
	CodeMissingDependency   spec.Code = "missing-dependency"
	CodeFetchFailed         spec.Code = "fetch-failed"
	CodeLockMismatch        spec.Code = "lock-mismatch"
	CodeContentChanged      spec.Code = "content-changed"
	CodeBehaviourChanged    spec.Code = "behaviour-changed"
	CodeNotAccepted         spec.Code = "not-accepted"
	CodeInstallationDamaged spec.Code = "installation-damaged"
	CodeInstallationStale   spec.Code = "installation-stale"
)

var checkEntries = []Entry{
	{
		Code: CodeMissingScript, Severity: Error,
		Summary:     "A script is not in the plugin",
		Explanation: "A hook, server or snippet starts a file under `${CLAUDE_PLUGIN_ROOT}` that is not there. A hook then guards nothing, or, under an interpreter that exits with 2, blocks every call.",
		Fix:         "Correct the path, or add the file; capitals matter.",
	},
	{
		Code: CodeNotExecutable, Severity: Error,
		Summary:     "A script cannot be started",
		Explanation: "A file that is started by its own name needs its execute bit, and a first line that ends without a carriage return.",
		Fix:         "Run `chmod +x` on it and commit the mode, or start it through its interpreter.",
	},
	{
		Code: CodeRelativeScript, Severity: Warning,
		Summary:     "A script is looked for in the project",
		Explanation: "Hooks and servers start in the user's project, so a relative path does not find the plugin's own file.",
		Fix:         "Start the path with `${CLAUDE_PLUGIN_ROOT}/`.",
	},
	{
		Code: CodeShellSyntax, Severity: Error,
		Summary:     "A hook's command is not valid shell",
		Explanation: "The shell exits with 2 on a syntax error, which blocks the prompt or the call that the hook was run for.",
		Fix:         "Correct the command, or move it into a script.",
	},
	{
		Code: CodeNeedsBash, Severity: Warning,
		Summary:     "A hook's command needs bash",
		Explanation: "A hook's command runs under `/bin/sh` whatever its `shell` says, as in Claude Code. On Debian and Ubuntu that is dash, which lacks `[[`, `source`, `<<<`, `&>` and arrays.",
		Fix:         "Move the command into a script that starts with `#!/usr/bin/env bash`, or give it to `bash -c`.",
	},
	{
		Code: CodeMissingFile, Severity: Warning,
		Summary:     "A file that is referred to is not in the plugin",
		Explanation: "An instruction or an argument names a file under `${CLAUDE_PLUGIN_ROOT}` or beside the skill, and it is not there. Only the plugin's own folder is installed.",
		Fix:         "Correct the path, or add the file; capitals matter.",
	},
	{
		Code: CodeUnlistedSkill, Severity: Note,
		Summary:     "A skill has no description",
		Explanation: "The model is told only of skills that have a description, as in Claude Code. This one can still be typed.",
		Fix:         "Add a `description` that says when to use it.",
	},
	{
		Code: CodeMissingDependency, Severity: Error,
		Summary:     "A dependency cannot be installed",
		Explanation: "A plugin does not load without its dependencies. Each must be in the same marketplace, or in one that `allowCrossMarketplaceDependenciesOn` lists.",
		Fix:         "Correct the name, or add the plugin to the marketplace.",
	},
	{
		Code: CodeFetchFailed, Severity: Error,
		Summary:     "A source cannot be fetched",
		Explanation: "The plugin's files could not be had, so nothing is known of them.",
		Fix:         "Check the source and the network, then run the check again.",
	},
	{
		Code: CodeLockMismatch, Severity: Error, Invariant: "S-3",
		Summary:     "c4o.json and c4o.lock disagree",
		Explanation: "The lock pins exactly the plugins that `c4o.json` names and their dependencies, from the sources that it gives.",
		Fix:         "Run `c4o install`, review what it shows, and commit c4o.lock.",
	},
	{
		Code: CodeContentChanged, Severity: Error, Invariant: "S-3",
		Summary:     "A plugin is not what the lock pins",
		Explanation: "The plugin's files or its marketplace entry differ from those that were reviewed.",
		Fix:         "Review the change, then run `c4o install` and commit c4o.lock.",
	},
	{
		Code: CodeBehaviourChanged, Severity: Error, Invariant: "S-3",
		Summary:     "A plugin does other things than the lock says",
		Explanation: "The lock holds a summary of each plugin: its components, its agents' tools, and all that it runs. The plugin no longer matches it.",
		Fix:         "Review the change, then run `c4o install` and commit c4o.lock.",
	},
	{
		Code: CodeNotAccepted, Severity: Warning, Invariant: "S-3",
		Summary:     "This machine runs an earlier version",
		Explanation: "The project's files ask for something other than what was accepted here. The accepted copy keeps running meanwhile.",
		Fix:         "Run `c4o install` in the project.",
	},
	{
		Code: CodeInstallationDamaged, Severity: Error, Invariant: "S-5",
		Summary:     "An installed file is not as c4o wrote it",
		Explanation: "A stored plugin, the generated config or the shim is missing or was edited.",
		Fix:         "Run `c4o install` to restore it.",
	},
	{
		Code: CodeInstallationStale, Severity: Warning,
		Summary:     "Generated files are behind their sources",
		Explanation: "A plugin's folder, the settings or c4o itself changed after the files were generated.",
		Fix:         "Run `c4o install`, or keep `c4o watch` running.",
	},
}
