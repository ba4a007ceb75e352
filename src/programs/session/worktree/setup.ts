/** Running `setup` in a new worktree, and seeing that its agent can start there. */

import { Effect } from "effect"
import { SetupFailed, WouldRunUnconfined } from "../../../domain/errors/index.ts"
import { topFolder } from "../../../domain/naming.ts"
import type { Pinned } from "../../../domain/record/instructions.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { SandboxPolicy } from "../../../domain/sandbox/policy.ts"
import { isInside } from "../../../domain/sandbox/policy.ts"
import { sessionVariables } from "../../../domain/variables.ts"
import { listPaths } from "../../../domain/work.ts"
import { Git, Project, Reporter, Sandbox, SessionStore, SessionWork, withUsersRights } from "../../../services/index.ts"
import { harnessOf } from "../../harness/registry.ts"
import { hasLandedUnreviewed } from "../../records/queue-files.ts"
import { checkoutHook, runCheckoutHook, runCommand } from "../../sandbox/commands.ts"

/**
 * Why a worktree is being made: by a person's own `new`, for a task that has waited, or again, from a branch that a worker
 * has had.
 */
export type Occasion = "new" | "waited" | "again"

/** Whether the session starts from a branch of the user's, or from where their checkout stands. */
const startsFromUsersCode = ({ id, stack, base, baseCommit }: Session) =>
  Effect.gen(function* () {
    if (stack !== null) return false
    if (base === null) return (yield* (yield* Git).position((yield* Project).root)).commit === baseCommit
    // A session's branch may have been pushed, or have outlived the session.
    if (/\/[0-9a-f]{6}\/[^/]+$/.test(base)) return false
    const others = base.includes("/") ? (yield* (yield* SessionStore).list).sessions : []
    return !others.some((one) => one.id !== id && one.origin === "dispatched" && base.endsWith(`/${one.branch}`))
  })

/**
 * An agent runs what its settings name before any sandbox is there, so it never starts with settings that a worker
 * wrote. `loose` are the worktree's files that no commit has.
 */
export const requireUsersSettings = (
  session: Session,
  occasion: Occasion,
  policy: SandboxPolicy,
  loose: ReadonlyArray<string> = []
) =>
  Effect.gen(function* () {
    const [sessionWork, git, { surface }, isUsers] = yield* Effect.all([
      SessionWork,
      Git,
      harnessOf(session),
      startsFromUsersCode(session)
    ])
    const [head = null] = isUsers && occasion !== "again" ? [] : yield* sessionWork.heads([session])
    if (head === null || surface.startupSettings.length === 0) return
    const within = (names: ReadonlyArray<string>) =>
      policy.folders.flatMap((folder) => names.map((name) => `${folder}/${name}`.slice(policy.tree.length + 1)))
    const changedSince = (from: string) => git.changedSince(from, head, within(surface.startupSettings.map(topFolder)))
    const sinceBase = isUsers ? yield* changedSince(session.baseCommit ?? "HEAD") : null
    const settings = within(surface.startupSettings)
    const committed = (yield* changedSince("HEAD")).filter((path) => sinceBase?.includes(path) ?? true)
    const entries = [...committed, ...loose.map((path) => path.replace(/\/$/, ""))].filter(
      (path) =>
        !policy.unconfined.includes(path) &&
        // A link may stand in for a folder above the settings.
        settings.some(
          (one) => isInside(path.toLowerCase(), one.toLowerCase()) || isInside(one.toLowerCase(), path.toLowerCase())
        )
    )
    if (entries.length === 0) return
    yield* new WouldRunUnconfined({
      what: `Work that has not landed changes the agent's own settings (${listPaths(entries)})`,
      entries
    })
  })

const sandboxForSetup = (session: Session, occasion: Occasion, policy: SandboxPolicy) =>
  Effect.gen(function* () {
    const isAccepted = Effect.gen(function* () {
      return occasion !== "again" && !(yield* hasLandedUnreviewed) && (yield* startsFromUsersCode(session))
    })
    if (!policy.checkSandbox && (yield* isAccepted)) return withUsersRights
    return yield* Effect.catchTag((yield* Sandbox).open(policy, { ownHome: true }), "NoCheckSandbox", (error) =>
      Effect.gen(function* () {
        if (occasion !== "new" || !(yield* isAccepted)) return yield* error
        yield* (yield* Reporter).notice(
          `${error.summary} The worktree is set up with your own rights, as no worker wrote this code.`
        )
        return withUsersRights
      })
    )
  })

/** Runs the user's `post-checkout` hook and `setup`, and says whether there was either. */
export const runSetup = (
  session: Session,
  occasion: Occasion,
  policy: SandboxPolicy,
  { setup, checkMinutes: minutes }: Pinned
) =>
  Effect.gen(function* () {
    const hook = yield* checkoutHook(policy, minutes)
    if (hook === null && setup === null) return false
    const env = { ...policy.variables, ...sessionVariables(session, (yield* Project).root) }
    const sandbox = yield* sandboxForSetup(session, occasion, policy)
    if (hook !== null)
      yield* runCheckoutHook(hook, policy, env, policy.unconfined.includes(hook.name) ? withUsersRights : sandbox)
    const failed =
      setup === null ? null : yield* runCommand({ name: "setup", text: setup, minutes }, policy.tree, env, sandbox)
    return failed === null || (yield* new SetupFailed(failed))
  }).pipe(Effect.scoped)
