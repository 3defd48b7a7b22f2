// OpenCode 1's prompts, model requests and ends of turns.

import { randomUUID as newPartSuffix } from "node:crypto"
import type { Hooks as V1Hooks } from "@opencode-ai/plugin"
import type { Bridge, Hello } from "./bridge.ts"
import { BLOCKED, NOTHING_NEW } from "./protocol.ts"
import { OWN, SENT_IN, type V1Host, type V1Registration, ownPart, v1Model } from "./v1-host.ts"

export type V1Hook<Name extends keyof V1Hooks> = Parameters<Extract<V1Hooks[Name], (...args: never[]) => unknown>>
export type V1Messages = V1Hook<"experimental.chat.messages.transform">[1]["messages"]
type V1Part = V1Messages[number]["parts"][number]

export class V1Turns {
  /** The agent of each session's latest request; the tool hooks are not told. */
  readonly agents = new Map<string, string>()
  private readonly models = new Map<string, string>()
  private readonly refusals = new Map<string, string>()
  private readonly system = new Map<string, string[]>()
  private readonly compacting = new Set<string>()
  /** Sessions that have asked the model something and whose Stop is still to come. */
  private readonly working = new Set<string>()
  /** Sessions whose request waits for the bridge. Aborted there, a turn ends without an error. */
  private readonly preparing = new Set<string>()
  private readonly subagents = new Set<string>()
  /** Under "opencode run": the message that keeps a session's loop from ending. */
  private readonly holds = new Map<string, string>()

  constructor(
    private readonly host: V1Host,
    private readonly bridge: Bridge<V1Registration>,
    private readonly hello: Hello,
  ) {}

  /** A command goes on as the user typed it, and the prompt hook expands it. */
  command(...[input, { parts }]: V1Hook<"command.execute.before">): void {
    if (!this.host.typed.has(input.command)) return
    const text = `/${input.command} ${input.arguments}`.trimEnd()
    parts.splice(0, parts.length, { type: "text", text } as V1Part, ...parts.filter((part) => part.type === "file"))
  }

