/** Finding a session's work on a branch that spex did not put it on. A squash or a rebase leaves only its content to go by. */
import * as fs from "node:fs"
import { Effect, Either } from "effect"
import type { Session } from "../../../domain/record/session.ts"
import { runFolder } from "../../../domain/state-paths.ts"
import { type Arrival, logFailure, logFailureAs } from "../../../services/index.ts"
import { ifPresent, onFile, readText } from "../../node/disk.ts"
import { differences } from "../changes.ts"
import { fields, git, gitLine } from "../command.ts"
import { waitingRef } from "../own-folder/collect.ts"
import { readLedger } from "../own-folder/ledger.ts"
import { placesFor } from "../own-folder/places.ts"
import { mergeTrees, scratchCommit } from "../preview.ts"
import { listCommits } from "../provenance.ts"
import type { Repository } from "../repository.ts"
import { type Branches, holds, readFetchedBranches } from "./branches.ts"

/** The paths only narrow the search. A commit that is found is then tested against all of the work. */
const mostPaths = 100
const mostTrials = 200

/** The merge commit that brought `work` in, or `work` itself after a fast-forward. */
const mergeOf = (root: string, work: string, tip: string) =>
  Effect.map(git(root, ["rev-list", "--first-parent", "--ancestry-path", "--parents", `${work}..${tip}`]), (out) => {
    const [commit = work, firstParent = work] = fields(out, "\n").at(-1)?.split(" ") ?? []
    return firstParent === work ? work : commit
  })

/** The branch's own commits since `from` that change one of the paths, starting with the first by which all have changed. */
const afterAllChanged = (root: string, from: string, tip: string, paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const shape = ["--first-parent", "--diff-merges=first-parent", "--reverse", "--no-renames", "--no-show-signature"]
    const out = yield* git(
      root,
      ["log", ...shape, "-z", "--name-only", "--format=%x00%x00%H", `${from}..${tip}`, "--", ...paths],
      { env: { GIT_LITERAL_PATHSPECS: "1" }, config: ["log.follow=false"] }
    )
    const unchanged = new Set(paths)
    return out.split(/\0\0+/).flatMap((entry) => {
      const [commit, ...changed] = fields(entry.replace("\0\n", "\0"))
      for (const path of changed) unchanged.delete(path)
      return commit !== undefined && unchanged.size === 0 ? [commit] : []
    })
  })

/**
 * The first commit up to `tip` to which merging `work` would add nothing. The branch already has the changes of
 * `squashed`, though not those commits.
 */
const commitHolding = (root: string, work: string, tip: string, squashed: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const shared = yield* gitLine(root, ["merge-base", work, tip])
    if (shared === null) return null
    if (shared === work) return yield* mergeOf(root, work, tip)
    const from = squashed.length === 0 ? shared : yield* gitLine(root, ["merge-base", work, tip, ...squashed])
    const paths = (yield* differences(root, from ?? shared, work)).slice(0, mostPaths).map(({ path }) => path)
    if (paths.length === 0) return null
    for (const commit of (yield* afterAllChanged(root, shared, tip, paths)).slice(0, mostTrials)) {
      const ours = squashed.length === 0 ? commit : yield* scratchCommit(root, commit, [commit, ...squashed])
      const { tree, conflicts } = yield* mergeTrees(root, ours, work)
      if (conflicts.length === 0 && tree === (yield* gitLine(root, ["rev-parse", `${commit}^{tree}`]))) return commit
    }
    return null
  })

/** The commits that were made in the session, or null if they are not known. */
const ownCommitsOf = (repository: Repository, { worktree }: Session) => readLedger(placesFor(repository, worktree)).own

/** A branch that only stands where its base once did has no work to find. */
const hasOwnCommits = (repository: Repository, session: Session, head: string) =>
  Effect.gen(function* () {
    const own = yield* onFile(session.worktree, () => ownCommitsOf(repository, session))
    if (own === null || own.includes(head)) return true
    const history = yield* listCommits(repository.root, [head], session.baseCommit === null ? [] : [session.baseCommit])
    return history.some(({ id }) => own.includes(id))
  })

