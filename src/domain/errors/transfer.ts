/** Carries an error from one spex process to another, with its tag and its facts. */
import { Either, Predicate, Schema } from "effect"
import { jsonDecoder } from "../decode.ts"
import type { SessionId } from "../ids.ts"
import * as Errors from "./index.ts"

const decode = jsonDecoder(Schema.Unknown)

const isTag = (tag: string): tag is Errors.ErrorTag => Object.hasOwn(Errors.taxonomy, tag)

/** A cause that is one of spex's errors is sent whole, and any other cause as its message. */
const plain = (error: unknown): unknown =>
  Errors.isSpexError(error) ? { ...error, cause: plain(error.cause) } : error instanceof Error ? error.message : error

export const errorLine = (error: Errors.SpexError) => JSON.stringify(plain(error))

const rebuilt = (value: unknown, sessionId: string): unknown => {
  if (!Predicate.isRecord(value) || typeof value._tag !== "string" || !isTag(value._tag)) return value
  const { _tag, cause, ...facts } = value
  // biome-ignore lint/performance/noDynamicNamespaceImportAccess: any error can cross
  return Reflect.construct(Errors[_tag], [{ sessionId, ...facts, cause: rebuilt(cause, sessionId) }])
}

/**
 * The error on the last line of a process's output, about this session. Null if that line is anything else. `Raised` is
 * the error type of the program that the process ran.
 */
export const errorIn = <Raised extends Errors.SpexError>(output: string, sessionId: SessionId) => {
  const error = rebuilt(Either.getOrNull(decode(output.trim().split("\n").at(-1) ?? "")), sessionId)
  return Errors.isSpexError(error) ? (error as Raised) : null
}
