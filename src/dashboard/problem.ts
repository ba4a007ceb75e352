import { Cause, Data } from "effect"
import { isSpexError, type SpexError, Unexpected } from "../domain/errors/index.ts"
import type { SendBackRequest } from "../programs/landing/send-back.ts"

export type Rejection = Pick<SendBackRequest, "into" | "conflicts" | "check">

export interface Problem {
  readonly tag: string
  readonly message: string
  /** The cause alone. `message` adds a remedy, which is worded for the command line. */
  readonly summary?: string
  /** For a merge that the worker could put right. */
  readonly rejection?: Rejection
  /** The target's commit that the merge was tried on. */
  readonly onto?: string
  /** Each session that a command for several failed for. */
  readonly failures?: ReadonlyArray<Problem & { readonly id: string; readonly title: string }>
}

/** A command for several sessions failed for these. */
export class SomeFailed extends Data.TaggedError("SomeFailed")<{
  readonly failures: ReadonlyArray<{ readonly id: string; readonly title: string; readonly error: SpexError }>
}> {}

/** What a worker has to be told about a merge that failed through its work. */
const rejectionIn = (error: SpexError): Rejection | undefined => {
  if (error._tag === "MergeConflict") return { into: error.branch, conflicts: error.paths }
  if (error._tag !== "MergeCheckFailed") return undefined
  const { branch, command, exitCode, output } = error
  return { into: branch, check: { command, exitCode, output } }
}

/** A failure as `--json` would print it, and the parts of it that a page acts on. */
export const problemFrom = (error: SpexError): Problem => {
  const rejection = rejectionIn(error)
  const onto = error._tag === "MergeConflict" || error._tag === "MergeCheckFailed" ? error.onto : undefined
  return {
    tag: error._tag,
    message: error.message,
    summary: error.summary,
    ...(rejection && { rejection }),
    ...(onto && { onto })
  }
}

export const problemOf = (cause: Cause.Cause<unknown>): Problem => {
  const error = Cause.squash(cause)
  if (error instanceof SomeFailed && error.failures[0] !== undefined) {
    const failures = error.failures.map(({ id, title, error }) => ({ id, title, ...problemFrom(error) }))
    return { ...problemFrom(error.failures[0].error), failures }
  }
  return problemFrom(isSpexError(error) ? error : new Unexpected({ detail: String(error) }))
}

/** The taxonomy's errors mostly say that a session or its surroundings can't take the request now. */
const statuses: Partial<Record<string, number>> = {
  UnknownSession: 404,
  UnknownNode: 404,
  AmbiguousSession: 400,
  BadUsage: 400,
  TextRejected: 400,
  UnknownBase: 400,
  UnknownLauncher: 400,
  Unexpected: 500
}

export const statusOf = ({ tag }: Problem) => statuses[tag] ?? 409
