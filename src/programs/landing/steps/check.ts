/** Running `setup` and `check` on one commit, in a throwaway tree. The caller holds their lock of `checkLocks`. */

import { Effect } from "effect"
import { withoutForgeTokens } from "../../../domain/forge-address.ts"
import { fingerprint } from "../../../domain/naming.ts"
import type { Commands } from "../../../domain/project-commands.ts"
import type { Pinned } from "../../../domain/record/instructions.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { Actor } from "../../../domain/record/standing.ts"
import { sessionVariables } from "../../../domain/variables.ts"
import type { OpenSandbox, Plan, WarmCache } from "../../../services/index.ts"
import {
  Landing,
  logFailure,
  Project,
  Reporter,
  Sandbox,
  ToolCaches,
  withUsersRights
} from "../../../services/index.ts"
import { commandsFor, loadConfig } from "../../config/load.ts"
import { lockLanding } from "../../landed/landing-lock.ts"
import { recordBaseResult } from "../../records/base-results.ts"
import { withCheckLog } from "../../records/check-log.ts"
import type { Command } from "../../sandbox/commands.ts"
import { checkoutHook, runCheckoutHook, runCommand } from "../../sandbox/commands.ts"
import { pinSandbox } from "../../sandbox/confinement.ts"
import { dependenciesOfBase, keepUnlessInUse } from "../../sandbox/warm-cache.ts"
import { addLocalFiles } from "../../session/worktree/prepare.ts"

interface Run {
  readonly commit: string
  readonly commands: Pinned
  /** Null for a run on the base alone. */
  readonly session: Session | null
  /** Only a person's own command may go by `"checkSandbox": false`. */
  readonly by: Actor
  /** Set if the run is to fill the warm cache. */
  readonly fills: WarmCache | null
  /** A git hook to run in place of `check`. */
  readonly hook?: Command
}

/** The tree gets all that a session's worktree does. Gives the command that failed, if one did. */
const runInTrialTree = ({ commit, commands, session, by, fills, hook: usersHook }: Run) =>
  Effect.gen(function* () {
    const [sandboxes, caches, { root }] = yield* Effect.all([Sandbox, ToolCaches, Project])
    const tree = yield* (yield* Landing).trialTree(commit, by)
    yield* fills === null ? caches.remove(tree) : caches.fill(tree)
    yield* Effect.addFinalizer(() => caches.remove(tree).pipe(logFailure("Removing the caches of a check")))
    const policy = yield* sandboxes.policyFor({ worktree: tree, cwd: tree, launcher: null, isReviewers: false })
    const isFree = by === "user" && !policy.checkSandbox
    const sandbox: OpenSandbox = isFree
      ? { ...withUsersRights, confine: (command, _, start) => start(withoutForgeTokens(command)) }
      : yield* sandboxes.open(policy, { ownHome: true, borrowsWarmCache: fills === null })
    yield* addLocalFiles(tree, session)
    const env = session === null ? { SPEX_MAIN_CHECKOUT: root, ...portsOfBase } : sessionVariables(session, root)
    const hook = yield* checkoutHook(policy, commands.checkMinutes)
    if (hook !== null) yield* runCheckoutHook(hook, policy, env, sandbox)
    const attempt = (name: keyof Commands) => {
      const text = commands[name]
      return text === null
        ? Effect.succeed(null)
        : runCommand({ name, text, minutes: commands.checkMinutes }, tree, env, sandbox)
    }
    const last = usersHook
      ? runCommand(usersHook, tree, env, policy.unconfined.includes(usersHook.name) ? withUsersRights : sandbox)
      : attempt("check")
    const failed = (yield* attempt("setup")) ?? (yield* last)
    // What a failed run has downloaded is as good as any.
    if (fills !== null && !isFree) yield* keepUnlessInUse(tree, fills, by)
    return failed
  }).pipe(Effect.scoped, (run) =>
    by === "spex" ? withCheckLog(`At ${commit.slice(0, 12)}${session === null ? ", the base alone" : ""}:`)(run) : run
  )

/** A check may listen on its session's ports. The base has no session, and these lie below every session's. */
const portsOfBase = { SPEX_PORT: "19990", SPEX_PORT_LAST: "19999" }

/** What a run on this commit would add to the warm cache. Null if it has all that, or the commit is not the base's. */
const lackingFromCache = (commit: string, commands: Pinned) =>
  Effect.gen(function* () {
    const [dependencies, warm] = [yield* dependenciesOfBase(commit), yield* (yield* ToolCaches).warm]
    const checkedWith = fingerprint(JSON.stringify([commands.setup, commands.check]))
    if (dependencies === null || (warm?.dependencies === dependencies.name && warm.checkedWith === checkedWith))
      return null
    // The next new session's `setup` brings in a changed lock file by itself.
    const isWorthARun = dependencies.hasAny && (warm?.checkedWith !== checkedWith || commands.setup === null)
    return { fills: { dependencies: dependencies.name, checkedWith }, isWorthARun }
  })

/** Runs the commands on the base alone, and records how that went. */
export const checkOnBase = (commit: string, commands: Pinned, by: Actor) =>
  Effect.gen(function* () {
    const fills = (yield* lackingFromCache(commit, commands))?.fills ?? null
    const failed = yield* runInTrialTree({ commit, commands, session: null, by, fills })
    yield* recordBaseResult(commit, commands, failed).pipe(logFailure("Recording the base's check"))
    return failed
  })

/** No check's downloads are kept, so the base is run first wherever the warm cache lacks what the base itself needs. */
export const warmUp = ({ onto, branch }: Pick<Plan, "onto" | "branch">, commands: Pinned, by: Actor) =>
  Effect.gen(function* () {
    if (!(yield* lackingFromCache(onto, commands))?.isWorthARun) return
    if (by === "user" && (yield* loadConfig).checkSandbox === false) return
    const reporter = yield* Reporter
    yield* reporter.notice(
      `The check runs on ${branch} alone first, so that later checks find its downloads in the cache.`
    )
    yield* Effect.provideService(checkOnBase(onto, commands, by), Reporter, {
      ...reporter,
      output: () => Effect.void
    })
  })

/** Gives the command that failed on a merged commit, if one did. */
export const checkMerged = (session: Session | null, commit: string, commands: Pinned, by: Actor) =>
  runInTrialTree({ commit, commands, session, by, fills: null })

/** Runs the user's `pre-push` hook among the files that are to be pushed, since such a hook tests whatever is around it. */
export const runPrePush = (session: Session, commit: string, script: string, by: Actor) =>
  Effect.gen(function* () {
    if (by === "user") yield* Effect.zipRight(lockLanding(by), Effect.flatMap(loadConfig, pinSandbox))
    const commands = yield* commandsFor(session, by)
    const hook = { name: "pre-push", text: "the pre-push hook", script, minutes: commands.checkMinutes }
    return yield* runInTrialTree({ commit, commands, session, by, fills: null, hook })
  }).pipe(Effect.scoped)

/** What has passed and landed is the base. */
export const recordPassOnBase = (commit: string, commands: Pinned) =>
  recordBaseResult(commit, commands, null).pipe(logFailure("Recording that the check passed"))
