import { Effect } from "effect"
import type { Session } from "../../domain/session.ts"
import { isSpecPath, overlayOf } from "../../domain/specs.ts"
import { type Changes, Files, Git, Landing } from "../../services/index.ts"

const nothing: Omit<Changes, "from"> & { readonly from: null } = { baseHead: null, from: null, commits: [], files: [] }

/** All that a session has changed and not landed, committed or not, and the nodes among it. */
export const survey = (session: Session) =>
  Effect.gen(function* () {
    const [files, landing] = yield* Effect.all([Files, Landing])
    const work = yield* (yield* Git).work(session)
    const changes = work.head === null ? nothing : yield* landing.changes(session, work.head)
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
    return { work, changes, touched, overlay: overlayOf(states) }
  })
