/** Copying the user's refs into a session's git folder, around whatever the worker has made there. */
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect } from "effect"
import { onFile, readText, readUntrusted } from "../../node/disk.ts"
import { bytePath, entryAt } from "../../node/tree.ts"
import { commitsOf, fields } from "../command.ts"
import type { Repository } from "../repository.ts"
import { branchesBeingRebased } from "../user-checkouts.ts"
import { lentRefsFile, readLentRefs } from "./ledger.ts"
import { type OwnFolder, replaceEntry, writeEntry } from "./places.ts"
import { asObjectId, branchRef, packedText, type Refs, readHead, readLoose, readPacked } from "./refs.ts"

/** Sets refs, and removes those that are null. */
export const setRefs = (folder: OwnFolder, changes: ReadonlyMap<string, string | null>) =>
  Effect.gen(function* () {
    const packed = new Map(readPacked(join(folder.gitDir, "packed-refs")))
    for (const [name, id] of changes) {
      if (id === null) packed.delete(name)
      else packed.set(name, id)
    }
    if (changes.size > 0) yield* writeEntry(folder, "packed-refs", packedText(packed))
    // A loose ref hides a packed one, and only the whole folder of them can be replaced safely.
    const loose = [...readLoose(folder.gitDir)]
    if (entryAt(join(folder.gitDir, "refs"))?.isDirectory() && !loose.some(([name]) => changes.has(name))) return
    const staying = loose.filter(([name]) => name.startsWith("refs/") && !changes.has(name))
    yield* replaceEntry(folder, "refs", (draft) => {
      for (const name of ["heads", "tags"]) fs.mkdirSync(join(draft, name), { recursive: true })
      for (const [name, text] of staying) {
        const below = name.slice("refs/".length)
        fs.mkdirSync(bytePath(draft, dirname(below)), { recursive: true })
        fs.writeFileSync(bytePath(draft, below), `${text}\n`, "latin1")
      }
    })
  })

/** Brings every ref but the session's branch up to date with the user's refs. Says whether the user's refs had changed. */
export const lendRefs = (folder: OwnFolder, users: Refs, branch: string | null) =>
  Effect.gen(function* () {
    const { gitDir, headDir } = folder
    const [lent, have] = yield* onFile(
      gitDir,
      () => [readLentRefs(folder), new Map([...readPacked(join(gitDir, "packed-refs")), ...readLoose(gitDir)])] as const
    )
    // Moving a branch that the worker has checked out would leave its files behind.
    const inUse = [branchRef(readHead(headDir).branch), ...branchesBeingRebased(headDir)].filter((name) =>
      have.has(name)
    )
    const changes = new Map<string, string | null>()
    const nowLent = new Map(users)
    for (const name of new Set([...users.keys(), ...lent.keys()])) {
      const [theirs = null, ours = null, before = null] = [users.get(name), have.get(name), lent.get(name)]
      if (name === branchRef(branch) || theirs === ours) continue
      const isWorkers = ours !== null && ours !== before
      if (inUse.includes(name)) {
        if (before !== null) nowLent.set(name, before)
      } else if (theirs !== null || !isWorkers) {
        changes.set(name, theirs)
        if (isWorkers && asObjectId(ours) && !name.startsWith("refs/remotes/")) {
          changes.set(`refs/replaced/${ours.slice(0, 12)}`, ours)
        }
      }
    }
    yield* setRefs(folder, changes)
    const text = packedText(nowLent)
    const file = lentRefsFile(folder)
    return yield* onFile(file, () => {
      if (readUntrusted(file, 2 ** 28, "latin1") === text.toString("latin1")) return false
      fs.writeFileSync(`${file}.tmp`, text)
      fs.renameSync(`${file}.tmp`, file)
      return true
    })
  })

/** Where a shallow clone's history is cut. A cut that the user's repository has forgotten stays until they fill it in. */
export const lendShallowCuts = ({ root, commonDir }: Repository, folder: OwnFolder) =>
  Effect.gen(function* () {
    const file = join(commonDir, "shallow")
    const theirs = fields((yield* onFile(file, () => readText(file))) ?? "", "\n")
    const ours = fields(readUntrusted(join(folder.gitDir, "shallow"), 2 ** 26) ?? "", "\n").filter(asObjectId)
    const dropped = ours.filter((commit) => !theirs.includes(commit))
    const parents =
      dropped.length === 0
        ? []
        : yield* commitsOf(
            root,
            dropped.map((commit) => `${commit}^`)
          )
    const cuts = [...theirs, ...dropped.filter((_, index) => parents[index] === null)]
    if (cuts.join() === ours.join()) return
    yield* cuts.length === 0
      ? replaceEntry(folder, "shallow", () => {})
      : writeEntry(folder, "shallow", `${cuts.join("\n")}\n`)
  })
