package doctor

import (
	"fmt"
	"os"
	"strings"

	"c4o/cmd/internal/paths"
	"c4o/cmd/internal/settings"
	"c4o/mcp"
	"c4o/translate"
	"c4o/vars"
)

// Settings finds options without a value, slips in the settings file, and
// variables that the plugins' servers need and this environment lacks.
func Settings(p paths.Paths, directory string, plugins []translate.Plugin) []Finding {
	found := findings{check: "options"}
	chosen, err := settings.Load(p)
	if err != nil {
		found.add(Problem, err.Error(), "the settings cannot be read")
		return found.list
	}
	for _, problem := range chosen.Problems(plugins) {
		found.add(Warning, problem.Fix, "%s", problem.Message)
	}
	for i, plugin := range plugins {
		found.plugin = plugin.Name
		for _, option := range chosen.Unset(plugin.ID, plugin.Options) {
			fix := fmt.Sprintf("Run 'c4o config set %s.%s'.", plugin.Name, option.Key)
			if option.Default == nil && option.Required {
				found.add(Problem, fix, "the required option %s is not set", option.Key)
			} else if option.Default == nil {
				found.add(Warning, fix, "the option %s is not set", option.Key)
			}
		}
		findUnsetVariables(&found, plugin.MCPServers, chosen.Scope(&plugins[i], directory))
	}
	if found.plugin = ""; chosen.KeyringError() != nil {
		found.add(Problem, chosen.KeyringError().Error(), "a sensitive option cannot be read")
	}
	return found.orOK("every option has a value")
}

func findUnsetVariables(found *findings, servers []mcp.Server, scope vars.Scope) {
	environment := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		environment[name] = value
	}
	for _, server := range servers {
		// A server that is left out for want of an option has been reported with that option.
		if _, notices, ok := mcp.Resolve(server, scope, environment); ok {
			for _, notice := range notices {
				found.add(Warning, "", "%s", notice)
			}
		}
	}
}