  async prompt(...[{ sessionID: session, model: named }, { message, parts }]: V1Hook<"chat.message">): Promise<void> {
    if (parts.some((part) => part.type === "text" && part.metadata?.[OWN])) return
    const model = modelName(message.model)
    const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? [part] : []))
    const text = [...typed.map((part) => part.text), ...parts.flatMap((part) => (part.type === "subtask" ? [part.prompt] : []))].join("\n")
    this.host.choices.set(session, { variant: (message.model as { variant?: string }).variant, system: message.system })
    const reply = await this.bridge.ask("prompt", { session, text, message: message.id, agent: message.agent, model, modelCarried: !named })
    if (reply?.subagent) this.subagents.add(session)
    const { refusal } = reply ?? this.bridge.unjudgedPrompt()
    if (refusal) {
      // A throw here would show the user nothing but "Unexpected server error".
      parts.splice(0, parts.length, { ...hiddenPart(message, BLOCKED), ignored: true })
      if (this.working.has(session)) await this.host.notify({ session, text: refusal })
      else this.refusals.set(message.id, refusal)
      return
    }
    if (!reply) return this.host.notify({ session, text: this.bridge.fault })
    for (const part of typed) part.metadata = { ...part.metadata, [SENT_IN]: { session } }
    const added = [...(reply.context ?? []), ...(reply.text ? [reply.text] : [])]
    if (reply.text) for (const part of typed) part.ignored = true
    // Parts are ordered by id, so these follow the last of the host's.
    const last = parts.at(-1)?.id
    parts.push(...added.map((text, index) => hiddenPart(message, text, last && `${last}${String(index).padStart(3, "0")}`)))
    message.model = v1Model(reply.model) ?? message.model
    if (reply.title) await this.host.route("patch", `/session/${session}`, { title: reply.title })
  }

  failBlockedPrompt(...[{ message }]: V1Hook<"chat.params">): void {
    const refusal = this.refusals.get(message.id)
    if (refusal) throw new Error(refusal)
  }

  async request(messages: V1Messages): Promise<void> {
    const user = messages.findLast(({ info }) => info.role === "user")
    const session = user?.info.sessionID ?? ""
    if (user?.info.role !== "user" || this.compacting.delete(session) || this.refusals.has(user.info.id)) return
    this.agents.set(session, user.info.agent)
    this.models.set(session, modelName(user.info.model))
    if (!this.working.has(session)) this.hello.servers = await this.host.servers()
    this.working.add(session)
    this.preparing.add(session)
    const ended = (await this.releaseHold(session, messages)) || (await this.prepare(session, messages, user))
    this.preparing.delete(session)
    if (!ended) return
    this.working.delete(session)
    // Aborted here, before the request is built, the turn ends without an error. The abort waits for this hook.
    void this.host.interrupt({ session })
    await new Promise(() => {})
  }

  private async prepare(session: string, messages: V1Messages, user: V1Messages[number]): Promise<boolean> {
    const reply = await this.bridge.ask("request", { session, agent: this.agents.get(session), servers: this.hello.servers })
    // The host filters its tools by this copy of the message, and does not store it.
    if (reply?.hide && user.info.role === "user") {
      user.info.tools = { ...user.info.tools, ...Object.fromEntries(reply.hide.map((tool) => [tool, false])) }
    }
    this.system.set(session, reply?.system ?? [])
    const blocked = messages.at(-1) === user && user.parts.some((part) => part.type === "text" && part.text === BLOCKED)
    const answered = !messages.findLast(({ info }) => info.role === "assistant")?.parts.some((part) => part.type === "tool")
    if (blocked && answered) messages.push({ info: user.info, parts: [hiddenPart(user.info, NOTHING_NEW)] })
    for (const text of reply?.context ?? []) messages.push({ info: user.info, parts: [hiddenPart(user.info, text)] })
    return reply?.end ?? false
  }

  extendSystem(...[{ sessionID = "" }, { system }]: V1Hook<"experimental.chat.system.transform">): void {
    // Some local models take only one system message.
    const added = this.system.get(sessionID) ?? []
    if (added.length > 0) system.push([...system.splice(-1), ...added].join("\n\n"))
  }

  async compact(session: string): Promise<void> {
    this.compacting.add(session)
    this.system.delete(session)
    await this.bridge.ask("compacting", { session, manual: !this.working.has(session) })
  }

  async compacted(session: string): Promise<void> {
    this.compacting.delete(session)
    const { said } = await this.host.lastAnswer(session)
    this.bridge.tell({ kind: "compacted", session, text: said.map(({ text }) => text).join("\n") })
  }

  /**
   * "opencode run" exits at the first idle, too soon for a Stop hook. An unanswered, empty user message makes the
   * loop go round once more, to the awaited request hook, where it is known whether the text was the last.
   */
  async said(...[{ sessionID: session, messageID: message }, { text }]: V1Hook<"experimental.text.complete">): Promise<void> {
    if (!this.system.has(session)) return
    this.bridge.tell({ kind: "said", session, message, text })
    if (!this.hello.headless || this.holds.has(session) || !(await this.bridge.ask("stopsEarly", { session }))?.wanted) return
    const parts = [{ ...ownPart(""), ignored: true }]
    this.holds.set(session, await this.host.add(session, { agent: this.agents.get(session), model: v1Model(this.models.get(session)), parts }))
  }

  /** Reports whether the turn is over. */
  private async releaseHold(session: string, messages: V1Messages): Promise<boolean> {
    const hold = messages.find(({ info }) => info.id === this.holds.get(session))
    const { info, parts = [] } = messages.findLast((message) => message.info.role === "assistant") ?? {}
    this.holds.delete(session)
    if (!hold || info?.role !== "assistant" || info.summary || parts.some((part) => part.type === "tool")) return false
    const reply = await this.bridge.ask("stop", { session, said: (await this.host.lastAnswer(session)).said })
    if (!reply?.resume) return true
    const part = hiddenPart(hold.info, reply.resume, hold.parts[0].id)
    hold.parts = [part]
    await this.host.route("patch", `/session/${session}/message/${hold.info.id}/part/${part.id}`, part)
    return false
  }

  async idle(session: string, midCall: boolean): Promise<void> {
    this.compacting.delete(session)
    if (this.preparing.delete(session) || midCall) {
      this.working.delete(session)
      return this.bridge.tell({ kind: "interrupted", session })
    }
    if (this.working.delete(session) && !this.subagents.has(session)) {
      const { said, agent, model } = await this.host.lastAnswer(session)
      const text = (await this.bridge.ask("stop", { session, said }))?.resume
      if (text) return this.host.wake({ session, text, agent, model })
    }
    this.bridge.tell({ kind: "idle", session })
  }

  fail(session: string, error: { name: string; data: { message?: unknown; statusCode?: unknown } }): void {
    const worked = this.working.delete(session)
    const kind = error.name === "MessageAbortedError" ? "interrupted" : worked ? "failed" : "idle"
    this.bridge.tell({ kind, session, text: String(error.data.message), status: error.data.statusCode as number | undefined })
  }

  /** Runs a subagent's Stop hooks, and returns its final answer. */
  async finishSubagent(session: string, answer: string): Promise<string> {
    for (;;) {
      const { said, agent, model } = await this.host.lastAnswer(session)
      const text = (await this.bridge.ask("stop", { session, said }))?.resume
      if (!text) return answer
      answer = await this.host.converse(session, { agent, model: v1Model(model), parts: [ownPart(text)] })
    }
  }

  forget(session: string): void {
    for (const known of [this.agents, this.models, this.system, this.subagents, this.holds, this.host.choices]) known.delete(session)
    this.bridge.tell({ kind: "deleted", session })
  }
}

function modelName(model: { providerID: string; modelID: string }): string {
  return `${model.providerID}/${model.modelID}`
}

function hiddenPart(message: { id: string; sessionID: string }, text: string, id?: string): Extract<V1Part, { type: "text" }> {
  return { id: id ?? `prt_${newPartSuffix()}`, sessionID: message.sessionID, messageID: message.id, type: "text", text, synthetic: true }
}
