/** The shared server as the user sees it, in `spex server` and `doctor`. */

import { Effect } from "effect"
import { fine, problem, warning } from "../../domain/finding.ts"
import { count } from "../../domain/naming.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { AppServer, versionOf } from "../../services/index.ts"

export const status = Effect.gen(function* () {
  const server = yield* AppServer
  const { verdict, receipt, log } = yield* server.status
  const reachable = yield* Effect.isSuccess(Effect.scoped(Effect.timeout(server.connect, "4 seconds")))
  const states = { alive: reachable ? "running" : "unreachable", dead: "stopped", unproven: "unproven" } as const
  const running = verdict === "alive"
  return { state: states[verdict], running, pid: running ? (receipt?.pid ?? null) : null, receipt, log }
})

export const diagnoseServer = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const { state, receipt, log } = yield* status
    if (state === "unproven") {
      return [
        problem(
          "server",
          `Process ${receipt?.pid} can't be matched to the receipt.`,
          "Run spex as the user who started it, outside any sandbox."
        )
      ]
    }
    if (state === "stopped" || receipt === null) {
      if (sessions.length === 0) return [fine("server", "not running, and not needed")]
      return [
        problem(
          "server",
          `It is down, under ${count(sessions.length, "session")}.`,
          'Run "spex session resume --all".',
          "resume"
        )
      ]
    }
    // A restart ends any running turn, so while one runs the choice is left to the user.
    const busy = sessions.some(inTurn)
    const restart = [
      busy ? 'When no turn is running, run "spex server restart".' : 'Run "spex server restart".',
      busy ? null : "restart"
    ] as const
    if (state === "unreachable") return [problem("server", `It runs but doesn't answer; see ${log}.`, ...restart)]
    if (receipt.command.length === 0) {
      const detail = `Its receipt is missing or garbled, but it still runs, as process ${receipt.pid}.`
      // A resume writes the receipt again, and cuts no turn short.
      return sessions.length > 0
        ? [problem("server", detail, 'Run "spex session resume --all".', "resume")]
        : [problem("server", detail, ...restart)]
    }

    const { version } = yield* (yield* AppServer).connect
    const installed = yield* Effect.orElseSucceed(versionOf(receipt.command), () => null)
    return installed === version
      ? [fine("server", `${version}, process ${receipt.pid}, matches its receipt`)]
      : [
          warning(
            "server",
            `It runs ${version}, but ${installed === null ? "its program is gone" : `${installed} is installed`}.`,
            ...restart
          )
        ]
  }).pipe(Effect.scoped)
