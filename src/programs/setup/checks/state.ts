/** Whether the server and the store are sound. */

import { Effect } from "effect"
import { type Finding, fine, problem, warning } from "../../../domain/finding.ts"
import { count, shellWord, shortId } from "../../../domain/naming.ts"
import { isUnstarted } from "../../../domain/record/pending-work.ts"
import { type Damaged, Files, StoreRepair } from "../../../services/index.ts"
import { sharedServers } from "../../harness/registry.ts"
import { listSessions } from "../../observe/sessions.ts"
import { damagedTimelines, listRecords, mendedRecord } from "../../records/damage.ts"
import { sessionsOnServer } from "../../session/agent/on-server.ts"

const orFine = (check: string, detail: string, found: ReadonlyArray<Finding>) =>
  found.length > 0 ? found : [fine(check, detail)]

export const checkServers = Effect.gen(function* () {
  const sessions = yield* sessionsOnServer
  return (yield* Effect.forEach(yield* sharedServers, ({ diagnose }) => diagnose(sessions))).flat()
})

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
  const records = yield* listRecords
  const unstarted = new Set(records.sessions.filter(isUnstarted).map(({ id }) => id))
  const homeless = yield* Effect.filter(sessions, ({ id, origin, status, worktree }) =>
    origin === "dispatched" && status !== "active" && !unstarted.has(id)
      ? Effect.negate(files.exists(worktree))
      : Effect.succeed(false)
  )
  return orFine("records", `${count(sessions.length, "session")}, all readable`, [
    ...(yield* Effect.forEach(records.damaged, damagedRecord)),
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

export const checkLeftovers = Effect.flatMap(StoreRepair, (repairs) => repairs.leftovers).pipe(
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
