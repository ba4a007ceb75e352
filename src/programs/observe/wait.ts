import { Clock, Effect } from "effect"
import { WaitTimeout } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { shortId } from "../../domain/naming.ts"
import type { SessionView } from "../../domain/record/view.ts"
import { isWorking } from "../../domain/record/view.ts"
import { Locks, Reporter, SessionStore, Supervisor } from "../../services/index.ts"
import { pickUpPullRequests, readSessions } from "./reconcile.ts"

/** A write to a record ends a wait at once. With the supervisor dead, a failed turn is found by asking this often. */
export const pollMs = 500

/** Which polls also look for requests that a thread's state doesn't show. */
export const isThorough = (poll: number) => poll % 10 === 0

/** After this many failures in a row to check a status, the fault is taken to be lasting. */
const failuresAllowed = 4

/** Why a session that reads as working may not be getting anywhere. */
const remarksOn = ({ id, status, note, server, waitingFor }: SessionView) => [
  ...(waitingFor?.kind === "pause" ? [`${shortId(id)}: The queue is paused. ${waitingFor.reason}`] : []),
  ...(waitingFor?.kind === "base" ? [`${shortId(id)}: Its work waits, as the check fails on the base too.`] : []),
  ...(waitingFor?.kind === "retry" && waitingFor.reason ? [`${shortId(id)}: ${waitingFor.reason}`] : []),
  ...(note === null || status === "awaiting" ? [] : [`${shortId(id)}: ${note}`]),
  ...(server === "down" ? [`${shortId(id)}: Its server doesn't answer, so its turn can't be checked.`] : [])
]

/**
 * Returns when none of the sessions is still working or queued. With `any`, it returns as soon as one has ended, and gives
 * only those that have. It fails if that can't be found out.
 */
export const waitFor = Effect.fn("waitFor")(function* (
  ids: ReadonlyArray<SessionId>,
  seconds: number | null,
  { any = false }: { readonly any?: boolean | undefined } = {}
) {
  const [store, locks, { notice }] = yield* Effect.all([SessionStore, Locks, Reporter])
  const changed = yield* store.changes
  const deadline = (yield* Clock.currentTimeMillis) + (seconds ?? Number.POSITIVE_INFINITY) * 1000
  let failures = 0
  let said: ReadonlyArray<string> = []
  yield* pickUpPullRequests((yield* store.list).sessions)
  for (let poll = 1; ; poll++) {
    const readings = yield* readSessions(yield* Effect.forEach(ids, store.read), isThorough(poll))
    // While a ticket is held, a process that has ended is about to be accounted for.
    const working = yield* Effect.filter(readings, ({ view }) =>
      view.status === "active" && view.liveness === "offline" && view.server !== null
        ? locks.ticketIsHeld(view.id)
        : Effect.succeed(isWorking(view))
    )
    const ended = readings.filter((one) => !working.includes(one)).map(({ view }) => view)
    if (working.length === 0 || (any && ended.length > 0)) return ended
    // After a reboot, no supervisor is running to start the queued sessions.
    if (poll === 1 && working.some(({ view }) => view.status !== "active")) yield* (yield* Supervisor).ensure

    const left = deadline - (yield* Clock.currentTimeMillis)
    const [error] = working.flatMap((reading) => reading.error ?? [])
    failures = error === undefined ? 0 : failures + 1
    if (error !== undefined && (failures > failuresAllowed || left <= 0)) return yield* error
    const remarks = working.flatMap(({ view }) => remarksOn(view))
    if (left <= 0) {
      return yield* new WaitTimeout({ ids: working.map(({ view }) => view.id), seconds: seconds ?? 0, remarks })
    }
    for (const remark of remarks) if (!said.includes(remark)) yield* notice(remark)
    said = remarks
    yield* Effect.timeoutOption(changed, Math.min(left, pollMs))
  }
}, Effect.scoped)
