import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { UnknownBase, UnsupportedRepository } from "../../domain/errors/index.ts"
import { Git, Project } from "../../services/index.ts"
import { live } from "../live.ts"
import { commitOf, git, gitLine } from "./command.ts"
import { rescue } from "./rescue.ts"
import { commitsOf, workOf } from "./work.ts"
import { addWorktree, commitAccess, removeWorktree, requireOurs } from "./worktree.ts"

const branchOf = (ref: string | null) => (ref?.startsWith("refs/heads/") ? ref.slice("refs/heads/".length) : null)

/** The tree may be a worker's, where a missing object could otherwise start a fetch that the worker configured. */
const offline = { env: { GIT_ALLOW_PROTOCOL: "none" } }

const position = (tree: string) =>
  Effect.all(
    {
      branch: Effect.map(gitLine(tree, ["symbolic-ref", "--quiet", "HEAD"]), branchOf),
      commit: commitOf(tree, "HEAD", offline)
    },
    { concurrency: 2 }
  )

export const GitLive = live(
  Git,
  Effect.map(Project, (project) => {
    const unsupported = (problem: string) => new UnsupportedRepository({ path: project.root, problem })
    return Git.of({
      position,
      resolveBase: (tree, ref) =>
        Effect.gen(function* () {
          if (fs.existsSync(join(project.commonDir, "reftable"))) {
            return yield* unsupported("keeps its refs in a reftable, where a worker can't be limited to its own branch")
          }
          if (ref === null || ref === "HEAD") {
            const { branch, commit } = yield* position(tree)
            return commit === null ? yield* unsupported("has no commit yet") : { base: branch, baseCommit: commit }
          }
          const name = branchOf(ref) ?? ref
          const onBranch = /[\^~:]|@\{/.test(name) ? null : yield* commitOf(tree, `refs/heads/${name}`)
          const baseCommit = onBranch ?? (yield* Effect.orElseSucceed(commitOf(tree, ref), () => null))
          return baseCommit === null ? yield* new UnknownBase({ ref }) : { base: onBranch && name, baseCommit }
        }),
      isTracked: (path) => Effect.map(git(project.root, ["ls-files", "-z", "--", `:(icase,literal)${path}`]), Boolean),
      addWorktree: (checkout) => addWorktree(project, checkout),
      commitAccess: (checkout) => commitAccess(project, checkout),
      heads: (checkouts) =>
        commitsOf(
          project.root,
          checkouts.map(({ branch }) => branch && `refs/heads/${branch}`)
        ),
      work: (checkout) => workOf(project, checkout),
      requireOurs: (checkout) => requireOurs(project, checkout),
      rescue: (checkout, everything) => rescue(project, checkout, everything),
      removeWorktree: (checkout, head) => removeWorktree(project, checkout, head)
    })
  })
)
