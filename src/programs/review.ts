import { Effect } from "effect"
import { Git, Landing, SessionStore } from "../services/index.ts"
import { showSession } from "./sessions.ts"
import { ownership, parseSpecs } from "./specs/load.ts"
import { survey } from "./specs/overlay.ts"

/** All that a person needs to decide on a merge. It changes nothing and runs nothing of the repository's. */
export const review = Effect.fn("review")(function* (
  id: string,
  options: { readonly diff?: boolean | undefined } = {}
) {
  const landing = yield* Landing
  const view = yield* showSession(id)
  const session = yield* (yield* SessionStore).read(id)
  const { work, changes, touched, overlay } = yield* survey(session)
  const { head } = work
  const { from, baseHead, commits, files } = changes

  const rulebook = baseHead ?? from
  const specs = rulebook === null ? [] : yield* Effect.flatMap(landing.specsAt(rulebook), parseSpecs)
  const ownersOf = yield* ownership(specs.filter((spec) => !overlay.some(({ node }) => node === spec.id)))
  const diff = options.diff && head !== null && from !== null ? yield* landing.diff(from, head) : null
  return {
    session: view,
    /** The commit to give `merge` as `expect`. */
    head,
    base: session.base,
    baseHead,
    landed: work.landed,
    commits,
    files,
    uncommitted: work.uncommitted,
    /** Commits in the worktree that are not on the branch. */
    stray: work.stray,
    /** What else keeps it from landing, such as "a rebase in progress". */
    unfinished: [
      ...work.unfinished,
      ...(work.diverged === null ? [] : ["a branch that has diverged from your own commits on it"])
    ],
    /** Ignored files that the worker made or changed. They don't land, and `close` keeps them. */
    ignored: yield* (yield* Git).ignoredWork(session),
    conflicts: head === null || commits.length === 0 ? [] : yield* landing.conflicts(session, head),
    overlay,
    changedWithoutSpec: touched
      .map((path) => ({ path, nodes: ownersOf(path).map((spec) => spec.id) }))
      .filter(({ nodes }) => nodes.length > 0),
    diff: options.diff ? (diff?.text ?? "") : null,
    diffTruncated: diff?.truncated ?? false
  }
})

export type Review = Effect.Effect.Success<ReturnType<typeof review>>
