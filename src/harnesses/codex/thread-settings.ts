import { Effect } from "effect"
import { WorktreeMissing } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/session.ts"
import { sharedStopMark } from "../../domain/state-paths.ts"
import { contract } from "../../domain/teaching.ts"
import { sessionVariables } from "../../domain/variables.ts"
import {
  type Connection,
  Files,
  foldersDownTo,
  Git,
  HookPlane,
  Installation,
  Project,
  type ThreadSettings,
  workingFolder
} from "../../services/index.ts"
import { workerReads } from "../shared/worker-reads.ts"
import { isOurs } from "./hooks.ts"
import { trustedProject } from "./overrides.ts"
import { dotted, readProfile } from "./profile.ts"
import { sandboxSettings, shellVariables } from "./sandbox.ts"
import { approvalWithin, sandboxWithin } from "./shared-limits.ts"
import { projectHooks, threadHooks } from "./thread-hooks.ts"

/** Codex forgets a thread's settings when it unloads it, so its start and every reload get them from here. */
export const threadSettings = Effect.fn("threadSettings")(function* (connection: Connection, session: Session) {
  const files = yield* Files
  const { worktree } = session
  const { settings } = session.launcher
  if (!(yield* files.exists(`${worktree}/.git`))) return yield* new WorktreeMissing({ sessionId: session.id })

  const cwd = yield* workingFolder(session)
  const { root, stateDir } = yield* Project
  const profile = yield* readProfile(connection, session.launcher)
  // A package may have Codex settings of its own. The main checkout's copy is the one that no worker wrote.
  const usersFolder = yield* workingFolder({ worktree: root, cwd: root + cwd.slice(worktree.length) })
  const [user, hooks] = yield* Effect.all(
    [connection.readConfig(usersFolder, profile), projectHooks(connection, session.launcher.command)],
    { concurrency: 2 }
  )
  const mark = sharedStopMark(stateDir, session.id)
  const stopIsShared = hooks.hooks.some((hook) => hook.atStop && hook.enabled && hook.trusted && !isOurs(hook))
  yield* stopIsShared ? files.write(mark, "") : files.remove(mark, mark)

  const duties = contract((yield* HookPlane).workerCommand, session.branch)
  const chosen = sandboxWithin(settings.sandbox ?? null, user)
  const access = yield* (yield* Git).commitAccess(session)
  const readable = [...access.readable, ...(yield* workerReads)]
  const sandbox = sandboxSettings(
    chosen,
    user,
    { ...access, readable },
    cwd === worktree ? [] : foldersDownTo(worktree, cwd)
  )
  return {
    ...sandbox,
    cwd,
    model: settings.model ?? null,
    approvalPolicy: approvalWithin(settings.approval ?? null, user),
    // A thread's developer instructions replace the user's own, so the user's are included.
    developerInstructions: user.developerInstructions ? `${user.developerInstructions}\n\n${duties}` : duties,
    config: {
      ...dotted(profile),
      ...sandbox.config,
      ...shellVariables({ SPEX_HOME: (yield* Installation).home, ...sessionVariables(session, root) }),
      ...(settings.effort !== undefined && { model_reasoning_effort: settings.effort }),
      // Codex takes the worktree for a project of its own. Without this entry, Codex would save its trust of the
      // worktree in the user's file.
      projects: trustedProject(worktree),
      hooks: yield* threadHooks(hooks, worktree)
    }
  } satisfies ThreadSettings
})
