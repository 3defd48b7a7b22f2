// What the bridge may ask of OpenCode 1.

import type { Config as V1Config, PluginInput as V1 } from "@opencode-ai/plugin"
import { type Agent, type Json, type Operations, type Said, splitModel } from "./protocol.ts"

export interface V1Registration {
  /** Merged under the user's own values, key by key. */
  config: Record<"command" | "mcp" | "lsp", Record<string, Json>>
  agents: Agent[]
  /** Switches off the built-in language servers, for a user who has configured none. */
  idleLanguageServers: Record<string, Json>
  /** The commands and skills that the bridge expands. */
  typed: string[]
  skillPath?: string
  skillTool: Json
  defaultAgent?: string
}

/** Marks the prompts that c4o itself sends. */
export const OWN = "c4o"

/** Marks a prompt with its session. A fork copies the mark, and has no other trace of its origin. */
export const SENT_IN = "c4oSentIn"

const FORKED = / \(fork #\d+\)$/

const TOAST_MS = 10_000
const TOAST_AT_LEAST_MS = 2500

const RESTART = "Plugins have changed. Hooks are current; restart OpenCode to get the changed commands, skills, agents and servers."

export class V1Host implements Operations<V1Registration> {
  registration?: V1Registration
  /** What each session's latest prompt chose besides agent and model; a message without it would undo that. */
  readonly choices = new Map<string, { variant?: string; system?: string }>()
  /** Lets the hooks of a finished subagent send it back to work. */
  finish = async (_session: string, answer: string): Promise<string> => answer
  /** The commands to expand: ours, less those that the user defines too. */
  typed = new Set<string>()
  private readonly unshown: string[] = []
  private toasting?: NodeJS.Timeout
  private applied?: string

  constructor(
    private readonly client: V1["client"],
    private readonly headless: boolean,
  ) {}

  async register(registration: V1Registration): Promise<void> {
    this.registration = registration
    if (this.applied === undefined || this.applied === JSON.stringify(registration)) return
    // Not awaited: the host answers no request while it is starting.
    void this.notify({ session: "", text: RESTART })
  }

  // Nested values belong to a cache that all projects share, so each is replaced and never changed.
  configure(config: V1Config): void {
    const target = config as Record<string, Json | undefined>
    const ours = this.registration
    this.applied = JSON.stringify(ours ?? null)
    if (ours) {
      this.typed = new Set(ours.typed.filter((name) => !config.command?.[name]))
      const { lsp, ...sections } = ours.config
      for (const [key, entries] of Object.entries(sections)) target[key] = { ...entries, ...target[key] }
      const agents = ours.agents.map(({ id, fields }) => {
        // The host gives each of the user's agents a permission object, if only an empty one.
        const theirs = config.agent?.[id]
        return [id, { ...fields, ...theirs, permission: { ...(fields.permission as Json), ...theirs?.permission } }]
      })
      target.agent = { ...target.agent, ...Object.fromEntries(agents) }
      if (Object.keys(lsp).length > 0 && config.lsp !== false) {
        target.lsp = { ...(config.lsp ? {} : ours.idleLanguageServers), ...lsp, ...target.lsp }
      }
      if (ours.skillPath) target.skills = { ...target.skills, paths: [...((target.skills?.paths ?? []) as string[]), ours.skillPath] }
      if (ours.defaultAgent) Object.assign(config, { default_agent: target.default_agent ?? ours.defaultAgent })
    }
  }

  /** Every MCP server's name. Editors and other plugins add theirs after the config is read. */
  async servers(): Promise<string[]> {
    return Object.keys((await this.client.mcp.status()).data ?? {})
  }

  describe: Operations<never>["describe"] = async ({ session: id }) => {
    const [info, last] = await Promise.all([this.session(id), this.client.session.messages({ path: { id }, query: { limit: 1 } })])
    const origin = FORKED.test(info.title) ? await this.lastPrompted(id) : undefined
    return { parent: info.parentID, origin, agent: info.agent, title: info.title, resumed: (last.data ?? []).length > 0, version: info.version }
  }

  /** The session in which the latest prompt was first sent, if that is another. */
  private async lastPrompted(id: string): Promise<string | undefined> {
    const parts = ((await this.client.session.messages({ path: { id } })).data ?? []).flatMap((message) => message.parts)
    const sent = parts.flatMap((part) => (part.type === "text" && part.metadata?.[SENT_IN]) || []).at(-1) as { session: string } | undefined
    return sent?.session === id ? undefined : sent?.session
  }

  rules: Operations<never>["rules"] = async ({ session, agent }) => {
    const [info, agents] = await Promise.all([this.session(session), this.client.app.agents({ throwOnError: true })])
    const rules = (agents.data.find(({ name }) => name === agent) ?? agents.data[0]).permission as unknown as V1Rule[]
    return [...rules, ...(info.permission ?? [])].map((rule) => ({ action: rule.permission, resource: rule.pattern, effect: rule.action }))
  }

  skills: Operations<never>["skills"] = async () => ((await this.route("get", "/skill")) as { name: string }[]).map((skill) => skill.name)

  notify: Operations<never>["notify"] = async ({ text }) => {
    if (this.headless) return void process.stderr.write(text + "\n")
    this.unshown.push(text)
    if (!this.toasting) await this.toast()
  }

  /** A toast replaces the one before it, so each gets its time and later notices wait. */
  private async toast(): Promise<void> {
    const message = this.unshown.splice(0).join("\n\n")
    this.toasting = message ? setTimeout(() => void this.toast(), TOAST_AT_LEAST_MS).unref() : undefined
    if (message) await this.client.tui.showToast({ body: { message, variant: "info", duration: TOAST_MS } }).catch(() => {})
  }

  dispose(): void {
    clearTimeout(this.toasting)
  }

  wake: Operations<never>["wake"] = async ({ session: id, text, agent, model }) => {
    const body = { ...this.choices.get(id), agent, model: v1Model(model), parts: [ownPart(text)] }
    await this.client.session.promptAsync({ path: { id }, body, throwOnError: true })
  }

  spawn: Operations<never>["spawn"] = async ({ session: parentID, agent, title }) => {
    const body = { parentID, title, agent }
    return (await this.client.session.create({ body, throwOnError: true })).data.id
  }

  delegate: Operations<never>["delegate"] = async ({ session: id, text, agent, model }) =>
    this.finish(id, await this.converse(id, { agent, model: v1Model(model), parts: [{ type: "text", text }] }))

  interrupt: Operations<never>["interrupt"] = async ({ session: id }) => void (await this.client.session.abort({ path: { id } }))

  discard: Operations<never>["discard"] = async ({ session: id }) => void (await this.client.session.delete({ path: { id } }))

  async converse(id: string, prompt: V1Prompt): Promise<string> {
    const body = { ...this.choices.get(id), ...prompt }
    const { info, parts } = (await this.client.session.prompt({ path: { id }, body, throwOnError: true })).data
    if (info?.error) throw new Error(String(info.error.data.message ?? info.error.name))
    return parts.findLast((part) => part.type === "text")?.text ?? ""
  }

  /** Stores a user message without starting a turn, and returns its id. */
  async add(id: string, prompt: V1Prompt): Promise<string> {
    const body = { ...this.choices.get(id), ...prompt, noReply: true }
    return (await this.client.session.prompt({ path: { id }, body, throwOnError: true })).data.info.id
  }

  /** The newest assistant message: its text, and the agent and model to go on with. */
  async lastAnswer(id: string): Promise<{ said: Said[]; agent?: string; model?: string }> {
    const messages = (await this.client.session.messages({ path: { id }, query: { limit: 4 } })).data ?? []
    const { info, parts = [] } = messages.findLast((message) => message.info.role === "assistant") ?? {}
    if (info?.role !== "assistant") return { said: [] }
    const said = parts.flatMap((part) => (part.type === "text" ? [{ message: info.id, text: part.text }] : []))
    return { said, agent: info.mode, model: `${info.providerID}/${info.modelID}` }
  }

  /** Reaches the routes that the published client lacks. */
  async route(method: "get" | "post" | "patch", url: string, body?: unknown): Promise<unknown> {
    type Send = (request: Json) => Promise<{ data?: unknown }>
    const transport = Reflect.get(this.client, "_client") as Record<typeof method, Send>
    return (await transport[method]({ url, body, headers: { "Content-Type": "application/json" } })).data
  }

  private async session(id: string): Promise<{ parentID?: string; agent?: string; title: string; permission?: V1Rule[]; version: string }> {
    return (await this.client.session.get({ path: { id }, throwOnError: true })).data
  }
}

interface V1Rule {
  permission: string
  pattern: string
  action: string
}

type V1Prompt = NonNullable<Parameters<V1["client"]["session"]["prompt"]>[0]["body"]>

export function ownPart(text: string): { type: "text"; text: string; synthetic: true; metadata: Json } {
  return { type: "text", text, synthetic: true, metadata: { [OWN]: {} } }
}

export function v1Model(model?: string): { providerID: string; modelID: string } | undefined {
  if (!model) return undefined
  const [providerID, modelID] = splitModel(model)
  return { providerID, modelID }
}
