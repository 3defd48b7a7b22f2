package bridge

import (
	"strings"

	"c4o/mcp"
	"c4o/translate"
)

// lateBody stands for a skill's body, which is rendered when the skill is used.
const lateBody = "Load this skill with the skill tool to read it."

func (b *bridge) registerV2(plugins *catalogue, registration object) {
	commands, skills, servers := []object{}, []object{}, object{}
	for skill := range plugins.skills() {
		for _, name := range skill.commandNames(plugins) {
			commands = append(commands, object{"name": name, "description": skill.menuText()})
		}
		entry := present(object{"id": skill.Name, "name": skill.Name, "description": skill.Description, "path": skill.file(), "content": lateBody})
		entry["autoinvoke"] = skill.ModelInvocable
		skills = append(skills, entry)
	}
	for name, server := range plugins.servers {
		servers[name] = b.serverV2(*server)
	}
	registration["commands"], registration["skills"], registration["servers"] = commands, skills, servers
}

func agentV2(agent hostAgent) object {
	agent.fields["system"] = agent.prompt
	if provider, model, mapped := strings.Cut(agent.Model, "/"); mapped {
		agent.fields["model"] = object{"providerID": provider, "id": model}
	}
	return object{"id": agent.Name, "fields": agent.fields, "denied": agent.DeniedActions(translate.V2)}
}

func (b *bridge) serverV2(server mcp.Server) object {
	if server.Transport == mcp.SSE || server.HeadersHelper != "" {
		server = mcp.Relayed(server, b.Paths.Binary())
	}
	fields := b.hostServer(server, func(login *mcp.OAuth) object {
		return object{
			"client_id": login.ClientID, "client_secret": login.ClientSecret, "scope": login.Scope,
			"callback_port": login.CallbackPort, "redirect_uri": login.RedirectURI, "auth_server_metadata_url": login.MetadataURL,
		}
	})
	fields["codemode"] = server.CodeMode
	if server.Protocol != "" {
		fields["protocol"] = server.Protocol
	}
	if server.Timeout > 0 {
		fields["timeout"] = object{"execution": server.Timeout}
	}
	return fields
}
