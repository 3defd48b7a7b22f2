// One plugin for both hosts: OpenCode 2 calls setup, and OpenCode 1 calls server.

import type { Hooks as V1Result, PluginInput as V1Argument } from "@opencode-ai/plugin"
import type { Places } from "./protocol.ts"
import { bindV1 } from "./v1.ts"
import { bindV2 } from "./v2.ts"
import type { V2 } from "./v2-host.ts"

declare const PLACES: Places

export default {
  id: "c4o",
  server: (input: V1Argument): Promise<V1Result> => bindV1(input, PLACES),
  // OpenCode 1 calls this too, with a context that has no sessions.
  setup: async (ctx: V2): Promise<(() => Promise<void>) | undefined> => (ctx.session ? bindV2(ctx, PLACES) : undefined),
}
