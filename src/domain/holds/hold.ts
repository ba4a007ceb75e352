/** Changes that keep work from landing until a person, or for some kinds a reviewer, has seen it. */

import { Schema } from "effect"
import { listPaths } from "../work.ts"

export const Hold = Schema.Struct({
  kind: Schema.Literal("unconfined", "outsider", "check", "testsDeleted", "testsChanged", "largeOrBinary"),
  paths: Schema.Array(Schema.String)
})
export type Hold = typeof Hold.Type

const kinds: Readonly<Record<Hold["kind"], { readonly reason: string; readonly isForReviewer: boolean }>> = {
  unconfined: { reason: "it changes what runs outside a sandbox, or a protected file", isForReviewer: false },
  outsider: { reason: "its task is an issue that an outsider wrote", isForReviewer: false },
  check: { reason: "it changes what the check is", isForReviewer: false },
  testsDeleted: { reason: "it deletes tests", isForReviewer: true },
  testsChanged: { reason: "the check fails with the base's version of tests that it changed", isForReviewer: true },
  largeOrBinary: { reason: "it adds a large or binary file", isForReviewer: true }
}

export const reviewerCanClear = ({ kind }: Hold) => kinds[kind].isForReviewer

export const holdText = ({ kind, paths }: Hold) =>
  kinds[kind].reason + (paths.length === 0 ? "" : ` (${listPaths(paths)})`)

export const holdsText = (holds: ReadonlyArray<Hold>) => holds.map(holdText).join(", and ")

/** A file is named under the first kind that has it. */
export const holdsFrom = (found: Partial<Record<Hold["kind"], ReadonlyArray<string>>>): ReadonlyArray<Hold> => {
  const named = new Set<string>()
  return Hold.fields.kind.literals.flatMap((kind) => {
    const paths = (found[kind] ?? []).filter((path) => !named.has(path) && named.add(path))
    return paths.length === 0 ? [] : [{ kind, paths }]
  })
}

/** The holds that a session has whatever it changes. */
export const holdsBySource = ({ source }: { readonly source: object | null }): ReadonlyArray<Hold> =>
  source !== null && "isTrusted" in source && !source.isTrusted ? [{ kind: "outsider", paths: [] }] : []
