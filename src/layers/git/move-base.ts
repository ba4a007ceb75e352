/** Moving the base. One compare-and-swap of its ref is the landing; a journal lets a later run finish what follows it. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { CheckoutBusy, FileFailed } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import type { Checkout, Landed, Plan } from "../../services/index.ts"
import { onFile, readText, writeIfChanged } from "../node/disk.ts"
import { findCheckout, requireNoOverlap, switchFiles } from "./base-checkout.ts"
import { commitOf, countCommits, git } from "./command.ts"
import { catchUp, lockIndex, unlockIndex } from "./follow.ts"
import { followSubmodules } from "./follow-submodules.ts"
import type { Repository } from "./repository.ts"
import { shareSubmoduleCommits } from "./submodules.ts"
import { removeTrial } from "./trial.ts"
import { isOn, type UserCheckout } from "./user-checkouts.ts"

const Text = Schema.String
const Journal = Schema.Struct({
  version: Schema.Literal(1),
  plan: Schema.Struct({ sessionId: Text, branch: Text, head: Text, onto: Text, commit: Text }),
  checkout: Schema.NullOr(Schema.Struct({ path: Text, gitDir: Text }))
})

const journalFile = ({ stateDir }: Repository) => join(stateDir, "landing", "journal.json")

const readJournal = (repository: Repository) =>
  Effect.gen(function* () {
    const path = journalFile(repository)
    const text = yield* onFile(path, () => readText(path))
    if (text === null) return null
    return yield* Either.mapLeft(jsonDecoder(Journal)(text), (detail) => new FileFailed({ path, detail }))
  })

export const unfinished = (repository: Repository) =>
  Effect.map(readJournal(repository), (journal) => journal?.plan.sessionId ?? null)

export const forget = (repository: Repository) =>
  onFile(journalFile(repository), () => fs.rmSync(journalFile(repository), { force: true }))

const tipOf = ({ root }: Repository, { branch }: Plan) => commitOf(root, `refs/heads/${branch}`)

export const requireClear = (repository: Repository, plan: Plan) =>
  Effect.flatMap(findCheckout(repository, plan.branch), (checkout) =>
    checkout === null ? Effect.void : Effect.asVoid(requireNoOverlap(checkout, plan))
  )

/** A killed `git update-ref` leaves the branch's lock, which is known by the commit in it, and HEAD's with it. */
const unlockRef = ({ commonDir }: Repository, { branch, commit }: Plan) => {
  const lock = join(commonDir, "refs/heads", `${branch}.lock`)
  return onFile(lock, () => {
    if (readText(lock)?.trim() !== commit) return
    const headLock = join(commonDir, "HEAD.lock")
    if (readText(headLock) === "") fs.rmSync(headLock)
    fs.rmSync(lock)
  })
}

/** Completes the journal's landing if the branch already has its commit, and otherwise only unlocks the checkout. */
const settle = (repository: Repository, plan: Plan, checkout: UserCheckout | null) =>
  Effect.gen(function* () {
    yield* unlockRef(repository, plan)
    const tip = yield* tipOf(repository, plan)
    const leftAlone: Array<string> = []
    if (checkout !== null && tip === plan.commit && isOn(checkout, plan.branch) && fs.existsSync(checkout.path)) {
      // If the update fails, the journal stays, but the checkout's index is unlocked.
      const finish = Effect.zipRight(lockIndex(checkout), catchUp(checkout, plan))
      leftAlone.push(...(yield* Effect.tapError(finish, () => unlockIndex(checkout))))
      leftAlone.push(...(yield* followSubmodules(checkout.path, plan.onto, plan.commit)))
    }
    if (checkout !== null) yield* unlockIndex(checkout)
    const moved =
      tip !== null &&
      (yield* commitOf(repository.root, plan.commit)) !== null &&
      (yield* countCommits(repository.root, plan.commit, [tip])) === 0
    if (!moved) yield* forget(repository)
    return moved ? ({ ...plan, leftAlone } satisfies Landed) : null
  })

export const recover = (repository: Repository) =>
  Effect.gen(function* () {
    yield* removeTrial(repository, "user")
    const journal = yield* readJournal(repository)
    return journal && (yield* settle(repository, journal.plan, journal.checkout))
  })

const moveBranch = ({ root }: Repository, { sessionId, branch, commit, onto }: Plan) =>
  git(root, ["update-ref", "-m", `spex: land ${shortId(sessionId)}`, `refs/heads/${branch}`, commit, onto]).pipe(
    Effect.mapError((cause) =>
      /\.lock': File exists/.test(cause.detail)
        ? new CheckoutBusy({ path: root, problem: `has ${branch} locked by another git command`, cause })
        : cause
    )
  )

const moveWithCheckout = (repository: Repository, plan: Plan, checkout: UserCheckout) =>
  Effect.gen(function* () {
    const stillOnBranch = Effect.suspend(() =>
      isOn(checkout, plan.branch)
        ? Effect.void
        : new CheckoutBusy({ path: checkout.path, problem: "has just changed branch" })
    )
    yield* switchFiles(checkout, plan, Effect.zipRight(stillOnBranch, moveBranch(repository, plan)))
    yield* unlockIndex(checkout)
    return yield* followSubmodules(checkout.path, plan.onto, plan.commit)
  })

export const land = (repository: Repository, plan: Plan, work: ReadonlyArray<Checkout>) =>
  Effect.gen(function* () {
    const overtaken = Effect.map(tipOf(repository, plan), (tip) => tip !== plan.onto)
    if (yield* overtaken) return null
    const checkout = yield* findCheckout(repository, plan.branch)
    for (const top of new Set([repository.root, checkout?.path ?? repository.root])) {
      for (const one of work) yield* shareSubmoduleCommits(repository, top, one, plan.commit, { withRef: true })
    }
    const journal = JSON.stringify({ version: 1, plan, checkout } satisfies typeof Journal.Type)
    yield* onFile(journalFile(repository), () => writeIfChanged(journalFile(repository), journal))
    const moved = yield* Effect.either(
      checkout === null ? Effect.as(moveBranch(repository, plan), []) : moveWithCheckout(repository, plan, checkout)
    )
    if (Either.isRight(moved)) return { ...plan, leftAlone: moved.right }
    return (yield* settle(repository, plan, checkout)) ?? ((yield* overtaken) ? null : yield* moved.left)
  })
