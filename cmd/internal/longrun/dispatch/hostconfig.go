package dispatch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

// hostConfig is what "opencode debug config" says about models, in either dialect.
type hostConfig struct {
	Model     modelName
	Provider  map[string]provider // OpenCode 1
	Providers map[string]provider // OpenCode 2
}

type provider struct {
	API               string
	Options, Settings connection
	Models            map[string]struct {
		Provider struct{ API string }
		Settings connection
	}
}

type connection struct{ BaseURL string }

// modelName is provider/model. OpenCode 2 prints it as an object.
type modelName string

func (m *modelName) UnmarshalJSON(data []byte) error {
	var parts struct{ ProviderID, Model string }
	if json.Unmarshal(data, &parts) != nil || parts.Model == "" {
		return json.Unmarshal(data, (*string)(m))
	}
	*m = modelName(parts.ProviderID + "/" + parts.Model)
	return nil
}

// parseSelection reads OpenCode 1's merged config, or OpenCode 2's list of sources, lowest first.
func parseSelection(output []byte, model string) (selection, error) {
	var sources []struct{ Info hostConfig }
	if output = bytes.TrimSpace(output); bytes.HasPrefix(output, []byte("{")) {
		output = []byte(`[{"info":` + string(output) + `}]`)
	}
	if err := json.Unmarshal(output, &sources); err != nil {
		return selection{}, err
	}
	var configured, ofProvider, ofModel string
	for _, source := range sources {
		configured = cmp.Or(string(source.Info.Model), configured)
	}
	selected := selection{model: cmp.Or(model, configured)}
	name, _, _ := strings.Cut(selected.model, "#") // a variant
	providerID, modelID, _ := strings.Cut(name, "/")
	for _, source := range sources {
		v1, v2 := source.Info.Provider[providerID], source.Info.Providers[providerID]
		ofProvider = cmp.Or(v2.Settings.BaseURL, v1.Options.BaseURL, v1.Models[modelID].Provider.API, v1.API, ofProvider)
		ofModel = cmp.Or(v2.Models[modelID].Settings.BaseURL, ofModel)
	}
	selected.base, _ = parseBase(cmp.Or(ofModel, ofProvider))
	return selected, nil
}
