// The link to the bridge: started at once, restarted on demand, and failing safe.

import { randomUUID } from "node:crypto"
import { existsSync, readFileSync, readdirSync } from "node:fs"
import { join, sep } from "node:path"
import { Child } from "./child.ts"
import { type Call, type Guards, type Happening, type Operations, type Outcome, type Places, type Requests, messageOf } from "./protocol.ts"

// OpenCode 2 fails requests when its plugins take 5 s to start.
const START_WAIT_MS = 4000
// After one failed start, each event would otherwise cost the host the whole wait again.
const RETRY_WAIT_MS = 500
const SHUTDOWN_WAIT_MS = 2500

// These cannot be refused, so their hooks would be lost in silence with a bridge that dies over them.
const ASKED_AGAIN: (keyof Requests)[] = ["request", "after", "stop"]

export interface Hello {
  host: 1 | 2
  directory: string
  /** Other names of the project, such as a worktree's main checkout. */
  roots: string[]
  /** Set under OpenCode 1's "run". */
  headless?: boolean
  /** The MCP servers so far, for a bridge that starts between a request and its calls. */
  servers?: string[]
}

export class Bridge<Registration> {
  private readonly instance = randomUUID()
  /** Each session's latest call, if nothing will be added to its result. */
  private readonly quiet = new Map<string, string>()
  private child?: Child
  private started: Promise<void> = Promise.resolve()
  private failing = false
  private closed = false
  private cause = ""
  private guards?: Guards

  constructor(
    private readonly places: Places,
    private readonly hello: Hello,
    private readonly operations: Operations<Registration>,
  ) {}

  /** Resolves to undefined when the bridge gives no answer. */
  async ask<Name extends keyof Requests>(name: Name, params: Requests[Name][0]): Promise<Requests[Name][1] | undefined> {
    try {
      const child = await this.running()
      return (await child.call(name, params).catch(async (error) => {
        if (!child.death || !ASKED_AGAIN.includes(name)) throw error
        return (await this.running()).call(name, params)
      })) as Requests[Name][1]
    } catch (error) {
      this.cause = messageOf(error)
      return undefined
    }
  }

  /** Without an answer, a call is refused if a plugin guards it. */
  async before(call: Call): Promise<Partial<Requests["before"][1]>> {
    const reply = await this.ask("before", call)
    if (reply?.quiet) this.quiet.set(call.session, call.id)
    else this.quiet.delete(call.session)
    return reply ?? this.unjudgedCall(call)
  }

  /** Each wait for the bridge costs the host a turn of its event loop, so a quiet call's result is only told. */
  async after(result: Call & Outcome): Promise<Requests["after"][1] | undefined> {
    if (this.quiet.get(result.session) !== result.id) return this.ask("after", result)
    this.quiet.delete(result.session)
    this.tell({ kind: "result", session: result.session, result })
    return {}
  }

  tell(happening: Happening): void {
    this.running().then(
      (child) => child.send({ method: "event", params: happening }),
      () => {},
    )
  }

  async start(): Promise<void> {
    await this.running().catch((error) => (this.cause = messageOf(error)))
  }

  async close(): Promise<void> {
    this.closed = true
    if (!this.child) return
    await within(SHUTDOWN_WAIT_MS, this.child.call("shutdown", {})).catch(() => {})
    this.child.close()
  }

  /** The answer to a call that the bridge did not judge. */
  unjudgedCall(call: Pick<Call, "tool" | "agent">): { refusal?: string } {
    const agent = call.agent ?? ""
    return this.refuseIf((g) => (g.tools?.[call.tool] ?? g.otherTools ?? false) || (g.agents ?? []).includes(agent))
  }

  unjudgedPrompt(): { refusal?: string } {
    return this.refuseIf((guards) => guards.prompts ?? false)
  }

  get fault(): string {
    return (
      `c4o's bridge is not answering (${this.cause}), so plugins cannot run. ` +
      `Run "c4o doctor" to find out why, or "c4o disable --all" to work without plugins.`
    )
  }

  private refuseIf(guarded: (guards: Guards) => boolean): { refusal?: string } {
    if (existsSync(this.places.offSwitch)) return {}
    try {
      if (!this.knownGuards().some(guarded)) return {}
    } catch {
      // A config that cannot be read may hold any guard.
    }
    return { refusal: `Refused, because a plugin guards this: ${this.fault}` }
  }

  private knownGuards(): Guards[] {
    const folders = [this.hello.directory, ...this.hello.roots].map((folder) => folder + sep)
    const files = existsSync(this.places.generated) ? readdirSync(this.places.generated) : []
    return files
      .filter((file) => file === "user.json" || /^project-.*\.json$/.test(file))
      .map((file) => JSON.parse(readFileSync(join(this.places.generated, file), "utf8")) as { project?: string; guards: Guards })
      .filter(({ project }) => !project || folders.some((folder) => folder.startsWith(project + sep)))
      .map((config) => config.guards)
      .concat(this.guards ?? [])
  }

  private async running(): Promise<Child> {
    if (this.closed) throw new Error("OpenCode is closing")
    if (!this.child || this.child.death) this.child = this.launch()
    const child = this.child
    await this.started
    return child
  }

  private launch(): Child {
    const child = new Child(this.places, (method, params) => this.serve(method, params))
    const ready = child.call("start", { ...this.hello, instance: this.instance, paths: this.places.paths }).then(() => {
      this.failing = false
      this.started = Promise.resolve()
    })
    // A bridge that answered with an error is let go, so that the next event tries afresh.
    ready.catch(() => child.close())
    this.started = within(this.failing ? RETRY_WAIT_MS : START_WAIT_MS, ready)
    this.failing = true
    return child
  }

  private async serve(method: string, params: unknown): Promise<unknown> {
    if (this.closed) throw new Error("OpenCode has disposed of the plugin")
    if (method === "guard") {
      this.guards = params as Guards
      return null
    }
    const operation = this.operations[method as keyof Operations<Registration>] as ((params: unknown) => Promise<unknown>) | undefined
    if (!operation) throw new Error(`this version of OpenCode cannot ${method}`)
    return operation.call(this.operations, params)
  }
}

export function within<Result>(milliseconds: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer within ${milliseconds} ms`)), milliseconds)
    work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}
