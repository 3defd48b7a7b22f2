// The binding to OpenCode 2.

import { Bridge, type Hello } from "./bridge.ts"
import { BLOCKED, type Call, type Json, NOTHING_NEW, type Places } from "./protocol.ts"
import { NOTICE, REASON, type V2, V2Host, type V2Registration, v2Model } from "./v2-host.ts"

interface V2Message {
  role: string
  content: readonly { type: string; text?: string | null }[]
}

// The host encodes each event that it hands over, so the rest are not asked for.
const FORWARDED = [
  "permission.asked",
  "session.compaction.ended",
  "session.compaction.failed",
  "session.deleted",
  "session.execution.failed",
  "session.execution.interrupted",
  "session.execution.succeeded",
  "session.inbox.enqueued",
  "session.revert.committed",
  "session.text.ended",
] as const

interface V2Details {
  output?: string
  exit?: number
  status?: string
  sessionID?: string
}

export async function bindV2(ctx: V2, places: Places): Promise<() => Promise<void>> {
  const { directory, project } = ctx.location
  const host = new V2Host(ctx)
  const hello: Hello = { host: 2, directory, roots: [project.canonical] }
  const bridge = new Bridge<V2Registration>(places, hello, host)
  const binding = new V2Binding(ctx, host, bridge, hello)
  const disposed = new AbortController()
  await bridge.start()
  await host.transform()
  await binding.hookPrompts()
  await binding.hookRequests()
  await binding.hookTools()
  binding.forwardEvents(disposed.signal).catch(() => {})
  return async () => {
    disposed.abort()
    await bridge.close()
  }
}

class V2Binding {
  /** The sessions of this location; events come from all of them. */
  private readonly sessions = new Set<string>()
  /** Why a session's prompt was blocked, until the user has been told. */
  private readonly refusals = new Map<string, string>()
  /** Tool names, by the short name that the model was given. */
  private readonly longNames = new Map<string, string>()
  private readonly working = new Set<string>()
  private readonly askedToCompact = new Set<string>()
  private readonly usualModel = new Map<string, { providerID: string; id: string }>()

  constructor(
    private readonly ctx: V2,
    private readonly host: V2Host,
    private readonly bridge: Bridge<V2Registration>,
    private readonly hello: Hello,
  ) {}

  async hookPrompts(): Promise<void> {
    const { session: sessions } = this.ctx
    await sessions.hook("prompt", async ({ sessionID, prompt }) => {
      this.sessions.add(sessionID)
      await this.host.awaitServers()
      const skills = prompt.skills?.map((skill) => skill.id)
      const reply = await this.bridge.ask("prompt", { session: sessionID, text: prompt.text, skills })
      const { refusal } = reply ?? this.bridge.unjudgedPrompt()
      const untold = this.takeRefusal(sessionID)
      if (untold) await this.host.notify({ session: sessionID, text: untold })
      if (refusal) {
        // A throw here would show the user nothing but a status code.
        Object.assign(prompt, { text: BLOCKED, files: [], agents: [], skills: [] })
        if (this.working.has(sessionID)) await this.host.notify({ session: sessionID, text: refusal })
        else this.refusals.set(sessionID, refusal)
        return
      }
      this.working.add(sessionID)
      if (!reply) return this.host.notify({ session: sessionID, text: this.bridge.fault })
      if (reply.text) prompt.text = reply.text
      if (reply.skills) prompt.skills = prompt.skills?.filter((skill) => !reply.skills?.includes(skill.id))
      if (reply.title) await sessions.update({ sessionID, title: reply.title })
      if (reply.model) await this.borrowModel(sessionID, reply.model)
      for (const text of reply.context ?? []) await sessions.synthetic({ sessionID, text, resume: false })
    })
    await sessions.hook("experimental.idle", async ({ sessionID, background }) => {
      const said = await this.host.lastSaid(sessionID)
      const reply = await this.bridge.ask("stop", { session: sessionID, said, background })
      if (reply?.resume) await this.host.wake({ session: sessionID, text: reply.resume })
      else this.working.delete(sessionID)
    })
  }

