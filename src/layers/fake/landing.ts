import { Effect, Layer } from "effect"
import { NoMergeTarget } from "../../domain/errors/index.ts"
import { Landing } from "../../services/index.ts"
import type { World } from "./world.ts"

/** A repository where every merge is a fast-forward. */
export const LandingFake = ({ git, step }: World) =>
  Layer.succeed(Landing, {
    furnish: () => Effect.as(step("landing.furnish"), { copied: 0, skipped: [], tied: [] }),
    hooksFolder: Effect.succeed("/repo/.git/hooks"),
    helperCommands: Effect.succeed([]),
    specsAt: () => Effect.succeed([]),
    inventory: Effect.succeed({ files: [], age: new Map() }),
    changes: () => Effect.sync(() => ({ from: git.main, commits: [], files: [] })),
    diff: () => Effect.succeed({ text: "", truncated: false }),
    preview: ({ base, landed }, head, { into }) => {
      const branch = into ?? base
      if (branch !== "main" && branch !== "origin/main") return new NoMergeTarget({ branch })
      const commits = landed?.head === head ? [] : [{ id: head, author: "Worker", subject: "Work", body: "" }]
      const change = { from: git.main, to: head, commits, inherited: [], files: [], conflicts: [] }
      return Effect.succeed({ branch, isRemote: branch.startsWith("origin/"), head, onto: git.main, ...change })
    },
    commit: (_, { head, onto, commits }) => Effect.as(step("landing.plan"), commits.length === 0 ? onto : head),
    requireClear: () => Effect.void,
    trialTree: () => Effect.succeed("/state/trial"),
    land: (plan, { worktree }) =>
      Effect.map(step("landing.land"), () => {
        if (git.main !== plan.onto) return null
        git.main = plan.commit
        git.worktrees.set(worktree, { head: plan.head, landed: true })
        return { ...plan, leftAlone: [] }
      }),
    unfinished: Effect.succeed(null),
    recover: Effect.succeed(null),
    forget: Effect.void,
    savedRefs: Effect.sync(() => git.rescued.map((id) => `refs/spex/${id}`)),
    savedBytes: (refs) => Effect.succeed(refs.length),
    dropSaved: (refs) =>
      Effect.sync(() => {
        git.rescued = git.rescued.filter((id) => !refs.includes(`refs/spex/${id}`))
      })
  })
