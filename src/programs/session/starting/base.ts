/** Where a new session starts, and what its branch is called. */
import { Effect, Either, Struct } from "effect"
import { BranchRefused, UnknownBase } from "../../../domain/errors/index.ts"
import { count, fingerprint, shortId } from "../../../domain/naming.ts"
import { isUnstarted, wasHandedOver } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import { select } from "../../../domain/selector.ts"
import { Git, Locks, logFailureAs, Remotes, Reporter, SessionStore } from "../../../services/index.ts"
import { landingOf } from "../../landed/record.ts"
import { showSession } from "../../observe/sessions.ts"

/** A name that git knows keeps its meaning, unless it is a session's short id, which git may take for a commit's. */
const sessionNamed = (ref: string, inGit: { readonly base: string | null } | null) =>
  Effect.gen(function* () {
    const sessions = (yield* (yield* SessionStore).list).sessions.filter(({ origin }) => origin === "dispatched")
    if (inGit !== null) {
      return sessions.find(({ id, branch }) => (inGit.base === null ? shortId(id) === ref : branch === inGit.base))
    }
    // A branch that is missing must not find a session whose title has that word. No branch has a space in its name.
    const candidates = ref.includes(" ") ? sessions : sessions.map((session) => ({ ...session, title: "" }))
    const chosen = yield* Either.mapLeft(select(candidates, ref), (error) =>
      error._tag === "UnknownSession" ? new UnknownBase({ ref }) : error
    )
    return sessions.find(({ id }) => id === chosen.id)
  })

/**
 * `ref` is a branch, a remote's branch, a commit, or a session to stack on. Without one, it is where `tree` stands. A
 * session that has not started has nothing to stack on, and is given as one to start `after`.
 */
export const chooseBase = (tree: string, ref: string | undefined, { isQuiet }: { readonly isQuiet: boolean }) =>
  Effect.gen(function* () {
    const git = yield* Git
    const resolved = git.resolveBase(tree, ref ?? null)
    const inGit = yield* Effect.catchTag(resolved, "UnknownBase", () => Effect.succeed(null))
    const parent = ref === undefined ? undefined : yield* sessionNamed(ref, inGit)
    if (parent !== undefined && isUnstarted(parent) && !wasHandedOver(parent))
      return {
        ...Struct.pick(parent, "base"),
        baseCommit: parent.baseCommit ?? "HEAD",
        stack: null,
        after: [parent.id]
      }
    if (parent !== undefined) {
      // This also brings the parent's latest commit into the repository.
      const landing = yield* landingOf(parent.id)
      const stack: Session["stack"] = landing === null ? { parent: parent.id, landed: null } : null
      const start = yield* git.resolveBase(tree, landing?.branch ?? parent.branch)
      // A failed session will never land, so the new one takes its work along to its base.
      if (stack === null || (yield* showSession(parent.id)).status !== "error") return { ...start, stack, after: [] }
      return { ...start, base: parent.base, stack: { ...stack, adopted: start.baseCommit }, after: [] }
    }
    const chosen = inGit ?? (yield* resolved)
    const { base } = chosen
    const lag =
      base && (yield* (yield* Remotes).behind(base).pipe(logFailureAs("Comparing the base with its upstream", null)))
    if (lag && !isQuiet) {
      yield* (yield* Reporter).notice(
        `${base} is ${count(lag.commits, "commit")} behind ${lag.upstream}. To start from there, give --base ${lag.upstream}.`
      )
    }
    return { ...chosen, stack: null, after: [] }
  })

/**
 * Closing a session deletes its branch, so a session never takes over a branch that exists. The name is held for the
 * scope.
 */
export const reserveBranch = (branch: string) =>
  Effect.gen(function* () {
    const [locks, store] = yield* Effect.all([Locks, SessionStore])
    yield* locks.lock(`branch-${fingerprint(branch.toLowerCase())}`, "10 minutes")
    const holder = (yield* store.list).sessions.find((one) => one.origin === "dispatched" && one.branch === branch)
    if (holder) return yield* new BranchRefused({ branch, problem: `session ${shortId(holder.id)} has it` })
    yield* (yield* Remotes).requireNewBranch(branch)
  })