  async hookRequests(): Promise<void> {
    const { session: sessions } = this.ctx
    await sessions.hook("context", async (e) => {
      const { sessionID: session } = e
      this.sessions.add(session)
      this.failBlockedPrompt(session)
      this.working.add(session)
      const last = e.messages.at(-1)
      e.messages = e.messages.filter(forModel)
      if (last?.role === "user" && e.messages.at(-1)?.role === "assistant") e.messages.push(userMessage(NOTHING_NEW))
      this.hello.servers = await this.host.servers()
      const reply = await this.bridge.ask("request", { session, agent: e.agent, tools: Object.keys(e.tools), servers: this.hello.servers })
      if (reply?.end) {
        this.working.delete(session)
        await sessions.interrupt({ sessionID: session })
      }
      for (const text of reply?.system ?? []) e.system.push({ type: "text", text })
      for (const text of reply?.context ?? []) e.messages.push(userMessage(text))
      for (const [name, short] of Object.entries(reply?.rename ?? {})) {
        e.tools[short] = e.tools[name]
        this.longNames.set(short, name)
      }
      for (const name of reply?.hide ?? []) delete e.tools[name]
    })
    await sessions.hook("compaction", async (e) => {
      this.sessions.add(e.sessionID)
      this.failBlockedPrompt(e.sessionID)
      e.messages = e.messages.filter(forModel)
      const reply = await this.bridge.ask("compacting", { session: e.sessionID, manual: this.askedToCompact.delete(e.sessionID) })
      if (reply?.refusal) throw new Error(reply.refusal)
    })
    await sessions.hook("generate", (e) => {
      e.messages = e.messages.filter(forModel)
    })
    await sessions.hook("title", (e) => {
      // Failing leaves the session to be titled after its first real prompt.
      if (!e.messages.some(forModel)) throw new Error("nothing to title")
    })
  }

  async hookTools(): Promise<void> {
    const { tool: tools, permission, shell } = this.ctx
    const callOf = (e: { sessionID: string; id: string; tool: string; agent: string; input: unknown }): Call => ({
      session: e.sessionID,
      id: e.id,
      tool: this.longNames.get(e.tool) ?? e.tool,
      agent: e.agent,
      input: e.input as Json,
    })
    await tools.hook("execute.before", async (e) => {
      this.host.callingMessage.set(e.sessionID, e.messageID)
      const { refusal, input } = await this.bridge.before(callOf(e))
      if (refusal) throw new Error(refusal)
      e.input = input ?? e.input
    })
    await permission.hook("evaluate", async (e) => {
      const { sessionID: session, agent, action, resources, effect } = e
      const reason = e.metadata?.[REASON]
      if (typeof reason === "string") return void Object.assign(e, { effect: "ask", message: reason })
      // What the rules allow has been judged as a call already, but for a script's fetch.
      if (effect === "allow" && action !== "webfetch") return
      const reply = await this.bridge.ask("permission", { session, id: e.source?.id ?? "", agent, action, resources, effect })
      const refusal = reply ? undefined : this.bridge.unjudgedCall({ tool: action, agent }).refusal
      Object.assign(e, refusal ? { effect: "deny", message: refusal } : reply)
    })
    await shell.hook("create.before", async (e) => {
      Object.assign(e.env, (await this.bridge.ask("shell", { path: e.env.PATH ?? "" }))?.env)
    })
    await tools.hook("execute.after", async (e) => {
      if (e.status === "error") {
        const refused = String((e.error.error as { _tag?: string } | undefined)?._tag).startsWith("Permission.")
        const reply = await this.bridge.after({ ...callOf(e), text: e.error.message, failed: true, refused })
        if (reply?.append) Reflect.set(e.error, "message", `${e.error.message}\n\n${reply.append}`)
        return
      }
      const { content = [], output } = e.result
      const parts = typeof content === "string" ? [{ type: "text" as const, text: content }] : content
      const text = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")
      const details = (e.tool === "shell" || e.tool === "subagent" ? output : {}) as V2Details
      // A command that timed out or was killed has no exit code.
      const exit = e.tool === "shell" && details.status !== "running" ? (details.exit ?? -1) : undefined
      const reply = await this.bridge.after({ ...callOf(e), text, stdout: details.output, exit, child: details.sessionID })
      if (reply?.error) throw new Error(reply.error)
      if (reply?.text !== undefined) e.result = { ...e.result, content: [{ type: "text", text: reply.text }] }
      // The host cuts a long result unless the tool says that it has seen to that.
      if (e.tool === "skill" && reply?.text) e.result = { ...e.result, metadata: { ...e.result.metadata, truncated: false } }
      if (reply?.append) {
        const kept = reply.text === undefined ? parts : [{ type: "text" as const, text: reply.text }]
        e.result = { ...e.result, content: [...kept, { type: "text", text: `\n\n${reply.append}` }] }
      }
    })
  }

