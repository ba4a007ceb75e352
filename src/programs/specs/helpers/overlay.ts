import { Effect } from "effect"
import type { Session } from "../../../domain/session.ts"
import { isSpecPath, overlayOf } from "../../../domain/specs.ts"
import type { Work } from "../../../domain/work.ts"
import { type Changes, Files, Git, type GitError, Landing } from "../../../services/index.ts"

type Committed = Omit<Changes, "from"> & { readonly from: string | null }

export const changesSinceBase = (session: Session, head: string | null) =>
  Effect.flatMap(
    Landing,
    (landing): Effect.Effect<Committed, GitError> =>
      head === null ? Effect.succeed({ from: null, commits: [], files: [] }) : landing.changes(session, head)
  )

/** The paths that a session has changed, committed or not, and the nodes among them. */
export const overlayFrom = (session: Session, work: Work, changes: Committed) =>
  Effect.gen(function* () {
    const [files, landing] = yield* Effect.all([Files, Landing])
    const committed = changes.files.flatMap(({ path, oldPath }) => (oldPath === null ? [path] : [oldPath, path]))
    const touched = [...new Set([...committed, ...work.uncommitted])]

    const specs = touched.filter(isSpecPath)
    const before = specs.length === 0 || changes.from === null ? [] : yield* landing.specsAt(changes.from)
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
    const work = yield* (yield* Git).work(session)
    return yield* overlayFrom(session, work, yield* changesSinceBase(session, work.head))
  })
