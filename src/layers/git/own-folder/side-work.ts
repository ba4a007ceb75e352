/** Commits that a worker has left in its git folder outside the session's branch. */
import { basename } from "node:path"
import { Effect } from "effect"
import { slug } from "../../../domain/naming.ts"
import type { Checkout } from "../../../services/index.ts"
import { onFile } from "../../node/disk.ts"
import { commitOf, countCommits, git } from "../command.ts"
import type { Repository } from "../repository.ts"
import { lineIn } from "../user-checkouts.ts"
import { copyAddedLfsObjects, fetchIfWhole, savedRef } from "./collect.ts"
import { readLedger, readLentRefs } from "./ledger.ts"
import type { OwnFolder } from "./places.ts"
import { asObjectId, branchRef, readHead, readRefs, readStashes } from "./refs.ts"

/** Where a merge or a rebase keeps the changes that it has put aside. */
const autostashes = ["MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"]

/** A name for each commit that the worker left outside the session's branch, by object id. */
const sideTips = (folder: OwnFolder, branch: string | null) => {
  const { gitDir, headDir } = folder
  const lent = readLentRefs(folder)
  const made = [...readRefs(gitDir)].filter(
    ([name, id]) => id !== lent.get(name) && name !== branchRef(branch) && !name.startsWith("refs/remotes/")
  )
  const tips: ReadonlyArray<readonly [string | null | undefined, string]> = [
    [readHead(headDir).detached, "detached"],
    ...made.map(([name, id]) => [id, slug(basename(name))] as const),
    ...[...readStashes(gitDir), ...autostashes.map((name) => lineIn(headDir, name))].map((id) => [id, "stash"] as const)
  ]
  return new Map(tips.flatMap(([id, name]) => (id && asObjectId(id) ? [[id, name]] : [])))
}

/**
 * Saves each such commit under `refs/spex/`, unless it is in the history of `safe` or of the user's refs. Gives the new
 * refs.
 */
export const saveSideWork = (
  repository: Repository,
  checkout: Checkout,
  folder: OwnFolder,
  safe: ReadonlyArray<string>
) =>
  Effect.gen(function* () {
    const { root } = repository
    const tips = yield* onFile(folder.gitDir, () => sideTips(folder, checkout.branch))
    const lent = [...readLentRefs(folder)].flatMap(([name, id]) => (name === branchRef(checkout.branch) ? [] : [id]))
    const known = [...safe, ...lent, ...readLedger(folder).bases]
    const saved: Array<string> = []
    for (const [id, name] of tips) {
      const commit = known.includes(id) || !(yield* fetchIfWhole(repository, folder, id)) ? null : id
      const peeled = commit && (yield* Effect.orElseSucceed(commitOf(root, commit), () => null))
      if (peeled === null || (yield* countCommits(root, peeled, known)) === 0) continue
      known.push(peeled)
      saved.push(savedRef(checkout.id, name, peeled))
      yield* git(root, ["update-ref", "--no-deref", savedRef(checkout.id, name, peeled), peeled])
    }
    yield* copyAddedLfsObjects(folder)
    return saved
  })
