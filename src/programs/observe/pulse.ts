import { Effect, Either, Schema, Stream } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { SessionId } from "../../domain/ids.ts"
import { folderOf } from "../../domain/naming.ts"
import { addUsage, Usage } from "../../domain/observation.ts"
import { mayBeInTurn, turnStamp, wasHandedOver } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { withFields } from "../../domain/record/session.ts"
import { runFolder } from "../../domain/state-paths.ts"
import { Files, logFailureAs, Project, SessionStore } from "../../services/index.ts"
import { harnessOf } from "../harness/registry.ts"

export const observed = (id: SessionId) =>
  Effect.gen(function* () {
    const session = yield* (yield* SessionStore).read(id)
    return { session, observer: (yield* harnessOf(session)).observer }
  })

/** Token usage, where the harness reports it, and the last thing that the agent did. */
export const pulse = (id: SessionId) => Effect.flatMap(observed(id), ({ session }) => pulseOf(session))

export const pulseOf = (session: Session) =>
  Effect.gen(function* () {
    const { usage, lastActivity } = yield* (yield* harnessOf(session)).observer.pulse(session)
    const all = [...session.agent.earlier.map((one) => one.usage), usage].filter((one) => one !== null)
    return { usage: all.length > 1 ? all.reduce<Usage | null>(addUsage, null) : (all[0] ?? null), lastActivity }
  })

/** What each agent that has had the session did, oldest first. An earlier one's conversation may be gone by now. */
export const historyOf = (session: Session) => {
  const of = (one: Session) => Stream.unwrap(Effect.flatMap(harnessOf(one), ({ observer }) => observer.history(one)))
  const earlier = session.agent.earlier.map(({ launcher, nativeId }) =>
    Stream.runCollect(of(withFields(session, { launcher, agent: { nativeId } }))).pipe(
      logFailureAs("Reading an earlier agent's conversation", [])
    )
  )
  return Stream.concat(Stream.flatMap(Stream.fromIterable(earlier), Stream.fromIterableEffect), of(session))
}

const usageFile = ({ id }: Session) => Effect.map(Project, ({ stateDir }) => `${runFolder(stateDir, id)}/usage.json`)
const decodeUsage = jsonDecoder(
  Schema.Struct({ version: Schema.Literal(1), turn: Schema.String, usage: Schema.NullOr(Usage) })
)

/** Keeps the usage as a turn ends, so that a report need not ask each agent. */
export const keepUsage = (session: Session) =>
  Effect.gen(function* () {
    const [files, file, { usage }] = yield* Effect.all([Files, usageFile(session), pulseOf(session)])
    yield* files.write(file, JSON.stringify({ version: 1, turn: turnStamp(session), usage }))
    // The session may have been closed meanwhile.
    if (!(yield* (yield* SessionStore).ids).includes(session.id)) yield* files.remove(file, folderOf(folderOf(file)))
  })

/** Undefined where only the agent can say. */
const knownUsage = (session: Session) =>
  Effect.gen(function* () {
    if (session.agent.nativeId === null && !wasHandedOver(session)) return null
    const kept = Either.getOrNull(decodeUsage((yield* (yield* Files).read(yield* usageFile(session))) ?? ""))
    return kept?.turn === turnStamp(session) && !mayBeInTurn(session) ? kept.usage : undefined
  })

const orNoUsage = logFailureAs("Reading a session's usage", null)

/** Each session's usage, by its id. Only the few whose agents have to be asked are read side by side. */
export const usagesOf = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const usages = new Map<SessionId, Usage | null | undefined>()
    for (const session of sessions) usages.set(session.id, yield* orNoUsage(knownUsage(session)))
    yield* Effect.forEach(
      sessions.filter(({ id }) => usages.get(id) === undefined),
      (session) =>
        orNoUsage(
          Effect.map(Effect.timeout(pulseOf(session), "20 seconds"), ({ usage }) => usages.set(session.id, usage))
        ),
      { concurrency: 4 }
    )
    return (id: SessionId) => usages.get(id) ?? null
  })
