import { Effect } from "effect"
import { withoutCredentials } from "../../../domain/forge-address.ts"
import { Project, Remotes } from "../../../services/index.ts"
import { live } from "../../live.ts"
import { git } from "../command.ts"
import { behind, holds, readBranches, readRemotes, requireNewBranch } from "./branches.ts"

const publish = Effect.promise(() => import("./publish.ts"))
const search = Effect.promise(() => import("./arrivals.ts"))

export const RemotesLive = live(
  Remotes,
  Effect.map(Project, (project) =>
    Remotes.of({
      upstreamOf: (base) => Effect.map(readBranches(project), ({ upstreamOf }) => upstreamOf(base)),
      behind: (base) => behind(project, base),
      pushRemote: (remote) =>
        Effect.map(
          readRemotes(project),
          ({ pushDefault, resolved, remotes }) =>
            pushDefault ?? (remote === resolved && remotes.includes("origin") ? "origin" : remote)
        ),
      addressOf: (remote) =>
        Effect.map(git(project.root, ["remote", "get-url", "--", remote]), (url) => withoutCredentials(url.trim())),
      requireNewBranch: (branch) => requireNewBranch(project, branch),
      holds: (tip, commit) => holds(project, tip, commit),
      fetch: (...args) => Effect.flatMap(publish, (code) => code.fetchBranch(project, ...args)),
      lacking: (...args) => Effect.flatMap(publish, (code) => code.lacking(project, ...args)),
      commitToPush: (...args) => Effect.flatMap(publish, (code) => code.commitToPush(project, ...args)),
      commitsOn: (...args) => Effect.flatMap(publish, (code) => code.commitsOn(project, ...args)),
      prePushCommand: (...args) => Effect.flatMap(publish, (code) => code.prePushCommand(project, ...args)),
      push: (...args) => Effect.flatMap(publish, (code) => code.push(project, ...args)),
      arrivals: (sessions) => Effect.flatMap(search, ({ arrivals }) => arrivals(project, sessions))
    })
  )
)
