import { Chunk, Effect, Either, Stream } from "effect"
import type { Closing } from "../../../domain/closing.ts"
import type { SessionId } from "../../../domain/ids.ts"
import type { Session } from "../../../domain/record/session.ts"
import { Archive, logFailureAs, Reporter, SessionStore } from "../../../services/index.ts"
import { historyOf, pulseOf } from "../../observe/pulse.ts"
import { now } from "../../records/change.ts"

const agentsSide = (session: Session) =>
  Effect.gen(function* () {
    const history = Chunk.toReadonlyArray(yield* Stream.runCollect(historyOf(session)))
    const pulse = yield* pulseOf(session).pipe(logFailureAs("Reading a session's usage", null))
    return { history, usage: pulse?.usage ?? null }
  }).pipe(
    Effect.timeoutFail({ duration: "1 minute", onTimeout: () => ({ summary: "The agent did not answer in time." }) })
  )

/**
 * Runs before anything is removed. A close that is run again after a kill finds less than the first did, so what the
 * first archived is kept. A conversation that the agent can't give is no reason to keep a session open.
 */
export const archiveSession = (id: SessionId, work: Pick<Closing, "head" | "landed" | "rescued" | "kept">) =>
  Effect.gen(function* () {
    const [archive, store, { progress, notice }] = yield* Effect.all([Archive, SessionStore, Reporter])
    yield* progress("Archiving the conversation")
    const session = yield* store.read(id)
    const earlier = yield* archive.read(id).pipe(logFailureAs("Reading an earlier archive", null))
    const read = yield* Effect.either(agentsSide(session))
    const [seen, error] = [Either.getOrNull(read), Either.isLeft(read) ? read.left.summary : null]
    const historyError = earlier?.historyError === null ? null : error
    if (historyError !== null) yield* notice(`Its archive has your messages and its notes only. ${historyError}`)

    const { head, landed } = work.head === null && earlier !== null ? earlier : work
    const rescued = [...new Map([...(earlier?.rescued ?? []), ...work.rescued].map((one) => [one.ref, one])).values()]
    const closing = { head, landed, rescued, kept: work.kept, usage: seen?.usage ?? earlier?.usage ?? null }
    const { events } = yield* store.salvage(id)
    yield* archive.save(
      { ...closing, closedAt: yield* now, historyError, session },
      { timeline: events, history: seen?.history ?? null }
    )
    return closing
  })