  async forwardEvents(signal: AbortSignal): Promise<void> {
    for await (const e of this.ctx.event.subscribe({ signal, types: FORWARDED })) {
      const session = e.data.sessionID
      if (e.type === "session.inbox.enqueued" && e.data.item.type === "compaction") this.askedToCompact.add(session)
      if (!this.sessions.has(session)) continue
      if (e.type.startsWith("session.execution.")) {
        this.working.delete(session)
        await this.returnModel(session)
      }
      switch (e.type) {
        case "session.text.ended":
          this.bridge.tell({ kind: "said", session, message: e.data.assistantMessageID, text: e.data.text })
          break
        case "permission.asked":
          this.bridge.tell({ kind: "asked", session, text: e.data.action })
          break
        case "session.compaction.ended":
          this.bridge.tell({ kind: "compacted", session, text: e.data.text })
          break
        case "session.compaction.failed":
          this.bridge.tell({ kind: "compactionFailed", session })
          break
        case "session.execution.succeeded":
          this.bridge.tell({ kind: "idle", session })
          break
        case "session.execution.interrupted":
          this.bridge.tell({ kind: "interrupted", session })
          break
        case "session.execution.failed":
          this.bridge.tell({ kind: "failed", session, text: e.data.error.message, status: e.data.error.status })
          break
        case "session.revert.committed":
          this.bridge.tell({ kind: "undone", session })
          break
        case "session.deleted":
          this.sessions.delete(session)
          this.host.callingMessage.delete(session)
          this.bridge.tell({ kind: "deleted", session })
      }
    }
  }

  /** Fails the work that a blocked prompt started, which may begin with a compaction. */
  private failBlockedPrompt(session: string): void {
    const refusal = this.takeRefusal(session)
    if (refusal) throw new Error(refusal)
  }

  private takeRefusal(session: string): string | undefined {
    const refusal = this.refusals.get(session)
    this.refusals.delete(session)
    return refusal
  }

  private async borrowModel(sessionID: string, model: string): Promise<void> {
    const usual = (await this.ctx.session.get({ sessionID })).model ?? (await this.ctx.model.default()).data
    if (usual && !this.usualModel.has(sessionID)) this.usualModel.set(sessionID, usual)
    await this.ctx.session.switchModel({ sessionID, model: v2Model(model) })
  }

  private async returnModel(sessionID: string): Promise<void> {
    const model = this.usualModel.get(sessionID)
    this.usualModel.delete(sessionID)
    if (model) await this.ctx.session.switchModel({ sessionID, model }).catch(() => {})
  }
}

function userMessage(text: string): never {
  return { role: "user", content: [{ type: "text", text }] } as never
}

function forModel(message: V2Message): boolean {
  const text = message.role === "user" && message.content.length === 1 ? message.content[0].text : undefined
  return text !== NOTICE && text !== BLOCKED
}
