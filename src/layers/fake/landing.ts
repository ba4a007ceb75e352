import { Effect, Layer } from "effect"
import { CheckoutBusy, NoMergeTarget } from "../../domain/errors/index.ts"
import { Landing } from "../../services/index.ts"
import { fakeProject } from "./surroundings.ts"
import type { World } from "./world.ts"

export const LandingFake = ({ git, step }: World) => {
  const requireClear = Effect.suspend(() =>
    git.busy === null ? Effect.void : new CheckoutBusy({ path: fakeProject.root, problem: git.busy })
  )
  return Layer.succeed(Landing, {
    preview: ({ base }, head, scope) =>
      Effect.gen(function* () {
        const [branch, onto] = [scope.into ?? base, scope.onto ?? git.main]
        if (branch !== "main" && branch !== "origin/main") return yield* new NoMergeTarget({ branch })
        const { changed, conflicts, files } = git.merge(onto, head)
        const howChanged = (path: string) => (!files[path] ? "removed" : git.filesAt(onto)[path] ? "changed" : "added")
        return {
          ...{
            branch,
            isRemote: branch.startsWith("origin/"),
            head,
            onto,
            from: onto,
            to: git.make([], files),
            conflicts
          },
          commits: git.historyOf(onto).has(head) ? [] : [{ id: head, author: "Worker", subject: "Work", body: "" }],
          files: changed.map(
            (path) => ({ path, change: howChanged(path), oldPath: null, added: 1, removed: 0 }) as const
          ),
          inherited: [],
          inheritedWereDropped: false
        }
      }),
    commit: (_, { head, onto, commits }) =>
      Effect.map(step("landing.plan"), () => (commits.length === 0 ? onto : git.mergeCommit(onto, head))),
    revert: (_, { from, to }) =>
      Effect.sync(() => {
        const [onto, { changed }] = [git.main, git.merge(from, to)]
        const conflicts = changed.filter((path) => git.filesAt(onto)[path] !== git.filesAt(to)[path])
        const restored = Object.fromEntries(changed.map((path) => [path, git.filesAt(from)[path] ?? ""]))
        return { onto, conflicts, commit: git.make([onto], { ...git.filesAt(onto), ...restored }) }
      }),
    withPathsFrom: (commit, from, paths) =>
      Effect.sync(() => {
        const restored = paths.map((path) => [path, git.filesAt(from)[path] ?? ""])
        return git.make([commit], { ...git.filesAt(commit), ...Object.fromEntries(restored) })
      }),
    requireClear: () => requireClear,
    trialTree: (commit, by) => Effect.sync(() => git.trials.set(`/state/trial-${by}`, commit) && `/state/trial-${by}`),
    land: (plan, work) =>
      Effect.map(Effect.zipRight(step("landing.land"), requireClear), () => {
        if (git.main !== plan.onto) return null
        git.main = plan.commit
        for (const { worktree } of work) git.worktrees.set(worktree, { head: git.headOf(worktree), landed: true })
        return { ...plan, leftAlone: [] }
      }),
    unfinished: Effect.succeed(null),
    recover: Effect.succeed(null),
    forget: Effect.void
  })
}
