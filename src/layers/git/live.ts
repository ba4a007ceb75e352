import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { UnknownBase, UnsupportedRepository } from "../../domain/errors/index.ts"
import { Git, Project } from "../../services/index.ts"
import { live } from "../live.ts"
import { commitOf, fields, git, gitLine } from "./command.ts"
import { offline } from "./shadow.ts"

const branchOf = (ref: string | null) => (ref?.startsWith("refs/heads/") ? ref.slice("refs/heads/".length) : null)

/** The tree may be a worker's, where a missing object could otherwise start a fetch that the worker configured. */
const position = (tree: string) =>
  Effect.all(
    {
      branch: Effect.map(gitLine(tree, ["symbolic-ref", "--quiet", "HEAD"]), branchOf),
      commit: commitOf(tree, "HEAD", { env: offline })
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
            return yield* unsupported("keeps its refs in a reftable, which spex can't read yet")
          }
          if (ref === null || ref === "HEAD") {
            const { branch, commit } = yield* position(tree)
            return commit === null ? yield* unsupported("has no commit yet") : { base: branch, baseCommit: commit }
          }
          const name = branchOf(ref) ?? ref
          const onBranch = /[\^~:]|@\{/.test(name) ? null : yield* commitOf(tree, `refs/heads/${name}`)
          const baseCommit = onBranch ?? (yield* Effect.orElseSucceed(commitOf(tree, ref), () => null))
          if (baseCommit === null) return yield* new UnknownBase({ ref })
          if (onBranch !== null) return { base: name, baseCommit }
          const full = yield* gitLine(tree, ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref])
          return { base: /^refs\/remotes\/(.+)/.exec(full ?? "")?.[1] ?? null, baseCommit }
        }),
      isTracked: (path) => Effect.map(git(project.root, ["ls-files", "-z", "--", `:(icase,literal)${path}`]), Boolean),
      filesNamed: (commit, names) =>
        Effect.map(git(project.root, ["ls-tree", "-r", "-z", commit]), (out) =>
          fields(out).filter((entry) =>
            names.test(entry.slice(Math.max(entry.indexOf("\t"), entry.lastIndexOf("/")) + 1))
          )
        ),
      isInCommit: (commit, path) => Effect.map(git(project.root, ["ls-tree", commit, "--", path]), Boolean),
      isFolderIn: (commit, path) =>
        Effect.map(git(project.root, ["ls-tree", commit, "--", `:(literal)${path}`]), (line) =>
          line.startsWith("040000")
        ),
      changedSince: (from, commit, paths) => {
        const named = paths.map((path) => `:(icase,literal)${path}`)
        const diff = (range: string) =>
          git(project.root, ["diff", "--name-only", "-z", "--no-renames", range, "--", ...named])
        // Unrelated histories never parted.
        return Effect.map(
          Effect.orElse(diff(`${from}...${commit}`), () => diff(`${from}..${commit}`)),
          fields
        )
      }
    })
  })
)
