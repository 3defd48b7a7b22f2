// What the bridge may ask of OpenCode 2.

import type { Plugin as V2Plugin } from "@opencode/plugin"
import { type Agent, type Json, type Operations, type Said, splitModel } from "./protocol.ts"

export type V2 = V2Plugin.Context

export interface V2Registration {
  commands: { name: string; description: string }[]
  skills: Json[]
  agents: Agent[]
  servers: Record<string, Json>
  skillTool: Json
  defaultAgent?: string
}

/** The text of a message that only the user should see. */
export const NOTICE = "[c4o notice]"
/** Marks the permission requests that c4o itself raises. */
export const REASON = "c4oReason"

const SERVER_WAIT_MS = 3000
const POLL_MS = 20

export class V2Host implements Operations<V2Registration> {
  /** The assistant message of each session's latest tool call. */
  readonly callingMessage = new Map<string, string>()
  private registration?: V2Registration
  private transforming = false
  private serversReady?: Promise<void>

  constructor(private readonly ctx: V2) {}

  async register(registration: V2Registration): Promise<void> {
    const { skill, agent, command, mcp, tool } = this.ctx
    const newServers = JSON.stringify(registration.servers) !== JSON.stringify(this.registration?.servers)
    this.registration = registration
    if (newServers) this.serversReady = undefined
    if (!this.transforming) return
    await Promise.all([skill, agent, command, ...(newServers ? [mcp, tool] : [])].map((domain) => domain.reload()))
  }

  /** The host replays these whenever it reloads. */
  async transform(): Promise<void> {
    const { ctx } = this
    await ctx.skill.transform((skills) => each(this.registration?.skills, (skill) => skills.add(skill as never)))
    await ctx.agent.transform((agents) => {
      each(this.registration?.agents, ({ id, fields, denied }) =>
        agents.update(id, (agent) => {
          Object.assign(agent, fields)
          agent.permissions.push(...(denied ?? []).map((action) => ({ action, resource: "*", effect: "deny" as const })))
        }),
      )
      if (this.registration?.defaultAgent) agents.default(this.registration.defaultAgent)
    })
    // A command goes on as the user typed it, and the prompt hook expands it.
    await ctx.command.transform((commands) =>
      each(this.registration?.commands, (command) =>
        commands.add({
          ...command,
          execute: async ({ sessionID, prompt, delivery }) => {
            await ctx.session.prompt({ ...prompt, sessionID, delivery, text: `/${command.name} ${prompt.text}`.trimEnd() })
          },
        }),
      ),
    )
    await ctx.mcp.transform((servers) =>
      each(Object.entries(this.registration?.servers ?? {}), ([name, server]) => {
        if (!servers.get(name)) servers.set(name, server as never)
      }),
    )
    await ctx.tool.transform((tools) =>
      tools.update("skill", (tool) => {
        if (this.registration) tool.input = this.registration.skillTool
      }),
    )
    this.transforming = true
  }

  /** The host would send the first request before any MCP server has listed its tools. */
  async awaitServers(): Promise<void> {
    await (this.serversReady ??= this.pollServers())
  }

  /** Every MCP server's name, the user's included. */
  async servers(): Promise<string[]> {
    return (await this.ctx.mcp.list()).data.map((server) => server.name)
  }

  private async pollServers(): Promise<void> {
    const ours = Object.keys(this.registration?.servers ?? {})
    let deadline = Date.now() + SERVER_WAIT_MS
    while (ours.length > 0 && Date.now() < deadline) {
      const servers = (await this.ctx.mcp.list()).data.filter((server) => ours.includes(server.name))
      if (servers.length === ours.length && servers.every((server) => server.status.status !== "pending")) {
        const listed = new Set((await this.ctx.tool.list()).map((tool) => tool.options?.namespace))
        if (listed.size > 0 && servers.every((s) => s.status.status !== "connected" || listed.has(s.name.replace(/[^\w-]/g, "_")))) return
        // A server may have no tools at all.
        deadline = Math.min(deadline, Date.now() + SERVER_WAIT_MS / 4)
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_MS))
    }
  }

  describe: Operations<never>["describe"] = async ({ session: sessionID }) => {
    const [info, messages] = await Promise.all([this.ctx.session.get({ sessionID }), this.ctx.session.context({ sessionID })])
    const resumed = messages.some((message) => message.type === "assistant" || message.type === "compaction")
    return { parent: info.parentID, origin: info.fork?.sessionID, agent: info.agent, title: info.title, resumed, version: this.ctx.app.version }
  }

  rules: Operations<never>["rules"] = async ({ session: sessionID }) => {
    const [info, agents] = await Promise.all([this.ctx.session.get({ sessionID }), this.ctx.agent.list()])
    // The default agent is listed first.
    const agent = agents.data.find(({ id }) => id === info.agent) ?? agents.data[0]
    return [...agent.permissions, ...(info.permissions ?? [])]
  }

  skills: Operations<never>["skills"] = async () => (await this.ctx.skill.list()).data.map((skill) => skill.id)

  notify: Operations<never>["notify"] = async ({ session: sessionID, text }) => {
    await this.ctx.session.synthetic({ sessionID, text: NOTICE, description: text, resume: false })
  }

  wake: Operations<never>["wake"] = async ({ session: sessionID, text }) => {
    await this.ctx.session.synthetic({ sessionID, text })
  }

  confirm: Operations<never>["confirm"] = async ({ session: sessionID, id, agent, action, resources, reason, details }) => {
    const source = { type: "tool" as const, id, messageID: this.callingMessage.get(sessionID) ?? "" }
    await this.ctx.permission.assert({ sessionID, agent, action, resources, source, metadata: { ...details, [REASON]: reason } })
  }

  spawn: Operations<never>["spawn"] = async (task) => {
    const { session } = this.ctx
    const model = task.model ? v2Model(task.model) : (await session.get({ sessionID: task.session })).model
    return (await session.create({ parentID: task.session, agent: task.agent, title: task.title, model })).id
  }

  delegate: Operations<never>["delegate"] = async ({ session: sessionID, text }) => {
    await this.ctx.session.prompt({ sessionID, text })
    await this.ctx.session.wait({ sessionID })
    const said = await this.lastSaid(sessionID)
    if (said.length === 0) throw new Error("the model gave no answer")
    return said.map((block) => block.text).join("\n")
  }

  interrupt: Operations<never>["interrupt"] = async ({ session: sessionID }) => void (await this.ctx.session.interrupt({ sessionID }))

  discard: Operations<never>["discard"] = ({ session: sessionID }) => this.ctx.session.remove({ sessionID })

  async lastSaid(sessionID: string): Promise<Said[]> {
    const last = (await this.ctx.session.context({ sessionID })).findLast((message) => message.type === "assistant")
    return last?.content.flatMap((part) => (part.type === "text" ? [{ message: last.id, text: part.text }] : [])) ?? []
  }
}

export function v2Model(model: string): { providerID: string; id: string } {
  const [providerID, id] = splitModel(model)
  return { providerID, id }
}

// One entry that the host rejects would otherwise disable the whole plugin, guards included.
function each<Item>(items: Item[] | undefined, add: (item: Item) => void): void {
  for (const item of items ?? []) {
    try {
      add(item)
    } catch (error) {
      console.error("c4o: OpenCode rejected an entry:", error)
    }
  }
}
