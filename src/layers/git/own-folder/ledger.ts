/** What spex has lent to a session and taken from it. The worker can't write the ledger. */
import { join } from "node:path"
import { Either, Schema } from "effect"
import { jsonDecoder } from "../../../domain/decode.ts"
import { onFile, readText, writeIfChanged } from "../../node/disk.ts"
import type { OwnFolder } from "./places.ts"
import { readPacked } from "./refs.ts"

const Commits = Schema.Array(Schema.String)

const Ledger = Schema.Struct({
  version: Schema.Literal(1),
  /**
   * Where the session and spex last left the branch: two commits while spex is moving it. A branch at any other commit
   * was moved by the user.
   */
  placed: Commits,
  /** The commits that were made in this session. Null when that is not known. */
  own: Schema.NullOr(Commits),
  /** Each commit that the base stood at when a turn began. */
  bases: Commits,
  /** Each commit that the user moved the branch to by hand. */
  byHand: Commits
})
export type Ledger = typeof Ledger.Type

const decode = jsonDecoder(Ledger)

const ledgerFile = ({ ledgerDir }: OwnFolder) => join(ledgerDir, "ledger.json")

/** Stands in for a damaged ledger. With it, spex moves the branch only forwards. */
const unknown: Ledger = { version: 1, placed: [], own: null, bases: [], byHand: [] }

export const readLedger = (folder: OwnFolder) =>
  Either.getOrElse(decode(readText(ledgerFile(folder)) ?? ""), () => unknown)

export const writeLedger = (folder: OwnFolder, fields: Partial<Ledger>) =>
  onFile(ledgerFile(folder), () =>
    writeIfChanged(ledgerFile(folder), `${JSON.stringify({ ...readLedger(folder), ...fields })}\n`)
  )

/** In git's `packed-refs` format. */
export const lentRefsFile = ({ ledgerDir }: OwnFolder) => join(ledgerDir, "lent-refs")

/** The user's refs as they were last copied in. A ref that differs from these was made or moved by the worker. */
export const readLentRefs = (folder: OwnFolder) => readPacked(lentRefsFile(folder))
