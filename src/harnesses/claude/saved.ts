/** What Claude Code has saved of a conversation, for deciding what to send. */
import { Effect } from "effect"
import type { Session } from "../../domain/record/session.ts"
import { Files } from "../../services/index.ts"
import { transcriptOf } from "./home.ts"

/** Quotes inside a message's text are escaped, so only the transcript's own fields can match. */
const holds = (transcript: string | null, field: RegExp) =>
  transcript === null
    ? Effect.succeed(false)
    : Effect.flatMap(Files, ({ findLastLine }) => Effect.map(findLastLine(transcript, field), (line) => line !== null))

/** A file can exist with only notes on what was queued, and `--resume` refuses that. */
export const isConversationSaved = (session: Session) =>
  Effect.flatMap(transcriptOf(session), (transcript) => holds(transcript, /"parentUuid":/))

/**
 * A message that began a turn has its id as `uuid`, and one that steered a turn as `source_uuid`. Messages that begin a
 * turn together are saved as one, under the last one's id and with the others' in `mergedSendUuids`.
 */
const savedId = (id: string) => new RegExp(`(?:uuid":|"mergedSendUuids":\\[[^\\]]*)"${id}"`)

export const savedAmong = (session: Session, ids: ReadonlyArray<string>) =>
  Effect.flatMap(transcriptOf(session), (transcript) => Effect.filter(ids, (id) => holds(transcript, savedId(id))))
