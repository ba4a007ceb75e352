/** Proves that a worker could do its job here, by doing each step in the agent's real sandbox and a worktree of its own. */

import { Effect } from "effect"
import { fine, problem } from "../../../domain/finding.ts"
import { branchName } from "../../../domain/naming.ts"
import type { Launcher } from "../../../domain/record/launcher.ts"
import { newSession } from "../../../domain/record/session.ts"
import { worktreePath } from "../../../domain/state-paths.ts"
import type { Harness } from "../../../services/index.ts"
import { Git, HookPlane, Locks, logFailure, Project, SessionWork, Worktrees } from "../../../services/index.ts"
import { launcherFor, resolveLauncher } from "../../config/launchers.ts"
import { loadConfig } from "../../config/load.ts"
import { harnessNamed } from "../../harness/registry.ts"
import { now } from "../../records/change.ts"
import { discardWorktree } from "../../session/worktree/prepare.ts"
import { privateCommand } from "./setup.ts"

/** No session's id starts like this, so the trial has the same worktree each time, and clears what a killed one left. */
const trialId = "doctor"

const trialSession = (launcher: Launcher) =>
  Effect.gen(function* () {
    const [git, worktrees, { root, stateDir }, { branchPrefix = "spex" }] = yield* Effect.all([
      Git,
      Worktrees,
      Project,
      loadConfig
    ])
    const place = { worktree: worktreePath(stateDir, trialId), branch: branchName(branchPrefix, trialId, "trial") }
    const base = yield* git.resolveBase(root, null)
    const session = newSession(
      { id: trialId, title: "", launcher, origin: "dispatched", ...place, ...base },
      yield* now
    )
    yield* (yield* Locks).lock(trialId, "10 minutes")
    yield* discardWorktree(session)
    yield* Effect.addFinalizer(() => discardWorktree(session).pipe(logFailure("Removing doctor's trial worktree")))
    yield* worktrees.addWorktree(session)
    yield* worktrees.finishSetup(session, { hasIgnoredFiles: false })
    yield* worktrees.refresh(session)
    return session
  })

/** The default launcher's settings if it is this agent's, with a command that the repository did not choose. */
const trialLauncher = (row: Harness) =>
  Effect.gen(function* () {
    const usual = yield* resolveLauncher(yield* loadConfig, undefined)
    const isThisAgent = (yield* harnessNamed(usual.harness)).surface === row.surface
    return { ...(isThisAgent ? usual : launcherFor(row)), command: yield* privateCommand(row) }
  })

/** The repository's own git hooks are left out, as they may take minutes, and may need `setup` to have run. */
const script = (spex: string) => `echo "spex:started"
git -c core.hooksPath=/dev/null commit --quiet --allow-empty --message trial || exit
${spex} session done --note trial`

export const checkSandboxWorks = (row: Harness) =>
  Effect.gen(function* () {
    const { runInSandbox } = row.driver
    if (runInSandbox === null) return []
    const check = `${row.surface.id} sandbox`
    const [sessionWork, plane, launcher] = yield* Effect.all([SessionWork, HookPlane, trialLauncher(row)])
    const session = yield* trialSession(launcher)
    const { output } = yield* runInSandbox(session, script(plane.workerCommand))
    const failedTo = !output.includes("spex:started")
      ? "run a command"
      : (yield* sessionWork.work(session)).ahead === 0
        ? "commit"
        : (yield* plane.declaration(session)) === null
          ? "declare"
          : null
    if (failedTo === null) return [fine(check, "a sandboxed command ran, committed and declared")]
    const said = output.replace("spex:started", "").trim().slice(-600) || "it printed nothing"
    const remedy = "Put that right in the agent's sandbox settings, or in git's, and run doctor again."
    return [problem(check, `A sandboxed worker can't ${failedTo}: ${said}`, remedy)]
  }).pipe(
    Effect.scoped,
    // `doctor` reports each of these errors in another check.
    Effect.catchTag("HooksWouldNotRun", "CommandMissing", "AgentTooOld", "NoAgentSandbox", "ConfigInvalid", () =>
      Effect.succeed([])
    )
  )
