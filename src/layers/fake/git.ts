import { Effect, Layer } from "effect"
import { GitFailed, UnknownBase } from "../../domain/errors/index.ts"
import type { Work } from "../../domain/work.ts"
import { Diffs, Git, GitSettings, SavedWork, SessionWork, Worktrees } from "../../services/index.ts"
import { baseCommit } from "./repository.ts"
import type { World } from "./world.ts"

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

export const GitFake = ({ git, files, step }: World) => {
  const command = <A>(name: string, act: () => A) =>
    Effect.flatMap(step(`git.${name}`), () =>
      git.broken ? new GitFailed({ command: name, detail: "broken by the fake" }) : Effect.sync(act)
    )
  return Layer.mergeAll(
    Layer.succeed(GitSettings, {
      hooksFolder: Effect.succeed("/repo/.git/hooks"),
      helperCommands: Effect.succeed([]),
      sandboxLimits: Effect.succeed([]),
      trySigning: Effect.succeed(false)
    }),
    Layer.succeed(Worktrees, {
      addWorktree: ({ worktree, baseCommit: start }) =>
        command("addWorktree", () => {
          git.worktrees.set(worktree, { head: start })
          files.set(`${worktree}/.git`, "")
        }),
      addLocalFiles: () => Effect.as(step("landing.addLocalFiles"), { copied: 0, skipped: [], tied: [] }),
      finishSetup: () => command("finishSetup", () => {}),
      commitAccess: ({ worktree }) =>
        Effect.succeed({
          writable: [`/repo/.git/spex/${worktree.split("/").at(-1)}`],
          sealed: [],
          readable: ["/repo"],
          variables: {}
        }),
      refresh: () => command("refresh", () => null),
      needsMigration: () => Effect.succeed(false),
      migrate: () => Effect.void,
      requireOurs: () => Effect.void,
      unlock: () => Effect.void,
      removeWorktree: ({ worktree }) =>
        Effect.map(step("git.removeWorktree"), () => {
          git.worktrees.delete(worktree)
          for (const path of files.keys()) if (path.startsWith(`${worktree}/`)) files.delete(path)
          return { isBranchKept: false, leftOver: null }
        }),
      removeSpexFolders: Effect.void
    }),
    Layer.succeed(SessionWork, {
      collect: () => command("collect", () => {}),
      heads: (checkouts) =>
        Effect.sync(() =>
          checkouts.map(({ worktree }) =>
            git.worktrees.has(worktree) ? (git.worktrees.get(worktree)?.head ?? baseCommit) : null
          )
        ),
      landingStates: (checkouts) =>
        Effect.sync(() =>
          checkouts.map(({ worktree, landing: { landed } }) => {
            const isOnMain = git.historyOf(git.main).has(landed?.commit ?? "")
            const isAll =
              (isOnMain && landed?.head === git.headOf(worktree)) || git.worktrees.get(worktree)?.landed === true
            return { isOnBase: isOnMain || isAll, isAll, revertedBy: null }
          })
        ),
      unresolved: (_, head) =>
        Effect.sync(() => ({ onto: git.main, conflicts: git.merge(git.main, head).conflicts, marked: [] })),
      work: ({ worktree }) => command("work", () => ({ ...untouched, ...git.worktrees.get(worktree) })),
      ignoredWork: () => Effect.succeed([])
    }),
    Layer.succeed(SavedWork, {
      rescue: ({ id }, everything) =>
        command("rescue", () => (everything && git.rescued.push(id) ? [{ ref: `refs/spex/${id}`, nested: null }] : [])),
      keepIgnoredWork: () => Effect.succeed(null),
      keepFolder: (path) => Effect.sync(() => (git.worktrees.delete(path) ? "/state/kept" : path)),
      savedRefs: Effect.sync(() => git.rescued.map((id) => `refs/spex/${id}`)),
      savedBytes: (refs) => Effect.succeed(refs.length),
      dropSaved: (refs) =>
        Effect.sync(() => {
          git.rescued = git.rescued.filter((id) => !refs.includes(`refs/spex/${id}`))
        })
    }),
    Layer.succeed(Diffs, {
      specsAt: () => Effect.succeed([]),
      inventory: Effect.succeed({ files: [], age: new Map() }),
      changes: () => Effect.sync(() => ({ from: git.main, commits: [], files: [] })),
      read: (commit, paths) =>
        Effect.sync(() => new Map(Object.entries(git.filesAt(commit)).filter(([path]) => paths.includes(path)))),
      startOfWork: ({ baseCommit: start }) => Effect.succeed(start ?? baseCommit),
      between: (from, to) =>
        Effect.sync(() => ({
          from,
          commits: [],
          files: git
            .merge(from, to)
            .changed.map((path) => ({ path, change: "changed", oldPath: null, added: 1, removed: 0 }) as const)
        })),
      oddFiles: () => Effect.succeed({ links: [], large: [] }),
      diff: (from, to) =>
        Effect.sync(() => {
          const changed = Object.entries(git.filesAt(to)).filter(([path, text]) => git.filesAt(from)[path] !== text)
          return { text: changed.map(([path, text]) => `+++ b/${path}\n+${text}\n`).join(""), truncated: false }
        })
    }),
    Layer.succeed(Git, {
      position: () => command("position", () => ({ branch: "main", commit: git.main })),
      resolveBase: (_, ref) =>
        ref === null || ref === "main" || ref === "origin/main"
          ? Effect.sync(() => ({ base: ref ?? "main", baseCommit: git.main }))
          : new UnknownBase({ ref }),
      isTracked: () => Effect.succeed(false),
      filesNamed: () => Effect.succeed([]),
      isInCommit: () => Effect.succeed(false),
      isFolderIn: () => Effect.succeed(false),
      changedSince: () => Effect.succeed([])
    })
  )
}
