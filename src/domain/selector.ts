import { Either } from "effect"
import { AmbiguousSession, UnknownSession } from "./errors/index.ts"
import type { Session } from "./record/session.ts"

export type Selectable = Pick<Session, "id"> & Partial<Pick<Session, "branch" | "origin" | "node" | "title">>

const wordsOf = (text: string): ReadonlyArray<string> =>
  text
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []

/** A closed session's id must not find another session, whose title happens to mention it. */
const looksLikeId = /^(?=[a-f]*\d)[\da-f]{6}([\da-f]{2}[\da-f-]*)?$/i

const hasWords = (title: string, selector: string) => {
  const [wanted, words] = [wordsOf(selector), wordsOf(title)]
  return wanted.length > 0 && !looksLikeId.test(selector) && wanted.every((word) => words.includes(word))
}

/**
 * Finds a session by id, branch or node, in that order, and then by the start of its id or by words of its title. The
 * last two rank alike, as a word such as "add" can be both.
 */
export const select = (
  sessions: ReadonlyArray<Selectable>,
  selector: string
): Either.Either<Selectable, UnknownSession | AmbiguousSession> => {
  const rules: ReadonlyArray<(session: Selectable) => boolean> = [
    ({ id }) => id === selector,
    ({ branch, origin }) => branch === selector && origin === "dispatched",
    ({ branch, node }) => branch === selector || node === selector,
    ({ id, title = "" }) => (selector !== "" && id.startsWith(selector.toLowerCase())) || hasWords(title, selector)
  ]
  const [first, ...others] = rules.map((rule) => sessions.filter(rule)).find((found) => found.length > 0) ?? []
  if (first === undefined) return Either.left(new UnknownSession({ selector }))
  if (others.length === 0) return Either.right(first)
  return Either.left(new AmbiguousSession({ selector, ids: [first, ...others].map(({ id }) => id) }))
}
