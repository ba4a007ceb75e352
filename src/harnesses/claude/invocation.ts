/** How Claude Code is started for a session. It keeps no settings with a conversation, so every start gets them from here. */
import { Config, Effect } from "effect"
import { hookCommand } from "../../domain/hook-command.ts"
import type { Session } from "../../domain/session.ts"
import { worktreesFolder } from "../../domain/state-paths.ts"
import { contract } from "../../domain/teaching.ts"
import { observingVariable, runVariable, sessionVariables } from "../../domain/variables.ts"
import {
  AgentHost,
  type CommitAccess,
  Files,
  Git,
  type HookBinding,
  HookPlane,
  type HostedSpawn,
  Installation,
  Processes,
  Project,
  workingFolder
} from "../../services/index.ts"
import { currentCommand } from "../shared/program.ts"
import { storedText } from "../shared/stored.ts"
import { workerReads } from "../shared/worker-reads.ts"
import { homeOf, homeVariable, usualHome } from "./home.ts"
import { gateBindings, surfaceId } from "./hooks.ts"
import { protectedFolders } from "./owner.ts"
import { shellStart } from "./shell-start.ts"
import { runFiles } from "./stored.ts"
import { merged, modeFor, type Settings, userSettings, valueIn } from "./user-settings.ts"

const startVariable = "CLAUDE_ENV_FILE"

/** These would move the agent out of its worktree, wake it when nothing is resident, or find the user's other agents. */
const withheldTools = ["EnterWorktree", "ExitWorktree", "CronCreate", "ScheduleWakeup", "ListAgents"]

/** Claude Code runs a hook command once however many settings files have it, so a project's own copy doesn't run twice. */
export const hookSettings = (bindings: ReadonlyArray<HookBinding>) => ({
  disableAllHooks: false,
  hooks: Object.fromEntries(
    bindings.map(({ event, group }) => [
      event,
      [{ ...group, hooks: [{ type: "command", command: hookCommand(surfaceId, event) }] }]
    ])
  )
})

/** The sandbox confines only the shell. The tools that edit files go by these rules, which outrank any rule that allows. */
const permissionRules = ({ worktree }: Session) =>
  Effect.gen(function* () {
    const [{ list }, { home }, { root, commonDir, stateDir }] = yield* Effect.all([AgentHost, Installation, Project])
    const entries = (folder: string) => Effect.map(list(folder), (names) => names.map((name) => `${folder}/${name}`))
    const store = [...(yield* entries(home)), ...(yield* entries(stateDir))]
    const rules = (paths: ReadonlyArray<string>, below: string) =>
      paths.filter((path) => !`${worktree}/`.startsWith(`${path}/`)).map((path) => `Edit(/${path}${below})`)
    const otherTrees = yield* entries(worktreesFolder(stateDir))
    return {
      additionalDirectories: [worktree],
      deny: [...withheldTools, ...rules(store, "")],
      ask: rules([root, commonDir, ...otherTrees], "/**")
    }
  })

const sandboxSettings = ({ worktree }: Session, { writable, sealed, readable }: CommitAccess, own: Settings) =>
  Effect.gen(function* () {
    const { home } = yield* Installation
    return {
      enabled: true,
      failIfUnavailable: true,
      autoAllowBashIfSandboxed: valueIn(own, "sandbox", "autoAllowBashIfSandboxed") !== false,
      filesystem: {
        disabled: false,
        allowWrite: [worktree, ...writable],
        // Claude Code runs git outside the sandbox, with whatever settings these files point to.
        denyWrite: [`${worktree}/.git`, ...sealed],
        denyRead: [home],
        allowRead: [worktree, `${home}/cache`, ...readable, ...(yield* workerReads)]
      }
    }
  })

const variable = (name: string) => Effect.orElseSucceed(Config.nonEmptyString(name), () => null)

const usersExcludes = Effect.gen(function* () {
  const [{ run }, { root }, { userHome }] = yield* Effect.all([Processes, Project, Installation])
  const { stdout } = yield* run(["git", "config", "--path", "core.excludesFile"], { cwd: root })
  return stdout.trim() || `${(yield* variable("XDG_CONFIG_HOME")) ?? `${userHome}/.config`}/git/ignore`
})

/** Writes the session's settings, and gives the command that uses them. spex's hooks do nothing in a trial. */
export const configured = (session: Session, run: string, { isTrial }: { readonly isTrial: boolean }) =>
  Effect.gen(function* () {
    const place = yield* runFiles(session.id)
    const [files, git, { home }, { root }] = yield* Effect.all([Files, Git, Installation, Project])
    const [user, access, excludes] = yield* Effect.all(
      [userSettings(session), git.commitAccess(session), usersExcludes],
      { concurrency: 3 }
    )
    const ownScript = valueIn(user.all, "env", startVariable)
    const inherited = yield* variable(startVariable)
    // A supervisor that a hook started has inherited the script of that hook's session.
    const usersScript = typeof ownScript === "string" ? ownScript : inherited?.startsWith(`${home}/`) ? null : inherited
    const [gitDir = ""] = access.writable
    yield* files.write(
      place.shellStart,
      shellStart({
        worktree: session.worktree,
        folders: protectedFolders(session),
        gitDir,
        usersExcludes: excludes,
        usersScript,
        variables: access.variables
      })
    )

    // These variables are given as settings too, since spex's settings outrank the variables in a project's settings.
    const env = {
      SPEX_HOME: home,
      ...sessionVariables(session, root),
      [runVariable]: run,
      [observingVariable]: isTrial ? "1" : "",
      [startVariable]: place.shellStart,
      // Hooks run where the last command left off, and have to run in the worktree to find their session.
      CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1"
    }
    const settings = {
      ...hookSettings(gateBindings),
      env,
      permissions: yield* permissionRules(session),
      sandbox: yield* sandboxSettings(session, access, user.all),
      crossSessionInbound: "refuse"
    }
    yield* files.write(place.settings, storedText(merged(user.carried, settings)))

    const { model, effort, mode } = session.launcher.settings
    const agentHome = yield* homeOf(session.launcher)
    return {
      argv: [
        ...(yield* currentCommand(session)),
        ...["--settings", place.settings, "--permission-mode", modeFor(mode, user.all)],
        ...(model === undefined ? [] : [`--model=${model}`]),
        ...(effort === undefined ? [] : [`--effort=${effort}`])
      ],
      cwd: yield* workingFolder(session),
      // Claude Code looks elsewhere for the user's login when this variable is set, so it is left out for the usual
      // folder.
      env: { ...env, ...(agentHome !== (yield* usualHome) && { [homeVariable]: agentHome }) }
    } satisfies HostedSpawn
  })

/** The command that opens the session's conversation. */
export const invocation = (session: Session, run: string, isSaved: boolean) =>
  Effect.gen(function* () {
    const { argv, ...place } = yield* configured(session, run, { isTrial: false })
    const duties = contract((yield* HookPlane).workerCommand, session.branch)
    const conversation = [isSaved ? "--resume" : "--session-id", session.nativeId ?? ""]
    return { argv: [...argv, "--append-system-prompt", duties, ...conversation], ...place } satisfies HostedSpawn
  })
