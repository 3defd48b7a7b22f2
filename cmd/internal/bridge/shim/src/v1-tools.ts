// OpenCode 1's tool calls and permission requests.

import type { Bridge } from "./bridge.ts"
import type { Call, Json } from "./protocol.ts"
import type { V1Host, V1Registration } from "./v1-host.ts"
import type { V1Hook, V1Messages, V1Turns } from "./v1-turns.ts"

export interface V1PermissionRequest {
  id: string
  sessionID: string
  permission: string
  patterns: string[]
  tool?: { callID: string }
}

const REFUSED = /^The user (rejected permission|has specified a rule)/

export class V1Tools {
  /** Calls under way, by session and id, with the permissions that need no prompt. */
  private readonly open = new Map<string, Map<string, string[]>>()
  /** The permission requests that hooks are judging, with their sessions. */
  private readonly judging = new Map<Promise<unknown>, string>()

  constructor(
    private readonly host: V1Host,
    private readonly bridge: Bridge<V1Registration>,
    private readonly turns: V1Turns,
  ) {}

  async before(...[{ sessionID: session, callID: id, tool }, { args }]: V1Hook<"tool.execute.before">): Promise<void> {
    const call: Call = { session, id, tool, input: args as Json, agent: this.turns.agents.get(session) }
    const { refusal, approve = [], input } = await this.bridge.before(call)
    if (refusal) throw new Error(refusal)
    this.open.set(session, (this.open.get(session) ?? new Map<string, string[]>()).set(id, approve))
    if (!input) return
    // The host keeps using the object that it passed.
    for (const key of Object.keys(call.input)) delete call.input[key]
    Object.assign(call.input, input)
  }

  async permission({ id, sessionID: session, permission: action, patterns: resources, tool }: V1PermissionRequest): Promise<void> {
    const answer = async (body: Json): Promise<void> => void (await this.host.route("post", `/permission/${id}/reply`, body))
    const approved = this.open.get(session)?.get(tool?.callID ?? "") ?? []
    // "opencode run" rejects every request unless this answer leaves before the first await.
    if (approved.includes(action) || approved.includes("*")) return answer({ reply: "once" })
    const judged = this.bridge.ask("permission", { session, id: tool?.callID ?? "", action, resources, effect: "ask" }).then(async (reply) => {
      if (reply?.effect === "allow") await answer({ reply: "once" })
      return reply
    })
    this.judging.set(judged, session)
    const reply = await judged.finally(() => this.judging.delete(judged))
    if (!reply?.effect) return this.bridge.tell({ kind: "asked", session, text: action })
    if (reply.effect !== "deny") return
    // A rejection takes the session's other open requests with it, so their approvals go first.
    await Promise.allSettled([...this.judging].flatMap(([other, its]) => (its === session ? [other] : [])))
    await answer({ reply: "reject", message: reply.message })
  }

  async after(...[{ sessionID: session, callID: id, tool, args }, result]: V1Hook<"tool.execute.after">): Promise<void> {
    this.open.get(session)?.delete(id)
    // An MCP tool's result comes as the server sent it; a failed subtask has none.
    const content = (result as { content?: { type: string; text?: string }[] } | undefined)?.content
    if (!result) return
    const child = tool === "task" ? (result.metadata?.sessionId as string | undefined) : undefined
    let stdout: string | undefined
    if (child) {
      const [, open, first, close] = /^(.*?<task_result>\n?)(.*?)(\n?<\/task_result>(?!.*<\/task_result>).*)$/s.exec(result.output) ?? []
      if (first !== undefined) stdout = await this.turns.finishSubagent(child, first)
      if (first !== undefined) result.output = open + stdout + close
    }
    const text = content ? content.flatMap((part) => part.text ?? []).join("\n") : result.output
    const exit = tool === "bash" ? ((result.metadata?.exit ?? -1) as number) : undefined
    const reply = await this.bridge.after({ session, id, tool, input: args as Json, text, stdout, exit, child })
    if (reply?.error) throw new Error(reply.error)
    if (content) {
      if (reply?.text !== undefined) content.splice(0, content.length, { type: "text", text: reply.text })
      if (reply?.append) content.push({ type: "text", text: reply.append })
    } else result.output = (reply?.text ?? result.output) + (reply?.append ? `\n\n${reply.append}` : "")
  }

  /** No hook fires for a failed call, so failures are found in the next request. */
  async reportFailures(messages: V1Messages): Promise<void> {
    for (const part of messages.findLast(({ info }) => info.role === "assistant")?.parts ?? []) {
      if (part.type !== "tool" || part.state.status !== "error" || !this.open.get(part.sessionID)?.delete(part.callID)) continue
      const { sessionID: session, callID: id, tool, state } = part
      const outcome = { text: state.error, failed: true, refused: REFUSED.test(state.error) }
      const reply = await this.bridge.after({ session, id, tool, input: state.input, ...outcome })
      if (!reply?.append) continue
      state.error += `\n\n${reply.append}`
      await this.host.route("patch", `/session/${session}/message/${part.messageID}/part/${part.id}`, part).catch(() => {})
    }
    this.abandon(messages.at(-1)?.info.sessionID ?? "")
  }

  /** Forgets a session's open calls. One that is left at the end of a turn was rejected or interrupted. */
  abandon(session: string): boolean {
    const left = this.open.get(session)?.size ?? 0
    this.open.delete(session)
    return left > 0
  }

  async shell(...[{ sessionID: session }, { env }]: V1Hook<"shell.env">): Promise<void> {
    Object.assign(env, (await this.bridge.ask("shell", { session, path: env.PATH ?? process.env.PATH ?? "" }))?.env)
  }

  define(...[{ toolID }, definition]: V1Hook<"tool.definition">): void {
    if (toolID === "skill" && this.host.registration) Object.assign(definition, { jsonSchema: this.host.registration.skillTool })
  }
}
