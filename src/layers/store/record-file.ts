/** The text of a record's file, in each version that a release has written. A record's version also covers its timeline. */

import { Either, Predicate, Schema } from "effect"
import { decoder, jsonDecoder } from "../../domain/decode.ts"
import { Session } from "../../domain/record/session.ts"
import { StoredEvent } from "../../domain/record/timeline.ts"
import type { Entry } from "./backing.ts"
import { sessionFromVersion1, sessionFromVersion2, upgradeEvent } from "./upgrades.ts"

export const recordVersion = 3

const Stored = Schema.Struct({
  version: Schema.Literal(recordVersion),
  session: Session,
  timelineLength: Schema.Number,
  pending: Schema.NullOr(Schema.Struct({ holder: Schema.String, fence: Schema.String }))
})

/** A sound value is kept as it was parsed. A decoded copy takes several times the memory, which slows a long listing. */
const validator = <A>(schema: Schema.Schema<A>) => {
  const isSound = Schema.is(schema)
  return (value: unknown) => (isSound(value) ? Either.right(value) : decoder(schema)(value))
}

const decodeEntry = validator(Stored)

const parse = jsonDecoder(Schema.Unknown)

/** Reads the file in which version 2 kept what was last sent back. */
type SentBackText = () => string | null

const upgraded = (stored: unknown, sentBackText: SentBackText) => {
  if (!Predicate.isRecord(stored) || (stored.version !== 1 && stored.version !== 2)) return stored
  const { version, session } = stored
  if (!Predicate.isRecord(session)) return { ...stored, version: recordVersion }
  const sentBack = Either.getOrNull(parse(sentBackText() ?? ""))
  const flat = version === 1 ? sessionFromVersion1(session) : session
  return { ...stored, version: recordVersion, session: sessionFromVersion2(flat, sentBack) }
}

export const decodeStoredRecord = (stored: unknown, sentBackText: SentBackText = () => null) =>
  decodeEntry(upgraded(stored, sentBackText))

export const decodeRecord = (text: string, sentBackText?: SentBackText): Either.Either<Entry, string> =>
  Either.flatMap(parse(text), (stored) => decodeStoredRecord(stored, sentBackText))

const decodeCurrentEvent = validator(StoredEvent)

export const decodeEvent = (line: string) =>
  Either.flatMap(parse(line), (event) => decodeCurrentEvent(upgradeEvent(event)))

/** Puts the keys in the schema's order, so that a rollback gives back the same bytes. */
const canonical = Schema.validateSync(Session)

export const encodeRecord = ({ session, timelineLength, pending }: Entry) =>
  `${JSON.stringify({ version: recordVersion, session: canonical(session), timelineLength, pending })}\n`
