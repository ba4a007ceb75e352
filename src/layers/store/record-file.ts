/** The text of a record's file, in each version that a release has written. A record's version also covers its timeline. */

import { Either, Predicate, Schema } from "effect"
import { decoder, jsonDecoder } from "../../domain/decode.ts"
import { Session } from "../../domain/session.ts"
import type { Entry } from "./make.ts"

export const recordVersion = 2

const Stored = Schema.Struct({
  version: Schema.Literal(recordVersion),
  session: Session,
  timelineLength: Schema.Number,
  pending: Schema.NullOr(Schema.Struct({ holder: Schema.String, fence: Schema.String }))
})

const isStored = Schema.is(Stored)

/** A sound record is kept as it was parsed. A decoded copy takes several times the memory, which slows a long listing. */
const decodeEntry = (stored: unknown) => (isStored(stored) ? Either.right(stored) : decoder(Stored)(stored))

const addedInVersion2 = {
  ...{ ports: null, stack: null, pushed: null, pullRequest: null },
  ...{ pinned: null, queuedLaunch: null, failure: null, finish: null, budget: null, check: null, held: [], allowed: [] }
} satisfies Partial<Session>

/** Version 1 had each harness's settings as fields of the launcher, with null for one that was not set. */
const upgraded = (stored: unknown) => {
  if (!Predicate.isRecord(stored) || stored.version !== 1) return stored
  const { session } = stored
  if (!Predicate.isRecord(session) || !Predicate.isRecord(session.launcher))
    return { ...stored, version: recordVersion }
  const { name, harness, command, ...fields } = session.launcher
  const settings = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null))
  return {
    ...stored,
    version: recordVersion,
    session: { ...addedInVersion2, ...session, launcher: { name, harness, command, settings } }
  }
}

const parse = jsonDecoder(Schema.Unknown)

export const decodeStoredRecord = (stored: unknown) => decodeEntry(upgraded(stored))

export const decodeRecord = (text: string): Either.Either<Entry, string> =>
  Either.flatMap(parse(text), decodeStoredRecord)

/** Puts the keys in the schema's order, so that a rollback gives back the same bytes. */
const canonical = Schema.validateSync(Session)

export const encodeRecord = ({ session, timelineLength, pending }: Entry) =>
  `${JSON.stringify({ version: recordVersion, session: canonical(session), timelineLength, pending })}\n`
