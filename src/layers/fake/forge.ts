import { Effect, Layer } from "effect"
import { BranchRefused, ForgeFailed, ForgeLoginNeeded, PushRefused } from "../../domain/errors/index.ts"
import type { MergeAnswer } from "../../domain/pull-request.ts"
import { Forge, type ForgePull, Remotes } from "../../services/index.ts"
import type { FakePull } from "./state.ts"
import type { World } from "./world.ts"

export const ForgeFake = ({ remote, git, step }: World) =>
  Layer.succeed(Forge, {
    pullRequests: ({ url }) => {
      let requests = 0
      const call = <A>(request: string, act: () => A | undefined) =>
        Effect.gen(function* () {
          yield* step(`forge.${request}`)
          requests++
          if (!remote.loggedIn) return yield* new ForgeLoginNeeded({ url, detail: "HTTP 401", login: "Log in" })
          if (remote.isDown) return yield* new ForgeFailed({ url, request, detail: "HTTP 502" })
          const answer = act()
          return answer === undefined ? yield* new ForgeFailed({ url, request, detail: "refused" }) : answer
        })
      const current = ({ pull, branch }: FakePull) => ({ ...pull, head: remote.branches.get(branch) ?? pull.head })
      const on = <A>(request: string, number: number, act: (one: FakePull) => A) =>
        call(request, () => remote.pulls.filter(({ pull }) => pull.number === number).map(act)[0])
      const openFrom = (branch: string) =>
        remote.pulls.find((one) => one.branch === branch && one.pull.state === "open")

      return Effect.succeed({
        requestsMade: () => requests,
        issues: (label) =>
          call("issues", () => remote.issues.flatMap(({ label: its, ...issue }) => (its === label ? [issue] : []))),
        checks: (commit) =>
          call(
            "checks",
            () => remote.checks.get(commit) ?? remote.pulls.find((one) => current(one).head === commit)?.checks ?? []
          ),
        merge: ({ number, head }) =>
          on("merge", number, (one): MergeAnswer => {
            if (current(one).head !== head) return { kind: "refused", detail: "its head has moved" }
            if (remote.mergeAnswer !== null) return remote.mergeAnswer
            git.main = git.mergeCommit(git.main, head)
            remote.branches.set("main", git.main)
            one.pull = { ...one.pull, head, state: "merged", mergeCommit: git.main }
            return { kind: "merged" }
          }),
        disarm: () => Effect.asVoid(call("disarm", () => null)),
        findOpen: ({ branch }) =>
          call("findOpen", () => {
            const found = openFrom(branch)
            return found === undefined ? null : current(found)
          }),
        open: ({ branch }, text, draft) =>
          call("open", () => {
            const [head, number] = [remote.branches.get(branch), remote.pulls.length + 1]
            if (head === undefined || openFrom(branch)) return undefined
            const known = { number, url: `${url}/pull/${number}`, draft, head, hasConflicts: false, mergeCommit: null }
            const pull: ForgePull = { ...text, ...known, state: "open" }
            remote.pulls.push({ pull, branch, checks: [], comments: [] })
            return pull
          }),
        update: ({ number }, changes) =>
          on("update", number, (one) => current(Object.assign(one, { pull: { ...one.pull, ...changes } }))),
        read: (number) => on("read", number, current),
        commits: ({ number }) => on("commits", number, (one) => [...new Set([one.pull.head, current(one).head])]),
        feedback: ({ number }) => on("feedback", number, ({ checks, comments }) => ({ checks, comments }))
      })
    }
  })

export const RemotesFake = ({ remote, git, step }: World) =>
  Layer.succeed(Remotes, {
    upstreamOf: (base) => {
      const branch = base.replace(/^origin\//, "")
      return Effect.succeed({ remote: "origin", branch, name: `origin/${branch}` })
    },
    behind: () => Effect.succeed(null),
    pushRemote: Effect.succeed,
    addressOf: () => Effect.succeed("git@github.com:team/project.git"),
    requireNewBranch: (branch) =>
      remote.branches.has(branch) ? new BranchRefused({ branch, problem: "it is taken" }) : Effect.void,
    holds: (tip, commit) => Effect.sync(() => !/^[0-9a-f]{40}$/.test(tip) || git.historyOf(tip).has(commit)),
    fetch: (_, branch) => Effect.sync(() => remote.branches.get(branch) ?? null),
    lacking: (tip, commits) => Effect.succeed(commits.filter(({ id }) => id !== tip)),
    commitToPush: (_, { head }) => Effect.succeed(head),
    commitsOn: (_, id) => Effect.succeed([{ id, author: "Worker", subject: "Work", isOwn: true }]),
    prePushCommand: () => Effect.succeed(null),
    push: (to, commit, expected) =>
      Effect.flatMap(step("remotes.push"), () =>
        (remote.branches.get(to.branch) ?? null) === expected
          ? Effect.sync(() => void remote.branches.set(to.branch, commit))
          : new PushRefused({ remote: to.remote, detail: "stale info" })
      ),
    arrivals: (sessions) =>
      Effect.sync(() => {
        const onMain = git.historyOf(git.main)
        return sessions.flatMap(({ id: sessionId, worktree, baseCommit: start, landing: { landed } }) => {
          const [head, hasWork] = [git.headOf(worktree), git.worktrees.has(worktree)]
          const isMerged = hasWork && head !== start && head !== landed?.head && onMain.has(head)
          if (isMerged) return [{ sessionId, branch: "main", head, commit: git.main }]
          return remote.arrivals.filter((one) => one.sessionId === sessionId && landed?.commit !== one.commit)
        })
      })
  })
