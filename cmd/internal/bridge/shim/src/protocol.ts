// The host-neutral protocol. Its other half is ../../protocol.go.

export type Json = Record<string, unknown>
export type Effect = "allow" | "ask" | "deny"

export interface Places {
  binary: string
  generated: string
  offSwitch: string
  paths: Json
}

export interface Guards {
  tools?: Record<string, boolean>
  otherTools?: boolean
  agents?: string[]
  prompts?: boolean
}

export interface Call {
  session: string
  id: string
  tool: string
  input: Json
  agent?: string
}

export interface Outcome {
  text: string
  stdout?: string
  exit?: number
  child?: string
  failed?: boolean
  refused?: boolean
}

export interface Said {
  message: string
  text: string
}

export interface Requests {
  prompt: [
    { session: string; text: string; message?: string; agent?: string; model?: string; modelCarried?: boolean; skills?: string[] },
    { refusal?: string; text?: string; context?: string[]; skills?: string[]; model?: string; title?: string; subagent?: boolean },
  ]
  request: [
    { session: string; agent?: string; tools?: string[]; servers?: string[] },
    { end?: boolean; system?: string[]; context?: string[]; hide?: string[]; rename?: Record<string, string> },
  ]
  before: [Call, { refusal?: string; input: Json | null; approve?: string[]; quiet?: boolean }]
  permission: [
    { session: string; id: string; agent?: string; action: string; resources: readonly string[]; effect: Effect },
    { effect?: Effect; message?: string },
  ]
  after: [Call & Outcome, { error?: string; text?: string; append?: string }]
  shell: [{ session?: string; path: string }, { env?: Record<string, string> }]
  stop: [{ session: string; said: Said[]; background?: readonly unknown[] }, { resume?: string }]
  compacting: [{ session: string; manual: boolean }, { refusal?: string }]
  stopsEarly: [{ session: string }, { wanted?: boolean }]
  shutdown: [Json, Json]
}

export interface Happening extends Partial<Said> {
  kind: "said" | "result" | "asked" | "compacted" | "compactionFailed" | "idle" | "failed" | "interrupted" | "undone" | "deleted"
  session: string
  status?: number
  result?: Call & Outcome
}

export interface Rule {
  action: string
  resource: string
  effect: string
}

export interface Delegation {
  session: string
  agent: string
  title: string
  model?: string
}

export interface Turn {
  session: string
  text: string
  agent?: string
  model?: string
}

export interface Question extends Omit<Call, "tool" | "input"> {
  action: string
  resources: string[]
  reason: string
  details?: Json
}

export interface Agent {
  id: string
  fields: Json
  /** On OpenCode 2: the actions to deny. */
  denied?: string[] | null
}

/** What the bridge may ask of a host. */
export interface Operations<Registration> {
  register(registration: Registration): Promise<void>
  describe(to: { session: string }): Promise<{ parent?: string; origin?: string; agent?: string; title?: string; resumed: boolean; version: string }>
  rules(to: { session: string; agent?: string }): Promise<Rule[]>
  skills(): Promise<string[]>
  notify(to: { session: string; text: string }): Promise<void>
  wake(turn: Turn): Promise<void>
  spawn(child: Delegation): Promise<string>
  delegate(turn: Turn): Promise<string>
  interrupt(to: { session: string }): Promise<void>
  discard(to: { session: string }): Promise<void>
  confirm?(question: Question): Promise<void>
}

/** Stored in place of a blocked prompt, and kept from the model. */
export const BLOCKED = "[prompt blocked]"

/** Ends a request that only a hidden message brought about; providers refuse one that ends with their own answer. */
export const NOTHING_NEW = "There is no new message to answer. Do not repeat yourself."

export function splitModel(model: string): [provider: string, id: string] {
  const slash = model.indexOf("/")
  return [model.slice(0, slash), model.slice(slash + 1)]
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
