/** A failed turn and a dead server fire no hook, so readers ask the server how each turn stands. */

import { Effect, Either } from "effect"
import { awaitsSubagent } from "../../domain/approval.ts"
import type { NativeId, SessionId } from "../../domain/ids.ts"
import { inTurn, stands } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import {
  AppServer,
  asRecorded,
  endedAs,
  neverBegan,
  type SessionDriver,
  Supervisor,
  stateEntry,
  type TurnState
} from "../../services/index.ts"
import type { Connection } from "./client/contract.ts"
import { pendingRequests } from "./requests.ts"
import { cutOff, endedTurn, isBusy } from "./turn-end.ts"

const deadline = "3 seconds"

const retryingNote = (connection: Connection, { agent: { nativeId, turn } }: Session) =>
  Effect.gen(function* () {
    const reason = nativeId && turn?.id ? yield* connection.retryReason(nativeId, turn.id) : null
    return reason && `The model can't be reached, and Codex keeps trying: ${reason}.`
  })

export const turnStateOf = (connection: Connection, session: Session, thorough = false) =>
  Effect.gen(function* () {
    const threadId = session.agent.nativeId
    if (threadId === null) return endedAs(neverBegan)
    // A turn that has passed the Stop gate normally ends within moments.
    const state = yield* connection.threadState(threadId).pipe(
      Effect.filterOrElse(
        (found) => inTurn(session) || !isBusy(found),
        () => Effect.delay(connection.threadState(threadId), 250)
      )
    )
    if (isBusy(state)) {
      const requests = yield* pendingRequests(connection, session, threadId, state, thorough)
      const retrying = requests.length === 0 ? yield* retryingNote(connection, session) : null
      return { _tag: "Running", requests, retrying } satisfies TurnState
    }
    const requests =
      state === "notLoaded" && !awaitsSubagent(session)
        ? []
        : yield* pendingRequests(connection, session, threadId, state)
    if (requests.length > 0) return { _tag: "Waiting", requests } satisfies TurnState
    const outcome = yield* endedTurn(connection, session, threadId, state)
    return outcome === null ? asRecorded : endedAs(outcome)
  })

/** How many threads are asked about at once. */
const batch = 16

/**
 * A turn takes three calls to read in full, which adds up in a long listing. The supervisor records each request as it is
 * made, so while it runs, it is enough to know that a working session's thread still runs.
 */
const plainlyRunning = (connection: Connection, sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    if (sessions.length <= batch || (yield* (yield* Supervisor).pid) === null) return new Set<NativeId>()
    const working = sessions.filter((one) => stands(one, "working") && one.state.approval === null)
    return yield* connection.runningAmong(working.flatMap(({ agent }) => agent.nativeId ?? []))
  })

/** Reads all of the sessions over one connection. */
export const inspect: SessionDriver["inspect"] = (sessions, thorough) =>
  Effect.gen(function* () {
    const server = yield* AppServer
    const turns = new Map<SessionId, TurnState>()

    const askServer = Effect.gen(function* () {
      const connection = yield* Effect.timeout(server.connect, deadline)
      const readOne = (session: Session, running: ReadonlySet<NativeId>) => {
        const read: ReturnType<typeof turnStateOf> = running.has(session.agent.nativeId ?? "")
          ? Effect.map(retryingNote(connection, session), (retrying) => ({ _tag: "Running", requests: [], retrying }))
          : turnStateOf(connection, session, thorough)
        return stateEntry(
          session,
          // A server that has just been lost is shown as down.
          Effect.catchTag(read, "SocketRefused", () => Effect.succeed(asRecorded))
        ).pipe(Effect.map((entry) => turns.set(...entry)))
      }
      const readAll = plainlyRunning(connection, thorough ? [] : sessions).pipe(
        Effect.orElseSucceed(() => new Set<NativeId>()),
        Effect.flatMap((running) => Effect.forEach(sessions, (one) => readOne(one, running), { concurrency: batch }))
      )
      // A server that is only slow, with many threads to read, still counts as up.
      yield* Effect.orElse(Effect.timeout(readAll, deadline), () =>
        Effect.timeout(connection.anyThreadLoaded, "1 second")
      )
    }).pipe(Effect.scoped)

    const isUp = yield* sessions.length > 0 ? Effect.isSuccess(askServer) : Effect.isSuccess(server.prove)
    if (!isUp && sessions.length > 0) {
      const status = yield* Effect.either(server.status)
      for (const {
        id,
        agent: { nativeId }
      } of sessions.filter(inTurn)) {
        if (Either.isLeft(status)) turns.set(id, { _tag: "Unreadable", error: status.left })
        else if (status.right.verdict === "dead") turns.set(id, endedAs(nativeId ? cutOff : neverBegan))
      }
    }
    return { turns, server: isUp ? "up" : "down" }
  })
