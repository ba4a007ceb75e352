import { Effect, Layer } from "effect"
import { NoMergeTarget } from "../../domain/errors/index.ts"
import { Landing } from "../../services/index.ts"
import type { World } from "./world.ts"

const baseHead = "0".repeat(40)

/** A repository where every merge is a fast-forward. */
export const LandingFake = ({ git, step }: World) =>
  Layer.succeed(Landing, {
    furnish: () => Effect.as(step("landing.furnish"), { copied: 0, skipped: [] }),
    specsAt: () => Effect.succeed([]),
    inventory: Effect.succeed({ files: [], age: new Map() }),
    changes: () => Effect.succeed({ baseHead, from: baseHead, commits: [], files: [] }),
    diff: () => Effect.succeed({ text: "", truncated: false }),
    conflicts: () => Effect.succeed([]),
    plan: ({ id, base }, head) =>
      base === null
        ? new NoMergeTarget({ branch: null })
        : Effect.as(step("landing.plan"), { sessionId: id, branch: base, head, onto: baseHead, commit: head }),
    requireClear: () => Effect.void,
    trialTree: () => Effect.succeed("/state/trial"),
    land: (plan, { worktree }) =>
      Effect.map(step("landing.land"), () => {
        git.worktrees.set(worktree, { head: plan.head, landed: true })
        return { ...plan, leftAlone: [] }
      }),
    unfinished: Effect.succeed(null),
    recover: Effect.succeed(null),
    forget: Effect.void
  })
