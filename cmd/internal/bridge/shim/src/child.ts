// One run of "c4o bridge", and calls both ways over its pipes: a frame of JSON per line.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process"
import { createInterface } from "node:readline"
import { type Places, messageOf } from "./protocol.ts"

const PING_EVERY_MS = 1000
const PINGS_MISSED = 4

interface Frame {
  id?: number
  method?: string
  params?: unknown
  result?: unknown
  error?: { message: string }
}

export class Child {
  /** Why it is gone. */
  death?: Error
  private readonly process: ChildProcessWithoutNullStreams
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>()
  private readonly watchdog = setInterval(() => this.checkPulse(), PING_EVERY_MS).unref()
  private readonly agents: unknown[] = []
  private lastID = 0
  private silentFor = 0
  private complaint = ""

  constructor(
    places: Places,
    private readonly serve: (method: string, params: unknown) => Promise<unknown>,
  ) {
    // Detached, because OpenCode 2 signals its process group before it disposes of plugins.
    this.process = spawn(places.binary, ["bridge"], { detached: true, windowsHide: true })
    this.process.on("error", (error) => this.die(error.message))
    this.process.on("exit", (code, signal) => this.die(this.complaint.trim() || `it ended with ${signal ?? code}`))
    this.process.stdin.on("error", () => {})
    this.process.stderr.on("data", (data) => (this.complaint = (this.complaint + data).slice(0, 300)))
    createInterface({ input: this.process.stdout }).on("line", (line) => this.receive(line))
  }

  call(method: string, params: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.death) return reject(this.death)
      this.waiting.set(++this.lastID, { resolve, reject })
      this.send({ id: this.lastID, method, params })
    })
  }

  send(frame: Frame): void {
    if (!this.death) this.process.stdin.write(JSON.stringify(frame) + "\n")
  }

  /** The bridge ends, with its children, when its input does. */
  close(): void {
    this.process.stdin.end()
    this.die("OpenCode is closing")
  }

  private receive(line: string): void {
    this.silentFor = 0
    let frame: Frame
    try {
      frame = JSON.parse(line) as Frame
    } catch {
      return this.kill("it wrote something other than JSON")
    }
    const { id, method, error } = frame
    // The agents come ahead of the rest of a registration, one by one.
    if (id === undefined) return void this.agents.push(frame.params)
    if (method) {
      this.serve(method, method === "register" ? { ...(frame.params as object), agents: this.agents.splice(0) } : frame.params).then(
        (result) => this.send({ id, result: result ?? null }),
        (failure) => this.send({ id, error: { message: messageOf(failure) } }),
      )
      return
    }
    if (error) this.waiting.get(id)?.reject(new Error(error.message))
    else this.waiting.get(id)?.resolve(frame.result)
    this.waiting.delete(id)
  }

  // A hook may take minutes, so a request has no time limit: the bridge only has to stay alive.
  private checkPulse(): void {
    if (this.waiting.size === 0) this.silentFor = 0
    else if (++this.silentFor > PINGS_MISSED) this.kill("it stopped answering")
    else this.send({ id: 0, method: "ping" })
  }

  private kill(cause: string): void {
    this.process.kill("SIGKILL")
    this.die(cause)
  }

  private die(cause: string): void {
    this.death ??= new Error(cause)
    clearInterval(this.watchdog)
    for (const request of this.waiting.values()) request.reject(this.death)
    this.waiting.clear()
  }
}
