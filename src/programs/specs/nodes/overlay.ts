import { Effect } from "effect"
import type { Session } from "../../../domain/record/session.ts"
import { isSpecPath, overlayOf } from "../../../domain/specs.ts"
import type { Work } from "../../../domain/work.ts"
import { type Changes, Diffs, Files, type GitError, SessionWork } from "../../../services/index.ts"

type Committed = Omit<Changes, "from"> & { readonly from: string | null }

export const changesSinceBase = (session: Session, head: string | null) =>
  Effect.flatMap(
    Diffs,
    (diffs): Effect.Effect<Committed, GitError> =>
      head === null ? Effect.succeed({ from: null, commits: [], files: [] }) : diffs.changes(session, head)
  )

/** The paths that a session has changed, committed or not, and the nodes among them. */
export const overlayFrom = (session: Session, work: Work, changes: Committed) =>
  Effect.gen(function* () {
    const [files, diffs] = yield* Effect.all([Files, Diffs])
    const committed = changes.files.flatMap(({ path, oldPath }) => (oldPath === null ? [path] : [oldPath, path]))
    const touched = [...new Set([...committed, ...work.uncommitted])]

    const specs = touched.filter(isSpecPath)
    const before = specs.length === 0 || changes.from === null ? [] : yield* diffs.specsAt(changes.from)
    const existed = new Set(before.map(({ path }) => path))
    const committedAs = new Map(changes.files.map(({ path, change }) => [path, change]))
    const states = yield* Effect.forEach(specs, (path) =>
      Effect.map(
        work.uncommitted.includes(path)
          ? files.exists(`${session.worktree}/${path}`)
          : Effect.succeed((committedAs.get(path) ?? "removed") !== "removed"),
        (after) => ({ path, before: existed.has(path), after })
      )
    )
    return { touched, overlay: overlayOf(states) }
  })

/** The changed paths and nodes of all the work that a session has not landed. */
export const survey = (session: Session) =>
  Effect.gen(function* () {
    const work = yield* (yield* SessionWork).work(session)
    return yield* overlayFrom(session, work, yield* changesSinceBase(session, work.head))
  })