/** The session's latest commit comes first, and then the one that it last pushed. */
const arrivalOn = (repository: Repository, session: Session, head: string, tip: string) =>
  Effect.gen(function* () {
    const { root } = repository
    const { stack } = session
    const { pushed, landed } = session.landing
    const earlier = yield* Effect.filter(
      [landed, stack?.landed ?? null].filter((one) => one !== null),
      ({ commit }) => holds(repository, tip, commit)
    )
    const squashed = earlier.map((one) => one.head)
    if (squashed.includes(head)) return null
    const hasWork = yield* hasOwnCommits(repository, session, head)
    const commit = hasWork ? yield* commitHolding(root, head, tip, squashed) : null
    if (commit !== null) return { head, commit }

    if (pushed === null || squashed.includes(pushed.head)) return null
    if (pushed.mergedAs !== null && (yield* holds(repository, tip, pushed.mergedAs))) {
      return { head: pushed.head, commit: pushed.mergedAs }
    }
    const copy = pushed.commit === head ? null : yield* commitHolding(root, pushed.commit, tip, [])
    return copy === null ? null : { head: pushed.head, commit: copy }
  })

/** Where to look for a session's work. Null if there is nowhere, or nothing has moved since a search found nothing. */
const dueSearch = ({ stateDir }: Repository, branches: Branches, session: Session) => {
  const { id, base, branch } = session
  const { pushed, landed } = session.landing
  const head = branches.tipOf(waitingRef(id)) ?? branches.tipOf(`refs/heads/${branch}`)
  if (head === null || head === session.baseCommit) return null
  const names = new Set([base && branches.upstreamOf(base)?.name, pushed?.target.name])
  const own = { name: base, tip: branches.tipOf(`refs/heads/${base}`) }
  const targets = [
    own,
    ...[...names].map((name) => ({ name, tip: name ? branches.tipOf(`refs/remotes/${name}`) : null }))
  ].flatMap(({ name, tip }) => (name && tip ? [{ name, tip }] : []))
  const file = `${runFolder(stateDir, id)}/searched`
  const searched = JSON.stringify([head, targets, pushed?.commit, pushed?.mergedAs, landed, session.stack])
  const wasMade = targets.length === 0 || Either.getOrNull(Either.try(() => readText(file))) === searched
  return wasMade ? null : { session, head, targets, file, searched }
}

type Search = NonNullable<ReturnType<typeof dueSearch>>

const arrivalOf = (repository: Repository, { session, head, targets, file, searched }: Search) =>
  Effect.gen(function* () {
    const [{ id, base }, { landed }] = [session, session.landing]
    const stillHolds = landed?.head === head && base !== null && (yield* holds(repository, base, landed.commit))
    for (const { name, tip } of stillHolds ? [] : targets) {
      const found = yield* arrivalOn(repository, session, head, tip)
      if (found === null) continue
      const isPulled = base !== null && (yield* holds(repository, base, found.commit))
      return [{ sessionId: id, branch: isPulled ? base : name, ...found } satisfies Arrival]
    }
    yield* onFile(file, () => ifPresent(() => fs.writeFileSync(file, searched))).pipe(logFailure("Noting a search"))
    return []
  })

/** Every listing asks, so what it can rule out by reading a file costs no process. A file that it can't read rules out nothing. */
export const arrivals = (repository: Repository, sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const hasNoWork = (one: Session) =>
      one.landing.pushed === null && Either.getOrNull(Either.try(() => ownCommitsOf(repository, one)))?.length === 0
    if (sessions.every(hasNoWork)) return []
    const branches = yield* readFetchedBranches(repository)
    const found = yield* Effect.forEach(
      sessions.flatMap((session) => dueSearch(repository, branches, session) ?? []),
      (search) => arrivalOf(repository, search).pipe(logFailureAs("Looking for landed work", [])),
      { concurrency: 4 }
    )
    return found.flat()
  })
