/** Whether the server and the store are sound. */
import { Effect } from "effect"
import { type Finding, fine, problem, warning } from "../../../domain/finding.ts"
import { inTurn } from "../../../domain/lifecycle.ts"
import { count, shellWord, shortId } from "../../../domain/naming.ts"
import { AppServer, type Damaged, Files, SessionStore } from "../../../services/index.ts"
import { damagedTimelines, listRecords, mendedRecord } from "../../helpers/damage.ts"
import { serverStatus, sessionsOnServer } from "../../session/server.ts"
import { listSessions } from "../../observe/sessions.ts"
import { versionOf } from "./setup-checks.ts"

const orFine = (check: string, detail: string, found: ReadonlyArray<Finding>) =>
  found.length > 0 ? found : [fine(check, detail)]

export const checkServer = Effect.gen(function* () {
  const { state, receipt, log } = yield* serverStatus
  const sessions = yield* sessionsOnServer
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
  // A restart ends any running turn, so then it is the user's to choose.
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

const damagedRecord = (damaged: Damaged) =>
  Effect.map(mendedRecord(damaged), (mended) => {
    const { id, error, garbled } = damaged
    const close = `"spex session close ${shortId(id)} --force", which saves its work under refs/spex/.`
    if (mended !== null)
      return problem("records", error.summary, "--fix rebuilds it, and keeps the damaged file.", "mend")
    const otherwise = "If a later spex wrote it, use that one; if it can't be opened, put that right. Otherwise run"
    return problem("records", error.summary, `${garbled ? "It can't be rebuilt. Run" : otherwise} ${close}`)
  })

export const checkRecords = Effect.gen(function* () {
  const files = yield* Files
  const { sessions } = yield* listSessions({ all: true })
  const timelines = yield* damagedTimelines(sessions.map(({ id }) => id))
  const homeless = yield* Effect.filter(sessions, ({ origin, status, worktree }) =>
    origin === "dispatched" && status !== "active" ? Effect.negate(files.exists(worktree)) : Effect.succeed(false)
  )
  return orFine("records", `${count(sessions.length, "session")}, all readable`, [
    ...(yield* Effect.forEach((yield* listRecords).damaged, damagedRecord)),
    ...timelines.map(({ damage }) =>
      problem("records", damage.summary, "--fix rewrites it as what can be read, and keeps the damaged file.", "mend")
    ),
    ...homeless.map(({ id }) =>
      warning(
        "records",
        `Session ${shortId(id)} has no worktree.`,
        `Run "spex session resume ${shortId(id)}" to make it again from its branch, or close the session.`
      )
    ),
    ...sessions.flatMap(({ id, hookFailure: failure }) =>
      failure
        ? [
            warning(
              "records",
              `The ${failure.event} hook of session ${shortId(id)} failed: ${failure.detail}`,
              "Put the cause right before its next turn."
            )
          ]
        : []
    )
  ])
})

export const checkLeftovers = Effect.flatMap(SessionStore, (store) => store.leftovers).pipe(
  Effect.map(({ locks, pending, worktrees }) => {
    const sweep = ["Nothing waits for it; --fix clears it.", "sweep"] as const
    return [
      ...orFine("tickets", "none is stale", [
        ...locks.map((name) => warning("tickets", `The holder of ${name} is dead.`, ...sweep)),
        ...pending.map((id) => warning("tickets", `A resume of session ${shortId(id)} was cut short.`, ...sweep))
      ]),
      ...orFine(
        "worktrees",
        "each belongs to a session",
        worktrees.map((path) =>
          problem(
            "worktrees",
            `No session owns ${path}.`,
            `Take what you need from it, then run: rm -r ${shellWord(path)}`
          )
        )
      )
    ]
  })
)
