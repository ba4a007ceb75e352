import { join } from "node:path"
import { Effect } from "effect"
import type { GitError } from "../../services/index.ts"
import { switchFiles } from "./base-checkout.ts"
import { differences } from "./changes.ts"
import { commitOf, git } from "./command.ts"
import { catchUp, isLockedByUs, unlockIndex } from "./follow.ts"
import { gitDirOf } from "./repository.ts"

/**
 * Moves each submodule that stood where `from` had it. Gives the submodules that could not follow, such as one with the
 * user's own work.
 */
export const followSubmodules = (
  parent: string,
  from: string,
  to: string
): Effect.Effect<ReadonlyArray<string>, GitError> =>
  Effect.gen(function* () {
    const stuck: Array<string> = []
    for (const { path, before, after, isGitlink } of yield* differences(parent, from, to)) {
      const tree = join(parent, path)
      const gitDir = gitDirOf(tree)
      if (!isGitlink || before === null || after === null || gitDir === null) continue
      const [checkout, move, at] = [
        { path: tree, gitDir },
        { onto: before, commit: after },
        yield* commitOf(tree, "HEAD")
      ]
      const follow = Effect.gen(function* () {
        if (at !== before && at !== after) return [""]
        if (at === before) yield* switchFiles(checkout, move, git(tree, ["update-ref", "--no-deref", "HEAD", after]))
        const edited = at === after && isLockedByUs(checkout) ? yield* catchUp(checkout, move) : []
        return [...edited, ...(yield* followSubmodules(tree, before, after))]
      })
      stuck.push(...(yield* Effect.orElseSucceed(follow, () => [""])).map((name) => join(path, name)))
      yield* unlockIndex(checkout)
    }
    return stuck
  })
