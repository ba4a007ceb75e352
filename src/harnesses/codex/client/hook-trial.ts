import { Deferred, Effect, Exit, Schema } from "effect"
import { ServerSilent, type SocketRefused } from "../../../domain/errors/index.ts"
import type { Peer } from "../../../layers/rpc/peer.ts"
import type { Call } from "./call.ts"
import type { Connection } from "./contract.ts"
import { notifications } from "./protocol.ts"

const isHookEnd = Schema.is(notifications["hook/completed"])

/**
 * This model provider has no address, and its key is in a variable that nobody sets, so a turn fails before it sends
 * anything.
 */
const provider = "spex-no-model"
const noModel = {
  name: provider,
  base_url: "none:",
  env_key: "SPEX_NO_SUCH_KEY",
  wire_api: "responses",
  request_max_retries: 0,
  stream_max_retries: 0
}

export const tryPromptHook =
  (peer: Peer, call: Call): Connection["tryPromptHook"] =>
  (cwd, hookKey, text) =>
    Effect.gen(function* () {
      const hooks = (yield* call("hooks/list", { cwds: [cwd] })).data.flatMap((entry) => entry.hooks)
      const mcpServers = Object.keys((yield* call("config/read", { cwd })).config.mcp_servers ?? {})
      const config = {
        [`model_providers.${provider}`]: noModel,
        "hooks.state": Object.fromEntries(
          hooks.map(({ key, currentHash }) => [
            key,
            key === hookKey ? { enabled: true, trusted_hash: currentHash } : { enabled: false }
          ])
        ),
        mcp_servers: Object.fromEntries(mcpServers.map((name) => [name, { enabled: false }]))
      }
      const settings = { cwd, config, ephemeral: true, modelProvider: provider, sandbox: "read-only" }
      const threadId = (yield* call("thread/start", settings)).thread.id

      const ended = yield* Deferred.make<void, SocketRefused>()
      const result = { blocked: false, said: "" }
      yield* peer.listen((heard) => {
        if ("_tag" in heard) return Deferred.unsafeDone(ended, Exit.fail(heard))
        if (heard.method === "turn/completed") return Deferred.unsafeDone(ended, Exit.void)
        if (heard.method !== "hook/completed" || !isHookEnd(heard.params)) return
        result.blocked ||= heard.params.run.status === "blocked"
        result.said += heard.params.run.entries.map((entry) => entry.text).join("\n")
      })
      yield* call("turn/start", { threadId, input: [{ type: "text", text }] })
      yield* Effect.timeoutFail(ended, {
        duration: "30 seconds",
        onTimeout: () => new ServerSilent({ method: "a trial of a hook" })
      })
      return result
    }).pipe(Effect.scoped)
