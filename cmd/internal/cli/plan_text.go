package cli

import (
	"fmt"
	"slices"
	"strings"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/state"
	"c4o/cmd/internal/terminal"
	"c4o/translate"
)

// planText shows a plan before it takes effect. Each piece of a plugin's text
// stays on its own line, so none can pass for a line of c4o's.
func planText(plan *install.Plan, preview bool) string {
	var text strings.Builder
	for _, change := range plan.Plugins {
		if change.Action == install.Keep || !preview && outcomeSaysAll(change) {
			continue
		}
		text.WriteString(headline(change) + "\n")
		if change.Action == install.Install || change.Action == install.Update {
			field(&text, "from", change.Source+enclosed(" at ", shortCommit(change.Commit), ""))
		}
		if change.Action == install.Install {
			field(&text, "adds", contents(change.Plugin))
		}
		field(&text, "changes", change.Differences...)
		if field(&text, "runs", change.Executes...); len(change.Executes) == 0 && change.Action == install.Install {
			field(&text, "runs", "nothing by itself")
		}
		writeLosses(&text, change.Name, change.Diagnostics)
		field(&text, "deletes", change.DeletesData)
	}
	return enclosed("", text.String(), "\n")
}

// outcomeSaysAll tells whether the closing line is enough for a change that is not asked about.
func outcomeSaysAll(change install.Change) bool {
	return change.Action != install.Install && change.Action != install.Update && change.Reason+change.DeletesData == "" && len(change.Executes) == 0
}

func headline(change install.Change) string {
	version := change.Version
	if change.Previous != "" && change.Previous != version {
		version = change.Previous + " -> " + version
	}
	notes := []string{change.Reason}
	if change.Scope == state.ProjectScope {
		notes = append(notes, "in this project")
	}
	if change.Action == install.Install && !change.Enabled {
		notes = append(notes, "disabled")
	}
	return terminal.Line(fmt.Sprintf("%s %s %s%s", capital(string(change.Action)), change.ID, statedVersion(version), enclosed(" (", joined(notes), ")")))
}

func statedVersion(version string) string { return strings.TrimSuffix(version, "unknown") }

// field writes a label and its lines, or nothing if it has none.
func field(text *strings.Builder, label string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			fmt.Fprintf(text, "  %-9s%s\n", label, terminal.Line(strings.ReplaceAll(line, "\n", ` \n `)))
			label = ""
		}
	}
}

// writeLosses lists what will not carry over. Notes and repeats are left to "c4o info".
func writeLosses(text *strings.Builder, plugin string, diagnostics []translate.Diagnostic) {
	const mostOfAKind = 3
	var shown []translate.Diagnostic
	left := 0
	kinds := map[string]int{}
	for _, diagnostic := range diagnostics {
		if diagnostic.Severity == translate.Note {
			continue
		}
		if kinds[string(diagnostic.Code)]++; kinds[string(diagnostic.Code)] > mostOfAKind && diagnostic.Severity != translate.Error {
			left++
		} else {
			shown = append(shown, diagnostic)
		}
	}
	writeDiagnostics(text, shown)
	if left > 0 {
		field(text, "", fmt.Sprintf("and %d more of these kinds; 'c4o info %s' lists them", left, plugin))
	}
}

func writeDiagnostics(text *strings.Builder, diagnostics []translate.Diagnostic) {
	for _, d := range diagnostics {
		place, host := d.File, ""
		if d.Line > 0 {
			place = fmt.Sprintf("%s:%d", d.File, d.Line)
		}
		if d.Host != 0 {
			host = fmt.Sprintf("on OpenCode %d, ", d.Host)
		}
		field(text, string(d.Severity), fmt.Sprintf("%s%s%s [%s]", enclosed("", place, ": "), host, d.Message, d.Code))
	}
}

func contents(plugin *translate.Plugin) string {
	names := componentsOf(plugin)
	text := joined([]string{
		some(len(names.Commands), "command"), some(len(names.Skills), "skill"), some(len(names.Agents), "agent"), some(len(plugin.Hooks), "hook"),
		some(len(names.MCPServers), "MCP server"), some(len(names.LSPServers), "language server"),
	})
	if text == "" {
		return "no commands, skills, agents, hooks or servers"
	}
	return text
}

