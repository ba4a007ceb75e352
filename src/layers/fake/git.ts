import { Effect, Layer } from "effect"
import { GitFailed, UnknownBase } from "../../domain/errors/index.ts"
import type { Work } from "../../domain/work.ts"
import { Git } from "../../services/index.ts"
import type { World } from "./world.ts"

export const baseCommit = "0".repeat(40)
const untouched: Work = {
  head: baseCommit,
  uncommitted: [],
  ahead: 0,
  stray: 0,
  unfinished: [],
  elsewhere: null,
  diverged: null,
  landed: false
}

export const fakeGitState = () => ({
  /** By worktree: how it differs from an untouched one. */
  worktrees: new Map<string, Partial<Work>>(),
  /** Where the only branch of the user's, `main`, stands. */
  main: baseCommit,
  rescued: [] as Array<string>,
  broken: false
})

export const GitFake = ({ git, files, step }: World) => {
  const command = <A>(name: string, act: () => A) =>
    Effect.flatMap(step(`git.${name}`), () =>
      git.broken ? new GitFailed({ command: name, detail: "broken by the fake" }) : Effect.sync(act)
    )
  return Layer.succeed(Git, {
    position: () => command("position", () => ({ branch: "main", commit: git.main })),
    resolveBase: (_, ref) =>
      ref === null || ref === "main"
        ? Effect.sync(() => ({ base: "main", baseCommit: git.main }))
        : new UnknownBase({ ref }),
    isTracked: () => Effect.succeed(false),
    addWorktree: ({ worktree, baseCommit: start }) =>
      command("addWorktree", () => {
        git.worktrees.set(worktree, { head: start })
        files.set(`${worktree}/.git`, "")
      }),
    filesNamed: () => Effect.succeed([]),
    isInCommit: () => Effect.succeed(false),
    isFolderIn: () => Effect.succeed(false),
    keepFolder: (path) => Effect.sync(() => (git.worktrees.delete(path) ? "/state/kept" : path)),
    removeSpexFolders: Effect.void,
    sandboxLimits: Effect.succeed([]),
    trySigning: Effect.succeed(false),
    finishSetup: () => command("finishSetup", () => {}),
    commitAccess: ({ worktree }) =>
      Effect.succeed({
        writable: [`/repo/.git/spex/${worktree.split("/").at(-1)}`],
        sealed: [],
        readable: ["/repo"],
        variables: {}
      }),
    refresh: () => command("refresh", () => null),
    collect: () => command("collect", () => {}),
    needsMigration: () => Effect.succeed(false),
    migrate: () => Effect.void,
    ignoredWork: () => Effect.succeed([]),
    keepIgnoredWork: () => Effect.succeed(null),
    heads: (checkouts) =>
      Effect.sync(() =>
        checkouts.map(({ worktree }) =>
          git.worktrees.has(worktree) ? (git.worktrees.get(worktree)?.head ?? baseCommit) : null
        )
      ),
    stillLanded: (checkouts) =>
      Effect.sync(() => checkouts.map(({ worktree }) => git.worktrees.get(worktree)?.landed === true)),
    unresolved: () => Effect.succeed({ onto: baseCommit, conflicts: [], marked: [] }),
    work: ({ worktree }) => command("work", () => ({ ...untouched, ...git.worktrees.get(worktree) })),
    unlock: () => Effect.void,
    changedSince: () => Effect.succeed([]),
    requireOurs: () => Effect.void,
    rescue: ({ id }, everything) =>
      command("rescue", () => (everything && git.rescued.push(id) ? [{ ref: `refs/spex/${id}`, nested: null }] : [])),
    removeWorktree: ({ worktree }) =>
      Effect.map(step("git.removeWorktree"), () => {
        git.worktrees.delete(worktree)
        for (const path of files.keys()) if (path.startsWith(`${worktree}/`)) files.delete(path)
        return { isBranchKept: false, leftOver: null }
      })
  })
}
