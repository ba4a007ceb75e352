/**
 * What was last sent back to a worker. Until the work lands, the Stop gate checks that each merge proposal has resolved
 * it.
 */
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../../domain/decode.ts"
import type { SessionId } from "../../../domain/ids.ts"
import type { Session } from "../../../domain/session.ts"
import { runFolder } from "../../../domain/state-paths.ts"
import { listPaths } from "../../../domain/work.ts"
import { Files, Git, Project } from "../../../services/index.ts"

const SentBack = Schema.Struct({
  version: Schema.Literal(1),
  into: Schema.String,
  withInherited: Schema.Boolean,
  /** The session's commit that did not land. */
  head: Schema.String,
  /** Empty if it was the check that failed. */
  conflicts: Schema.Array(Schema.String)
})
type SentBack = typeof SentBack.Type

const fileOf = (id: SessionId) => Effect.map(Project, ({ stateDir }) => `${runFolder(stateDir, id)}/sent-back.json`)

export const rememberSentBack = (id: SessionId, facts: Omit<SentBack, "version">) =>
  Effect.flatMap(Effect.all([Files, fileOf(id)]), ([files, file]) =>
    files.write(file, `${JSON.stringify({ version: 1, ...facts })}\n`)
  )

export const forgetSentBack = (id: SessionId) =>
  Effect.flatMap(Effect.all([Files, fileOf(id)]), ([files, file]) => files.remove(file, file))

/** Why what was sent back still stands at `head`, or null. */
export const stillUnresolved = (session: Session, head: string | null) =>
  Effect.gen(function* () {
    const text = yield* (yield* Files).read(yield* fileOf(session.id))
    const sent = text === null ? null : Either.getOrNull(jsonDecoder(SentBack)(text))
    if (sent === null || head === null) return null
    if (sent.conflicts.length === 0)
      return head === sent.head ? "nothing has been committed since its check failed" : null
    const { onto, conflicts, marked } = yield* (yield* Git).unresolved(session, head, sent, sent.conflicts)
    if (conflicts.length > 0) {
      return `it still conflicts with ${sent.into} in ${listPaths(conflicts)}, so it needs "git merge ${onto}"`
    }
    return marked.length > 0 ? `these files still have conflict markers: ${listPaths(marked)}` : null
  })
