import { Effect } from "effect"
import { NoAgentSandbox, WorktreeMissing } from "../../domain/errors/index.ts"
import type { NativeId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { sharedStopFile } from "../../domain/state-paths.ts"
import { contract } from "../../domain/teaching.ts"
import { sessionVariables } from "../../domain/variables.ts"
import {
  Files,
  HookPlane,
  Installation,
  logFailure,
  Project,
  policyOfSession,
  Sandbox,
  workingFolder
} from "../../services/index.ts"
import type { Connection, ThreadSettings } from "./client/contract.ts"
import { withHooksConfined } from "./confined-hooks.ts"
import { anchor, isOurs } from "./hooks.ts"
import { trustedProject } from "./overrides.ts"
import { dotted, readProfile } from "./profile.ts"
import { conversationFolders, proxyFeature, sandboxSettings, shellVariables, usersSandbox } from "./sandbox.ts"
import { approvalWithin, sandboxWithin } from "./shared-limits.ts"
import { projectHooks, threadHooks } from "./thread-hooks.ts"
import { threadServers } from "./thread-servers.ts"
import { giveSkill } from "./thread-skill.ts"

/**
 * An approved patch gets its file's folder to write, in which Codex keeps `.codex` read-only. If that is the home
 * folder, the sandbox can't start while it has to make a place there for something hidden.
 */
const hiddenPaths = (policy: SandboxPolicy) =>
  Effect.gen(function* () {
    const [files, paths] = [yield* Files, yield* (yield* Sandbox).hiddenOneByOne(policy)]
    const folders = paths.filter((path) => conversationFolders.some((name) => path.endsWith(`/${anchor}/${name}`)))
    yield* Effect.forEach(folders, (path) => files.makeFolder(path).pipe(logFailure("Making a folder of Codex's")))
    return paths
  })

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
  const mark = sharedStopFile(stateDir, session.id)
  const stopIsShared = hooks.hooks.some((hook) => hook.atStop && hook.enabled && hook.trusted && !isOurs(hook))
  yield* stopIsShared ? files.write(mark, "") : files.remove(mark, mark)

  yield* giveSkill(connection, session)
  const [sandboxes, policy] = yield* Effect.all([Sandbox, policyOfSession(session)])
  const chosen = sandboxWithin(settings.sandbox ?? null, user)
  // Whatever the user allows a worker, a reviewer can't write its tree.
  const users = usersSandbox(chosen, user) ?? (policy.writesTree ? null : usersSandbox("workspace-write", user))
  const sandbox =
    users === null
      ? { sandbox: chosen, permissions: null, config: {} }
      : sandboxSettings(users, user, policy, {
          paths: yield* hiddenPaths(policy),
          variables: sandboxes.hiddenVariables(policy),
          kept: sandboxes.keptValues(policy)
        })
  // Where the user has switched the sandbox off, the worker has all that a hook could give it.
  const given = yield* threadHooks(hooks, worktree)
  const { events, state } = users === null ? given : yield* withHooksConfined(session, hooks, policy, given)
  const servers = users === null ? {} : yield* threadServers(session, user, policy)
  const hosts = `features.${proxyFeature}` in sandbox.config ? policy.hosts : null
  const duties = contract((yield* HookPlane).workerCommand, session, hosts)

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
      ...servers,
      ...shellVariables({
        SPEX_HOME: (yield* Installation).home,
        ...sessionVariables(session, root),
        ...policy.variables,
        ...sandboxes.shellStart.variables
      }),
      ...(settings.effort !== undefined && { model_reasoning_effort: settings.effort }),
      // Codex takes the worktree for a project of its own. Without this entry, Codex would save its trust of the
      // worktree in the user's file.
      projects: trustedProject(worktree),
      hooks: { ...events, state }
    }
  } satisfies ThreadSettings
})

/** An organisation's requirements can keep the proxy off, and Codex doesn't say so. No turn may start before this. */
export const requireProxy = (connection: Connection, threadId: NativeId, { config }: ThreadSettings) =>
  Effect.gen(function* () {
    if (!(`features.${proxyFeature}` in config) || (yield* connection.hasFeature(threadId, proxyFeature))) return
    yield* connection.releaseThread(threadId)
    yield* new NoAgentSandbox({
      detail:
        `Codex keeps its "${proxyFeature}" feature off, without which a worker would reach every host. ` +
        "To give workers no network, set sandbox_workspace_write.network_access to false in Codex's config.toml"
    })
  })