var pastTense = []struct {
	action install.Action
	word   string
}{
	{install.Install, "Installed"}, {install.Update, "Updated"}, {install.Uninstall, "Uninstalled"}, {install.Enable, "Enabled"}, {install.Disable, "Disabled"},
	{install.Keep, "Unchanged:"},
}

// outcomeText closes a verb: what was done, and what to do next.
func outcomeText(plan *install.Plan) string {
	var text strings.Builder
	for _, change := range plan.Marketplaces {
		text.WriteString(marketplaceOutcome(change, plan.Applied) + "\n")
	}
	for _, past := range pastTense {
		names := map[string][]string{}
		for _, change := range plan.Plugins {
			if change.Action == past.action && (plan.Applied || past.action == install.Keep) {
				names[change.Scope] = append(names[change.Scope], change.Name)
			}
		}
		text.WriteString(enclosed(past.word+" ", generate.Few(names[state.ProjectScope]), " in this project.\n"))
		text.WriteString(enclosed(past.word+" ", generate.Few(names[state.UserScope]), ".\n"))
	}
	switch {
	case !plan.Applied:
		text.WriteString("Nothing was changed.\n")
	case text.Len() == 0:
		text.WriteString("There was nothing to change.\n")
	default:
		writeNextSteps(&text, plan)
	}
	return text.String()
}

func marketplaceOutcome(change install.MarketplaceChange, applied bool) string {
	verb := map[install.Action]string{install.Add: "Added", install.Update: "Updated", install.Remove: "Removed", install.Keep: "Unchanged:"}[change.Action]
	if !applied && change.Action != install.Keep {
		verb = "Would " + string(change.Action)
	}
	line := fmt.Sprintf("%s marketplace %s (%s).", verb, change.Name, joined([]string{change.Source, shortCommit(change.Commit), some(change.Plugins, "plugin")}))
	if change.Action == install.Add && applied {
		line += fmt.Sprintf("\nChoose from it with 'c4o install %s', or find a plugin with 'c4o search TEXT'.", change.Name)
	}
	return line
}

func writeNextSteps(text *strings.Builder, plan *install.Plan) {
	var commands, agents, silent, disabled []string
	for _, change := range plan.Plugins {
		switch before := len(commands) + len(agents); {
		case change.Plugin == nil || change.Action != install.Install && change.Action != install.Keep:
		case !change.Enabled:
			disabled = append(disabled, change.Name)
		case change.Action == install.Install:
			commands, agents = append(commands, typed(change.Plugin)...), append(agents, componentsOf(change.Plugin).Agents...)
			if before == len(commands)+len(agents) {
				silent = append(silent, change.Name)
			}
		}
	}
	const most = 6
	if len(commands) > 0 {
		text.WriteString("In OpenCode, type:\n  " + strings.Join(commands[:min(len(commands), most)], "\n  ") + "\n")
	}
	if len(commands) > most {
		fmt.Fprintf(text, "  and %d more, which 'c4o info PLUGIN' lists\n", len(commands)-most)
	}
	if len(agents) > 0 {
		fmt.Fprintf(text, "To use an agent, ask for it in OpenCode, as in: use the %s agent\n", terminal.Line(agents[0]))
	}
	text.WriteString(enclosed("There is nothing to type in OpenCode for ", generate.Few(silent), ": just start it.\n"))
	text.WriteString(enclosed("Disabled until you run 'c4o enable PLUGIN': ", generate.Few(disabled), ".\n"))
	if plan.First {
		text.WriteString("If OpenCode 1 is running, restart it first.\n")
	}
}

// typed lists a plugin's slash commands, its commands before its skills.
func typed(plugin *translate.Plugin) []string {
	var commands, skills []string
	for _, skill := range plugin.Skills {
		switch line := terminal.Line("/" + skill.Name + " " + skill.ArgumentHint); {
		case !skill.UserInvocable:
		case skill.IsCommand:
			commands = append(commands, line)
		default:
			skills = append(skills, line)
		}
	}
	return append(commands, skills...)
}

func shortCommit(commit string) string { return commit[:min(len(commit), 12)] }

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func enclosed(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

func joined(parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// some counts things, and is "" for none.
func some(count int, noun string) string {
	switch count {
	case 0:
		return ""
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
