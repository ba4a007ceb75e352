import { Either } from "effect"
import { AmbiguousSession, UnknownSession } from "./errors/index.ts"
import type { Session } from "./session.ts"

export type Selectable = Pick<Session, "id"> & Partial<Pick<Session, "branch" | "origin" | "node">>

/** Finds a session by id, branch, node or unique id prefix, in that order. */
export const select = (
  sessions: ReadonlyArray<Selectable>,
  selector: string
): Either.Either<Selectable, UnknownSession | AmbiguousSession> => {
  const rules: ReadonlyArray<(session: Selectable) => boolean> = [
    ({ id }) => id === selector,
    ({ branch, origin }) => branch === selector && origin === "dispatched",
    ({ branch, node }) => branch === selector || node === selector,
    ({ id }) => selector !== "" && id.startsWith(selector.toLowerCase())
  ]
  const [first, ...others] = rules.map((rule) => sessions.filter(rule)).find((found) => found.length > 0) ?? []
  if (first === undefined) return Either.left(new UnknownSession({ selector }))
  if (others.length === 0) return Either.right(first)
  return Either.left(new AmbiguousSession({ selector, ids: [first, ...others].map(({ id }) => id) }))
}
