import { Effect } from "effect"
import { FileFailed } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/session.ts"
import { sharedStopMark } from "../../domain/state-paths.ts"
import { contract } from "../../domain/teaching.ts"
import {
  type Connection,
  Files,
  Git,
  HookPlane,
  Installation,
  Project,
  type ThreadSettings
} from "../../services/index.ts"
import { anchor, isOurs, needsBypass } from "./hooks.ts"
import { sandboxSettings } from "./sandbox.ts"

/** Codex forgets a thread's settings when it unloads it, so its start and every reload get them from here. */
export const threadSettings = Effect.fn("threadSettings")(function* (connection: Connection, session: Session) {
  const files = yield* Files
  const cwd = session.worktree
  if (!(yield* files.exists(`${cwd}/.git`))) return yield* new FileFailed({ path: cwd, detail: "the worktree is gone" })
  yield* files.makeFolder(`${cwd}/${anchor}`)

  const [user, hooks] = yield* Effect.all([connection.readConfig(cwd), connection.listHooks(cwd)], { concurrency: 2 })
  const { stateDir } = yield* Project
  const mark = sharedStopMark(stateDir, session.id)
  const stopIsShared = hooks.hooks.some((hook) => hook.atStop && hook.enabled && hook.trusted && !isOurs(hook))
  yield* stopIsShared ? files.write(mark, "") : files.remove(mark, mark)

  const duties = contract((yield* HookPlane).workerCommand, session.branch)
  const sandbox = sandboxSettings(session.launcher.sandbox, user, yield* (yield* Git).commitAccess(session))
  return {
    ...sandbox,
    cwd,
    model: session.launcher.model,
    approvalPolicy: session.launcher.approval,
    // These replace the user's own, so those are carried over.
    developerInstructions: user.developerInstructions ? `${user.developerInstructions}\n\n${duties}` : duties,
    config: {
      ...sandbox.config,
      "shell_environment_policy.set.SPEX_HOME": (yield* Installation).home,
      "shell_environment_policy.set.SPEX_SESSION_ID": session.id,
      ...((yield* needsBypass(hooks)) ? { bypass_hook_trust: true } : {})
    }
  } satisfies ThreadSettings
})
