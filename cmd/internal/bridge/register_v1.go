package bridge

import (
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"c4o/cmd/internal/lsp"
	"c4o/mcp"
	"c4o/translate"
)

// inertTemplate keeps OpenCode 1 from appending a command's arguments, in
// which it would run any shell snippet unchecked.
const inertTemplate = "$9999"

// builtInLanguageServers all start working once any language server is configured.
var builtInLanguageServers = []string{
	"astro", "bash", "biome", "clangd", "clojure-lsp", "csharp", "dart", "deno", "dockerfile", "elixir-ls", "eslint", "fsharp",
	"gleam", "gopls", "haskell-language-server", "jdtls", "julials", "kotlin-ls", "lua-ls", "nixd", "ocaml-lsp", "oxlint",
	"php intelephense", "prisma", "pyright", "razor", "ruby-lsp", "rust", "sourcekit-lsp", "svelte", "terraform", "texlab",
	"tinymist", "ty", "typescript", "vue", "yaml-ls", "zls",
}

func (b *bridge) registerV1(plugins *catalogue, registration object) error {
	commands, servers, idle := object{}, object{}, object{}
	typed, stubs := []string{}, []string{}
	for skill := range plugins.skills() {
		typed = append(typed, skill.Name)
		for _, name := range skill.commandNames(plugins) {
			commands[name] = object{"template": inertTemplate, "description": skill.menuText()}
			if name != skill.Name {
				typed = append(typed, name)
			}
		}
		if skill.ModelInvocable {
			stubs = append(stubs, skillStub(skill))
		}
	}
	for name, server := range plugins.servers {
		servers[name] = b.serverV1(*server)
	}
	for _, name := range builtInLanguageServers {
		idle[name] = object{"disabled": true}
	}
	registration["config"] = object{"command": commands, "mcp": servers, "lsp": b.languageServersV1(plugins)}
	registration["typed"], registration["idleLanguageServers"] = typed, idle
	if len(stubs) == 0 {
		return nil
	}
	folder, err := writeStubs(b.Paths.SkillStubs(), stubs)
	registration["skillPath"] = folder
	return err
}

func agentV1(agent hostAgent, servers []string) object {
	maps.Copy(agent.fields, present(object{"prompt": agent.prompt, "model": agent.Model}))
	agent.fields["permission"] = denialsV1(agent.Agent, servers)
	return object{"id": agent.Name, "fields": agent.fields}
}

// denialsV1 holds denials only: an agent's allow would override the user's deny (S-1).
func denialsV1(agent *translate.Agent, servers []string) object {
	denials := object{}
	for _, action := range agent.DeniedActions(translate.V1) {
		denials[action] = "deny"
	}
	for _, server := range servers {
		prefix := mcp.HostToolName(server, "")
		reaches := func(entry string) bool {
			allowed, _ := mcp.SplitAllow(entry)
			return strings.HasPrefix(mcp.HostToolName(mcp.HostServerName(allowed), ""), prefix)
		}
		if agent.Restricted && !slices.ContainsFunc(agent.MCPAllow, reaches) {
			denials[prefix+"*"] = "deny"
		}
	}
	return denials
}

func (b *bridge) serverV1(server mcp.Server) object {
	// Only the relay can shorten tool names here, and only the host can log in.
	if server.Transport == mcp.Stdio || server.HeadersHelper != "" {
		server = mcp.Relayed(server, b.Paths.Binary())
	}
	fields := b.hostServer(server, func(login *mcp.OAuth) object {
		return object{
			"clientId": login.ClientID, "clientSecret": login.ClientSecret, "scope": login.Scope,
			"callbackPort": login.CallbackPort, "redirectUri": login.RedirectURI,
		}
	})
	if server.Timeout > 0 {
		fields["timeout"] = server.Timeout
	}
	return fields
}

func (b *bridge) runByHost(server lsp.Server) bool {
	if b.Host != translate.V1 {
		return false
	}
	_, err := exec.LookPath(server.Command)
	return err == nil
}

// languageServersV1 gives each extension to the first server that claims it.
func (b *bridge) languageServersV1(plugins *catalogue) object {
	servers, claimed := object{}, map[string]bool{}
	for _, server := range plugins.languageServers {
		var extensions []string
		for _, extension := range slices.Sorted(maps.Keys(server.ExtensionToLanguage)) {
			if !claimed[extension] {
				extensions, claimed[extension] = append(extensions, extension), true
			}
		}
		if !b.runByHost(server) || len(extensions) == 0 {
			continue
		}
		// The host has one field, which it sends as both.
		initialization := object{}
		_ = json.Unmarshal(server.Settings, &initialization)
		_ = json.Unmarshal(server.InitializationOptions, &initialization)
		servers[server.Key] = present(object{
			"command": append([]string{server.Command}, server.Args...), "extensions": extensions, "env": server.Env, "initialization": initialization,
		})
	}
	return servers
}
