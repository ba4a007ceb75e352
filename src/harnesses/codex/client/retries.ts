/**
 * Codex retries an unreachable model without end, and tells only a client that is subscribed at that moment. So the
 * shared server is made to log each retry, where any later reader can find it.
 */
import * as fs from "node:fs"
import { stripVTControlCharacters } from "node:util"
import { Clock, Effect } from "effect"
import type { TurnId } from "../../../domain/ids.ts"
import { ifPresent, onFile } from "../../../layers/node/disk.ts"
import { findFromEnd } from "../../../layers/node/tail.ts"
import type { Call } from "./call.ts"
import type { Connection, ThreadSettings } from "./contract.ts"

const variable = "RUST_LOG"
const [exclude, filters] = ["shell_environment_policy.exclude", "shell_environment_policy.filters"]

export const retryLogging = () => ({
  [variable]: `${process.env[variable] || "error"},codex_core::responses_retry=warn`
})

/**
 * Keeps the logging variable from the agent's own programs, unless the user set it. Codex takes only one form of the
 * list of exclusions.
 */
export const withoutRetryLogging = (call: Call, settings: ThreadSettings) =>
  process.env[variable]
    ? Effect.succeed(settings)
    : Effect.map(call("config/read", { cwd: settings.cwd }), ({ config: { shell_environment_policy: policy } }) => {
        // The thread's own settings may have either form, from a profile.
        const excluded = settings.config[exclude]
        const filtered = Object.keys(settings.config).some((key) => key.startsWith(filters))
        const hidden =
          filtered || (policy?.filters && excluded === undefined)
            ? { [`${filters}.${variable}`]: "exclude" }
            : { [exclude]: [excluded ?? policy?.exclude ?? [], variable].flat() }
        return { ...settings, config: { ...settings.config, ...hidden } }
      })

const retryLine = /^(\S+) .*waiting to retry .* error=(.*) retry_delay=([\d.]+)s$/

/** How long one attempt to connect can hang before it fails and is logged. */
const attemptMs = 120_000

const lastRetry = (log: string, turnId: TurnId) =>
  findFromEnd(log, 2 ** 16, (line) => {
    const [, at, reason, delay] = (line.includes(turnId) && retryLine.exec(stripVTControlCharacters(line))) || []
    return at && reason ? { at: Date.parse(at), reason, delayMs: Number(delay) * 1000 } : null
  })

export const retryReason =
  (call: Call, log: string | null): Connection["retryReason"] =>
  (threadId, turnId) =>
    Effect.gen(function* () {
      const retry = log === null ? null : yield* onFile(log, () => lastRetry(log, turnId))
      if (retry === null || (yield* Clock.currentTimeMillis) > retry.at + retry.delayMs + attemptMs) return null
      // Whatever the model says once it is reached is saved at once.
      const { path } = (yield* call("thread/read", { threadId })).thread
      const savedAt = path ? yield* onFile(path, () => ifPresent(() => fs.statSync(path).mtimeMs)) : null
      return savedAt !== null && savedAt > retry.at + retry.delayMs / 2 ? null : retry.reason
    })
