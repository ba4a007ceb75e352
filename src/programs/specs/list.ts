import { Effect } from "effect"
import { folderOf, shortId } from "../../domain/naming.ts"
import { type Edited, inTreeOrder, type Spec, type SpecFile, type SpecProblem } from "../../domain/specs.ts"
import { Files, logFailureAs, Project, Reporter, SessionStore } from "../../services/index.ts"
import { findNode, loadParser, ownership, parseSpec, parseSpecs, pathsInTree, specFilesHere } from "./nodes/load.ts"
import { survey } from "./nodes/overlay.ts"

const describe = ({ id, path, title, code, related, problems }: Spec) => ({
  id,
  path,
  title: title ?? id,
  code: code.map(({ pattern }) => pattern),
  related,
  problems
})

export interface SpecNode {
  readonly id: string
  readonly path: string
  readonly title: string
  readonly code: ReadonlyArray<string>
  readonly related: ReadonlyArray<string>
  readonly problems: ReadonlyArray<SpecProblem>
  /** The nearest node above this one. */
  readonly parent: string | null
  readonly depth: number
  /** False for a node that only a session has so far. */
  readonly exists: boolean
  readonly claimedBy: string | null
  readonly overlays: ReadonlyArray<{ readonly session: string; readonly change: Edited }>
}

/** Every node, depth first, with the session that holds it and the sessions that have edited it. */
export const listSpecs = Effect.gen(function* () {
  const specs = yield* Effect.flatMap(specFilesHere, parseSpecs)
  const { inSessionTree } = yield* Project
  // A worker's sandbox hides the sessions.
  const { sessions } = yield* Effect.catchIf(
    (yield* SessionStore).list,
    () => inSessionTree,
    () => Effect.succeed({ sessions: [] })
  )
  const { notice } = yield* Reporter
  const edits = (yield* Effect.forEach(
    sessions,
    (session) =>
      survey(session).pipe(
        Effect.map(({ overlay }) =>
          overlay.map((entry) => ({ ...entry, session: session.id, tree: session.worktree }))
        ),
        Effect.catchAll((error) => Effect.as(notice(`No overlay for ${shortId(session.id)}: ${error.summary}`), []))
      ),
    { concurrency: 4 }
  )).flat()

  const known = new Set(specs.map(({ id }) => id))
  const added = edits.filter(
    ({ node }, index) => !known.has(node) && edits.findIndex((one) => one.node === node) === index
  )
  const read = yield* Effect.cachedFunction((yield* Files).specs)
  const blank = { title: null, text: "", code: [], related: [], problems: [] }
  const coming = yield* Effect.forEach(added, ({ node: id, path, tree }) =>
    Effect.flatMap(read(tree), (files) => parseSpecs(files.filter((file) => file.path === path))).pipe(
      logFailureAs("Reading a session's new spec", []),
      Effect.map(([spec]): Spec => spec ?? { id, path, ...blank })
    )
  )
  const above: Array<Spec> = []
  return inTreeOrder([...specs, ...coming]).map((spec): SpecNode => {
    while (above.length > 0 && !folderOf(spec.path).startsWith(`${folderOf(above.at(-1)?.path ?? "")}/`)) above.pop()
    return {
      ...describe(spec),
      parent: above.at(-1)?.id ?? null,
      depth: above.push(spec) - 1,
      exists: known.has(spec.id),
      claimedBy: sessions.find(({ node }) => node === spec.id)?.id ?? null,
      overlays: edits.filter(({ node }) => node === spec.id).map(({ session, change }) => ({ session, change }))
    }
  })
}).pipe(Effect.withSpan("listSpecs"))

export const readSpecIn = (files: ReadonlyArray<SpecFile>, id: string) =>
  Effect.gen(function* () {
    const spec = parseSpec(yield* loadParser, yield* findNode(files, id))
    return { ...describe(spec), text: spec.text }
  })

/** One node, with the whole text of its `spec.md`. */
export const readSpec = Effect.fn("readSpec")(function* (id: string) {
  return yield* readSpecIn(yield* specFilesHere, id)
})

/** The nodes that govern a path, given from the current folder. */
export const specOwners = Effect.fn("specOwners")(function* (given: string) {
  const { tree, cwd } = yield* Project
  const paths = yield* pathsInTree(tree, cwd, given)
  const ownersOf = yield* ownership(yield* Effect.flatMap(specFilesHere, parseSpecs))
  return { path: paths[0] ?? given, owners: [...new Set(paths.flatMap(ownersOf))].map(describe) }
})
