/** Getting a session's git folder ready for a turn. */

import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect } from "effect"
import type { Checkout } from "../../../services/index.ts"
import { logFailure } from "../../../services/index.ts"
import { onFile, readUntrusted, unless, withOpen } from "../../node/disk.ts"
import { entryAt } from "../../node/tree.ts"
import { baseRefs, commitsOf } from "../command.ts"
import type { Repository } from "../repository.ts"
import { type Shadow, shadowOf } from "../shadow.ts"
import { operationIn } from "../user-checkouts.ts"
import { settingsIn, type UserSettings } from "../user-settings.ts"
import { makeSettingsFolder, sandboxSettingsFolder } from "./access.ts"
import { collect, isCollected, waitingRef } from "./collect.ts"
import { bareHead, headText, linkFiles } from "./create.ts"
import { readLedger, writeLedger } from "./ledger.ts"
import { lendRefs, lendShallowCuts, setRefs } from "./lend-refs.ts"
import { holdBorrowedObjects, makeObjectsFolder, readableObjects, stillBorrows } from "./objects.ts"
import { inHeadDir, type OwnFolder, replaceEntry, writeEntry } from "./places.ts"
import { branchRef, hasRefsFolder, readHead, readRef, usersRefs } from "./refs.ts"
import { formatConfig, sealedConfig, writeOverrides } from "./settings.ts"
import { saveSideWork } from "./side-work.ts"
import { lendPreCommitHooks } from "./tool-state.ts"

interface Turn {
  readonly repository: Repository
  readonly checkout: Checkout
  readonly folder: OwnFolder
  readonly user: UserSettings
}

/** Runs git on a copy of the session's index, and then makes that the index. */
const updateIndex = <E>(
  { repository, folder, user }: Turn,
  head: string,
  update: (git: Shadow["git"]) => Effect.Effect<unknown, E>
) =>
  Effect.gen(function* () {
    const { worktree: path, headDir: gitDir } = folder
    const objects = readableObjects(repository, folder)
    const shadow = yield* shadowOf(repository, { path, gitDir, head, objects, nested: null }, user)
    const patterns = user.isOn("core.sparsecheckout") && readUntrusted(join(gitDir, "info/sparse-checkout"), 2 ** 24)
    yield* onFile(shadow.folder, () => {
      fs.mkdirSync(join(shadow.folder, "info"))
      if (patterns) fs.writeFileSync(join(shadow.folder, "info/sparse-checkout"), patterns)
    })
    const config = [`core.sparseCheckout=${Boolean(patterns)}`, "submodule.recurse=false"]
    yield* update((args) => shadow.git(args, { config }))
    yield* replaceEntry(inHeadDir(folder), "index", (draft) =>
      fs.cpSync(shadow.index, draft, { preserveTimestamps: true })
    )
  }).pipe(Effect.scoped)

/** False if the worktree's folder is gone, or is reached through a link. */
const hasHeadDir = ({ headDir }: OwnFolder) => [dirname(headDir), headDir].every((one) => entryAt(one)?.isDirectory())

/** Gives a worker that has wrecked its git folder a new one at `commit`. Its files stay as they are. */
const rebuild = (turn: Turn, commit: string) =>
  Effect.gen(function* () {
    const { repository, checkout, folder, user } = turn
    const saved = yield* saveSideWork(repository, checkout, folder, [commit])
    yield* onFile(folder.gitDir, () => {
      if (!entryAt(folder.gitDir)?.isDirectory()) fs.rmSync(folder.gitDir, { force: true })
      fs.mkdirSync(folder.gitDir, { recursive: true })
    })
    const head = inHeadDir(folder)
    if (!hasHeadDir(folder)) {
      yield* replaceEntry(folder, "worktrees", (draft) =>
        fs.mkdirSync(join(draft, basename(folder.headDir)), { recursive: true })
      )
    }
    const sealed = { config: sealedConfig(repository, folder, user), "config.worktree": "", commondir: ".\n" }
    for (const [place, files] of [
      [folder, sealed],
      [head, linkFiles(folder)]
    ] as const) {
      for (const [name, text] of Object.entries(files)) {
        if (!entryAt(join(place.gitDir, name))?.isFile()) yield* writeEntry(place, name, text)
      }
    }
    // HEAD goes first and comes back last, so that a rebuild which is killed is done again.
    const operations = ["rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"]
    for (const name of ["HEAD", "logs", "index", ...operations]) yield* replaceEntry(head, name, () => {})
    for (const name of ["refs", "packed-refs", "logs"]) yield* replaceEntry(folder, name, () => {})
    yield* writeEntry(folder, "HEAD", bareHead)
    if (!entryAt(join(folder.gitDir, sandboxSettingsFolder, "config"))?.isFile()) {
      yield* replaceEntry(folder, sandboxSettingsFolder, (draft) => makeSettingsFolder(draft, formatConfig(user)))
    }
    yield* replaceEntry(folder, "objects", makeObjectsFolder(repository, folder))
    yield* setRefs(folder, new Map([[branchRef(checkout.branch), commit]]))
    yield* updateIndex(turn, commit, (git) => git(["reset", "--quiet", "--no-refresh"]))
    yield* writeEntry(head, "HEAD", headText({ branch: checkout.branch, commit }))
    return saved
  })

