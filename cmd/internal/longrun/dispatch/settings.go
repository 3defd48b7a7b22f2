package dispatch

import (
	"regexp"
	"strings"

	"c4o/cmd/internal/longrun/refusal"
	"c4o/hooks/process"
)

// Settings is what the operator's environment asks of the host and the model.
type Settings struct {
	HostBinary    string         // LONGRUN_OPENCODE_BIN
	ServedModel   string         // LONGRUN_REQUIRED_MODEL
	SelectedModel string         // LONGRUN_REQUIRED_PROVIDER_MODEL
	ModelBase     string         // LONGRUN_MODEL_BASE
	Matcher       *regexp.Regexp // LONGRUN_RUNTIME_MATCHER
}

// ReadSettings reads the LONGRUN_ variables.
func ReadSettings(environ []string) (Settings, error) {
	get := func(name string) string { return strings.TrimSpace(process.Getenv(environ, name)) }
	settings := Settings{
		HostBinary:    get("LONGRUN_OPENCODE_BIN"),
		ServedModel:   get("LONGRUN_REQUIRED_MODEL"),
		SelectedModel: get("LONGRUN_REQUIRED_PROVIDER_MODEL"),
		ModelBase:     get("LONGRUN_MODEL_BASE"),
	}
	if _, ok := parseBase(settings.ModelBase); !ok && settings.ModelBase != "" {
		return settings, refusal.New("BAD_SETTING", "LONGRUN_MODEL_BASE is not an http or https URL").
			Do("Set it to the server's base URL, in the form http://HOST:PORT/v1.")
	}
	if pattern := get("LONGRUN_RUNTIME_MATCHER"); pattern != "" {
		matcher, err := regexp.Compile(pattern)
		if err != nil {
			return settings, refusal.New("BAD_SETTING", "LONGRUN_RUNTIME_MATCHER is not a regular expression: %v", err).
				Do("Set it to a part of the model server's command line, such as llama-server.")
		}
		settings.Matcher = matcher
	}
	return settings, nil
}
