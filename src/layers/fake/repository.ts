import type { Work } from "../../domain/work.ts"

/** A repository in memory. Files merge whole, so two different changes to one file conflict. */

export const baseCommit = "0".repeat(40)

/** A file with no text is not there. */
export type Tree = Readonly<Record<string, string>>

interface FakeCommit {
  readonly parents: ReadonlyArray<string>
  readonly files: Tree
}

export const fakeGitState = () => {
  const commits = new Map<string, FakeCommit>([[baseCommit, { parents: [], files: {} }]])
  /** A test may name a commit that it never made, which then changes nothing. */
  const read = (id: string): FakeCommit => commits.get(id) ?? { parents: [baseCommit], files: {} }
  const make = (parents: ReadonlyArray<string>, files: Tree) => {
    const id = `${commits.size.toString(16).padStart(7, "0")}`.padEnd(40, "f")
    commits.set(id, { parents, files })
    return id
  }
  const historyOf = (tip: string) => {
    const found = new Set([tip])
    for (const id of found) for (const parent of read(id).parents) found.add(parent)
    return found
  }
  /** Where both sides changed a file, the result has `ours`. */
  const merge = (ours: string, theirs: string) => {
    const [history, other] = [historyOf(ours), historyOf(theirs)]
    const shared = [...commits.keys()].findLast((id) => history.has(id) && other.has(id)) ?? baseCommit
    const [before, mine, others] = [read(shared).files, read(ours).files, read(theirs).files]
    const changed = Object.keys(others).filter((path) => others[path] !== before[path] && others[path] !== mine[path])
    const conflicts = changed.filter((path) => mine[path] !== before[path])
    const taken = changed.filter((path) => !conflicts.includes(path)).map((path) => [path, others[path] ?? ""])
    const files: Tree = { ...mine, ...Object.fromEntries(taken) }
    return { files, changed, conflicts }
  }
  const state = {
    /** By worktree: how it differs from an untouched one. */
    worktrees: new Map<string, Partial<Work>>(),
    /** Where the only branch of the user's, `main`, stands. */
    main: baseCommit,
    /** By the path of each tree that a check runs in, its commit. */
    trials: new Map<string, string>(),
    /** What keeps the user's checkout from following `main`, such as "has a rebase in progress". */
    busy: null as string | null,
    rescued: [] as Array<string>,
    broken: false,
    historyOf,
    merge,
    make,
    filesAt: (commit: string) => read(commit).files,
    headOf: (worktree: string) => state.worktrees.get(worktree)?.head ?? baseCommit,
    /** The commit that gives `onto` the work of `head`. */
    mergeCommit: (onto: string, head: string) =>
      historyOf(head).has(onto) ? head : make([onto, head], merge(onto, head).files),
    /** A worker commits these files. With `mergingMain`, they are how it resolves its merge of `main`. */
    commit: (worktree: string, files: Tree, { mergingMain = false } = {}) => {
      const head = state.headOf(worktree)
      const parents = mergingMain ? [head, state.main] : [head]
      const made = make(parents, { ...merge(head, parents.at(-1) ?? head).files, ...files })
      state.worktrees.set(worktree, { head: made, ahead: 1 })
      return made
    },
    /** The user commits these files. */
    commitOnMain: (files: Tree) => {
      state.main = make([state.main], { ...read(state.main).files, ...files })
    }
  }
  return state
}
