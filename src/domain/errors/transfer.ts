/** Carries an error from one spex process to another, with its tag and its facts. */
import { Either, Schema } from "effect"
import { jsonDecoder } from "../decode.ts"
import * as Errors from "./index.ts"

const decode = jsonDecoder(
  Schema.Struct({ _tag: Schema.String }, Schema.Record({ key: Schema.String, value: Schema.Unknown }))
)

const isTag = (tag: string): tag is Errors.ErrorTag => Object.hasOwn(Errors.taxonomy, tag)

export const errorLine = (error: Errors.SpexError) => JSON.stringify({ ...error, cause: undefined })

/** The error on the last line of a process's output, about this session. Null if that line is anything else. */
export const errorIn = (output: string, sessionId: string): Errors.SpexError | null => {
  const { _tag = "", ...facts } = Either.getOrNull(decode(output.trim().split("\n").at(-1) ?? "")) ?? {}
  // biome-ignore lint/performance/noDynamicNamespaceImportAccess: any error can cross
  return isTag(_tag) ? Reflect.construct(Errors[_tag], [{ sessionId, ...facts }]) : null
}