/** Moves the session to a commit that the user put on its branch, unless that would overwrite a file of the worker's. */
const followUser = (turn: Turn, from: string, to: string) =>
  Effect.gen(function* () {
    const { checkout, folder } = turn
    if (operationIn(folder.headDir) !== null) return
    if (readHead(folder.headDir).branch === checkout.branch) {
      yield* updateIndex(turn, from, (git) =>
        Effect.zipRight(
          git(["update-index", "-q", "--ignore-submodules", "--refresh"]).pipe(
            logFailure("Refreshing a session's index")
          ),
          git(["read-tree", "-m", "-u", from, to])
        )
      )
    }
    yield* setRefs(folder, new Map([[branchRef(checkout.branch), to]]))
    yield* writeLedger(folder, { placed: [to] })
  }).pipe(
    // The user's and the worker's commits then diverge, and the Stop gate has the worker merge them.
    Effect.catchTag("GitFailed", () => Effect.void)
  )

/** Git refuses to work with an index that doesn't begin as one. It does without a missing one. */
const hasJunkIndex = ({ headDir }: OwnFolder) => {
  const [index, signature] = [join(headDir, "index"), Buffer.alloc(4)]
  const entry = entryAt(index)
  if (!entry?.isFile()) return entry !== null
  const flags = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK
  unless(["EACCES"], () => withOpen(index, flags, (fd) => fs.readSync(fd, signature)))
  return signature.toString("latin1") !== "DIRC"
}

const isWrecked = (repository: Repository, folder: OwnFolder) => {
  const { branch, detached } = readHead(folder.headDir)
  return (
    !hasHeadDir(folder) ||
    (branch ?? detached) === null ||
    !hasRefsFolder(folder.gitDir) ||
    hasJunkIndex(folder) ||
    !stillBorrows(repository, folder) ||
    !readableObjects(repository, folder).includes(join(folder.gitDir, "objects"))
  )
}

/** The caller holds the session's git lock. Gives the refs that saved what a wrecked folder still had, or null. */
export const refresh = (repository: Repository, checkout: Checkout, folder: OwnFolder) =>
  Effect.gen(function* () {
    const { root } = repository
    const ref = branchRef(checkout.branch)
    if (!isCollected(repository, checkout, folder)) yield* collect(repository, checkout, folder)
    const [user, refs] = yield* Effect.all([settingsIn(root), usersRefs(repository)], { concurrency: 2 })
    const turn = { repository, checkout, folder, user }

    const [tip, users = null, ledger] = [readRef(folder.gitDir, ref), refs.get(ref), readLedger(folder)]
    const [waiting = null] = tip === users ? [] : yield* commitsOf(root, [waitingRef(checkout.id)])
    const latest = waiting ?? users
    const wasCollected = tip === null || tip === latest || ledger.placed.includes(tip)
    const lastKnown = latest ?? checkout.baseCommit
    let saved: ReadonlyArray<string> | null = null
    if (lastKnown !== null && (!wasCollected || (yield* onFile(folder.gitDir, () => isWrecked(repository, folder))))) {
      saved = yield* rebuild(turn, lastKnown)
    } else if (latest !== null && tip !== latest) {
      yield* tip === null ? setRefs(folder, new Map([[ref, latest]])) : followUser(turn, tip, latest)
    }

    if (yield* lendRefs(folder, refs, checkout.branch)) yield* holdBorrowedObjects(repository, folder)
    const base = baseRefs(checkout.base)
      .map((name) => refs.get(Buffer.from(name).toString("latin1")))
      .find(Boolean)
    if (base !== undefined && !ledger.bases.includes(base))
      yield* writeLedger(folder, { bases: [...ledger.bases, base] })
    yield* lendShallowCuts(repository, folder)
    yield* writeOverrides(repository, folder, user, { nameHooks: true })
    yield* lendPreCommitHooks(folder)
    return saved
  })
