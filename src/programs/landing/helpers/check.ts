/** Running `setup` and `check` on one commit, in a throwaway tree. The caller holds the landing lock. */

import { Effect } from "effect"
import { MergeCheckFailed } from "../../../domain/errors/index.ts"
import { withoutForgeTokens } from "../../../domain/forge-address.ts"
import { fingerprint } from "../../../domain/naming.ts"
import type { Session } from "../../../domain/session.ts"
import { amend } from "../../../domain/transition.ts"
import type { Pinned } from "../../../domain/unattended.ts"
import { sessionVariables } from "../../../domain/variables.ts"
import type { Plan, WarmCache } from "../../../services/index.ts"
import { Landing, logFailure, Project, Reporter, Sandbox, ToolCaches } from "../../../services/index.ts"
import { loadConfig } from "../../helpers/config.ts"
import { baseResult } from "../../helpers/queue-files.ts"
import { change } from "../../helpers/record.ts"
import { withUsersRights } from "../../helpers/sandbox.ts"
import { dependenciesOfBase } from "../../helpers/warm-cache.ts"
import { checkoutHook, runCheckoutHook, runCommand } from "../../session/helpers/commands.ts"
import { furnish } from "../../session/helpers/worktree.ts"

interface Run {
  readonly commit: string
  readonly commands: Pinned
  /** Null for a run on the base alone. */
  readonly session: Session | null
  /** Only a person's own command may go by `"checkSandbox": false`. */
  readonly askedBy: Asker
  /** Set if the run is to fill the warm cache. */
  readonly fills: WarmCache | null
}

export type Asker = "person" | "supervisor"

/** The tree gets all that a session's worktree does. Gives the command that failed, if one did. */
const runInTrialTree = ({ commit, commands, session, askedBy, fills }: Run) =>
  Effect.gen(function* () {
    const [sandboxes, caches, { root }] = yield* Effect.all([Sandbox, ToolCaches, Project])
    const tree = yield* (yield* Landing).trialTree(commit)
    yield* fills === null ? caches.remove(tree) : caches.fill(tree)
    yield* Effect.addFinalizer(() => caches.remove(tree).pipe(logFailure("Removing the caches of a check")))
    const policy = yield* sandboxes.policyFor({ worktree: tree, cwd: tree, launcher: null })
    const isFree = askedBy === "person" && !policy.checkSandbox
    const sandbox = isFree
      ? { ...withUsersRights, confine: withoutForgeTokens }
      : yield* sandboxes.open(policy, { ownHome: true, borrowsWarmCache: fills === null })
    yield* furnish(tree, session)
    const env = session === null ? { SPEX_MAIN_CHECKOUT: root, ...portsOfBase } : sessionVariables(session, root)
    const hook = yield* checkoutHook(policy)
    if (hook !== null) yield* runCheckoutHook(hook, policy, env, sandbox)
    const attempt = (name: keyof Pinned) => {
      const text = commands[name]
      return text === null ? Effect.succeed(null) : runCommand({ name, text }, tree, env, sandbox)
    }
    const failed = (yield* attempt("setup")) ?? (yield* attempt("check"))
    // What a failed run has downloaded is as good as any.
    if (fills !== null && !isFree) yield* caches.keep(tree, fills).pipe(logFailure("Filling the warm cache"))
    return failed
  }).pipe(Effect.scoped)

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
export const checkOnBase = (commit: string, commands: Pinned, askedBy: Asker) =>
  Effect.gen(function* () {
    const fills = (yield* lackingFromCache(commit, commands))?.fills ?? null
    const failed = yield* runInTrialTree({ commit, commands, session: null, askedBy, fills })
    yield* baseResult.write({ commands, commit, passed: failed === null })
    return failed
  })

/** No check's downloads are kept, so the base is run first wherever the warm cache lacks what the base itself needs. */
const warmUp = ({ onto, branch }: Plan, commands: Pinned, askedBy: Asker) =>
  Effect.gen(function* () {
    if (!(yield* lackingFromCache(onto, commands))?.isWorthARun) return
    if (askedBy === "person" && (yield* loadConfig).checkSandbox === false) return
    const reporter = yield* Reporter
    yield* reporter.notice(
      `The check runs on ${branch} alone first, so that later checks find its downloads in the cache.`
    )
    yield* Effect.provideService(checkOnBase(onto, commands, askedBy), Reporter, {
      ...reporter,
      output: () => Effect.void
    })
  })

export const runCheck = (session: Session, plan: Plan, commands: Pinned, askedBy: Asker) =>
  Effect.gen(function* () {
    const { check: command } = commands
    if (command === null) return
    yield* warmUp(plan, commands, askedBy)
    const { head, commit } = plan
    const failed = yield* runInTrialTree({ commit, commands, session, askedBy, fills: null })
    yield* change(session.id, (latest, at) =>
      amend({ check: { passed: failed === null, head, commit, command, at } })(latest, at)
    )
    if (failed !== null) return yield* new MergeCheckFailed({ ...failed, branch: plan.branch })
  })
