// The binding to OpenCode 1.

import type { Hooks as V1Binding, PluginInput as V1Input } from "@opencode-ai/plugin"
import { Bridge, type Hello } from "./bridge.ts"
import type { Places } from "./protocol.ts"
import { V1Host, type V1Registration } from "./v1-host.ts"
import { type V1PermissionRequest, V1Tools } from "./v1-tools.ts"
import { V1Turns } from "./v1-turns.ts"

export async function bindV1({ client, directory, project }: V1Input, places: Places): Promise<V1Binding> {
  const headless = process.argv.slice(2).find((word) => ["run", "serve", "web", "acp"].includes(word)) === "run"
  const host = new V1Host(client, headless)
  const hello: Hello = { host: 1, directory, roots: [project.worktree], headless }
  const bridge = new Bridge<V1Registration>(places, hello, host)
  const turns = new V1Turns(host, bridge, hello)
  const tools = new V1Tools(host, bridge, turns)
  host.finish = (session, answer) => turns.finishSubagent(session, answer)
  return {
    config: async (config) => {
      hello.servers = Object.keys(config.mcp ?? {})
      await bridge.start()
      host.configure(config)
    },
    dispose: () => {
      host.dispose()
      return bridge.close()
    },
    "command.execute.before": async (input, output) => turns.command(input, output),
    "chat.message": (input, output) => turns.prompt(input, output),
    "chat.params": async (input, output) => turns.failBlockedPrompt(input, output),
    "experimental.chat.messages.transform": async (_, { messages }) => {
      await tools.reportFailures(messages)
      await turns.request(messages)
    },
    "experimental.chat.system.transform": async (input, output) => turns.extendSystem(input, output),
    "experimental.text.complete": (input, output) => turns.said(input, output),
    "experimental.session.compacting": ({ sessionID }) => turns.compact(sessionID),
    "tool.definition": async (input, output) => tools.define(input, output),
    "tool.execute.before": (input, output) => tools.before(input, output),
    "tool.execute.after": (input, output) => tools.after(input, output),
    "shell.env": (input, output) => tools.shell(input, output),
    event: async ({ event }) => {
      // The published types still have this event under an older name.
      if ((event.type as string) === "permission.asked") return tools.permission(event.properties as V1PermissionRequest)
      if (event.type === "message.removed") {
        bridge.tell({ kind: "undone", session: event.properties.sessionID, message: event.properties.messageID })
      }
      if (event.type === "session.deleted") turns.forget(event.properties.info.id)
      if (event.type === "session.compacted") await turns.compacted(event.properties.sessionID)
      if (event.type === "session.idle") await turns.idle(event.properties.sessionID, tools.abandon(event.properties.sessionID))
      if (event.type === "session.error") {
        const { sessionID, error } = event.properties
        if (sessionID && error) turns.fail(sessionID, error)
      }
    },
  }
}
