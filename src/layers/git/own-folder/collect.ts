/** Bringing a session's branch out of its git folder and into the user's repository. */
import * as fs from "node:fs"
import { Effect } from "effect"
import { shortId } from "../../../domain/naming.ts"
import type { Checkout } from "../../../services/index.ts"
import { onFile, unless } from "../../node/disk.ts"
import { baseRefs, commitsOf, countCommits, fields, git, gitResult, notIn } from "../command.ts"
import type { Repository } from "../repository.ts"
import { borrowing, offline } from "../shadow.ts"
import { shareSubmoduleWork } from "../submodules.ts"
import { copyLfsObjects, fetchCommits, userRepository } from "../transfer.ts"
import { checkoutUsing } from "../user-checkouts.ts"
import { type Ledger, readLedger, readLentRefs, writeLedger } from "./ledger.ts"
import { readableObjects } from "./objects.ts"
import type { OwnFolder } from "./places.ts"
import { branchRef, hasRefsFolder, readRef, readRefs } from "./refs.ts"

/**
 * This ref has the session's latest commit while the branch can't: the user has the branch checked out, or has
 * committed on it too.
 */
export const waitingRef = (id: string) => `refs/spex/${shortId(id)}/latest`

/** Names a commit that is being saved. The commit is in the name, so a second rescue never replaces the first. */
export const savedRef = (id: string, what: string, commit: string) =>
  `refs/spex/${shortId(id)}/${what}-${commit.slice(0, 8)}`

/** Fetches one commit of the session's. False if the worker has deleted or forged some of what it needs. */
export const fetchIfWhole = (repository: Repository, folder: OwnFolder, commit: string) =>
  Effect.gen(function* () {
    const objects = yield* onFile(folder.gitDir, () => readableObjects(repository, folder))
    const verify = ["rev-list", "--quiet", "--verify-objects", "--missing=allow-promisor", `${commit}^{commit}`]
    const isWhole = gitResult(repository.root, [...verify, "--not", "--all"], {
      env: { ...offline, ...borrowing(objects) }
    }).pipe(
      // Git only complains of a forged file, and goes on.
      Effect.match({
        onSuccess: ({ exitCode, stderr }) => exitCode === 0 && !stderr.includes("error:"),
        onFailure: () => false
      })
    )
    // A fetch also fails for reasons that are not the worker's, such as a full disk.
    return yield* fetchCommits(repository, userRepository(repository), objects, [commit]).pipe(
      Effect.as(true),
      Effect.catchTag("GitFailed", (error) =>
        Effect.flatMap(isWhole, (whole) => (whole ? error : Effect.succeed(false)))
      )
    )
  })

export const copyAddedLfsObjects = ({ gitDir, ledgerDir }: OwnFolder) =>
  Effect.flatMap(
    onFile(ledgerDir, () => (fs.existsSync(`${gitDir}/lfs`) ? fs.readlinkSync(`${ledgerDir}/lfs`) : null)),
    (storage) => (storage === null ? Effect.void : copyLfsObjects(gitDir, storage))
  )

/** The commits up to `tip` that the session can't have had from anywhere else, added to those already known. */
const withOwnCommits = (repository: Repository, checkout: Checkout, folder: OwnFolder, ledger: Ledger, tip: string) =>
  Effect.gen(function* () {
    if (ledger.own === null) return null
    const others = yield* onFile(folder.gitDir, () => [
      ...[...readLentRefs(folder)].filter(([name]) => name !== branchRef(checkout.branch)),
      ...[...readRefs(folder.gitDir)].filter(([name, id]) => name.startsWith("refs/remotes/") && !id.includes(" "))
    ])
    const base = baseRefs(checkout.base)
    const known = new Set([...ledger.placed, ...ledger.bases, ...base, ...others.map(([, id]) => id)])
    const made = yield* git(repository.root, ["rev-list", "--ignore-missing", "--stdin"], notIn([tip], [...known]))
    return [...new Set([...ledger.own, ...fields(made, "\n")])]
  })

const setRef = ({ root }: Repository, ref: string, commit: string, expected: ReadonlyArray<string> = []) =>
  git(root, ["update-ref", "--no-deref", "-m", "spex: the session's work", ref, commit, ...expected])

/** A worker may rewrite its branch, and so drop commits that the user made there. Those commits are kept under a ref. */
const keepCommitsByHand = (repository: Repository, { id }: Checkout, ledger: Ledger, tip: string) =>
  Effect.filter(ledger.byHand, (commit) =>
    Effect.flatMap(countCommits(repository.root, commit, [tip]), (dropped) =>
      dropped === 0 ? Effect.succeed(true) : Effect.as(setRef(repository, savedRef(id, "yours", commit), commit), false)
    )
  )

/** True when there is certainly nothing to collect, or nowhere to put it. Finding that out starts no process. */
export const isCollected = ({ commonDir }: Repository, checkout: Checkout, folder: OwnFolder) => {
  const ref = branchRef(checkout.branch)
  const tip = readRef(folder.gitDir, ref)
  const { placed } = readLedger(folder)
  const isInSandbox = () => unless(["EROFS"], () => fs.accessSync(commonDir, fs.constants.W_OK)) === null
  return (tip === readRef(commonDir, ref) && placed.join() === tip) || isInSandbox()
}

/** The caller holds the session's git lock. A commit that can't be read is left where it is, for `work` to report. */
export const collect = (repository: Repository, checkout: Checkout, folder: OwnFolder) =>
  Effect.gen(function* () {
    const { root } = repository
    const [ref, waiting] = [`refs/heads/${checkout.branch}`, waitingRef(checkout.id)]
    const [tip, ledger] = yield* onFile(
      folder.gitDir,
      () => [readRef(folder.gitDir, branchRef(checkout.branch)), readLedger(folder)] as const
    )
    const [users = null, waits = null] = yield* commitsOf(root, [ref, waiting])
    const stopWaiting = waits === null ? Effect.void : git(root, ["update-ref", "--no-deref", "-d", waiting])

    const isUsers = users !== null && users !== tip && !ledger.placed.includes(users)
    if (isUsers && !ledger.byHand.includes(users)) {
      const own = yield* withOwnCommits(repository, checkout, folder, ledger, users)
      yield* writeLedger(folder, { own, byHand: [...ledger.byHand, users] })
    }
    if (tip === null || !hasRefsFolder(folder.gitDir)) return
    // Only the user has moved the branch. The next turn starts from their commit.
    if (isUsers && ledger.placed.at(-1) === tip) return yield* Effect.asVoid(stopWaiting)

    if (tip !== waits && tip !== users) {
      if (!(yield* fetchIfWhole(repository, folder, tip))) return
      yield* copyAddedLfsObjects(folder)
      yield* shareSubmoduleWork(repository, checkout, tip)
    }
    const latest = readLedger(folder)
    const own = yield* withOwnCommits(repository, checkout, folder, latest, tip)
    const mustWait =
      tip !== users &&
      ((isUsers && (yield* countCommits(root, users, [tip])) > 0) ||
        (users !== null && checkoutUsing(repository, checkout.branch ?? "") !== null))
    if (mustWait) {
      yield* writeLedger(folder, { own })
      return yield* Effect.asVoid(setRef(repository, waiting, tip))
    }
    if (tip !== users) {
      const byHand = yield* keepCommitsByHand(repository, checkout, latest, tip)
      yield* writeLedger(folder, { own, byHand, placed: [...(users === null ? [] : [users]), tip] })
      yield* setRef(repository, ref, tip, [users ?? ""])
    }
    yield* stopWaiting
    yield* writeLedger(folder, { own, placed: [tip] })
  })
