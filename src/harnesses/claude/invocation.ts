/** How Claude Code is started for a session. It keeps no settings with a conversation, so every start gets them from here. */

import { Config, Effect } from "effect"
import { NoAgentSandbox } from "../../domain/errors/index.ts"
import { hookCommand } from "../../domain/hook-command.ts"
import type { Session } from "../../domain/record/session.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { contract } from "../../domain/teaching.ts"
import { observingVariable, runVariable, sessionVariables } from "../../domain/variables.ts"
import {
  Files,
  type HookBinding,
  HookPlane,
  type HostedSpawn,
  Installation,
  Processes,
  Project,
  policyOfSession,
  Sandbox,
  workingFolder
} from "../../services/index.ts"
import { currentCommand } from "../shared/program.ts"
import { storedText } from "../shared/stored.ts"
import { conversationsIn, homeOf, homeVariable, usualHome } from "./home.ts"
import { bindings, gateBindings, settingsFolder, surfaceId } from "./hooks.ts"
import { protectedFolders, runFiles } from "./run-files.ts"
import { sandboxSettings } from "./sandbox.ts"
import { serversFor } from "./servers.ts"
import { shellStart } from "./shell-start.ts"
import { helpersAway, pluginsToSwitchOff, requireWrappableHooks } from "./unwrapped.ts"
import {
  hookInMainCheckout,
  merged,
  modeFor,
  readSettings,
  type Settings,
  userSettings,
  valueIn
} from "./user-settings.ts"
import { prefixVariable, wrapperScript } from "./wrapper.ts"

const startVariable = "CLAUDE_ENV_FILE"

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

const variable = (name: string) => Effect.orElseSucceed(Config.nonEmptyString(name), () => null)

const usersExcludes = Effect.gen(function* () {
  const [{ run }, { root }, { userHome }] = yield* Effect.all([Processes, Project, Installation])
  const { stdout } = yield* run(["git", "config", "--path", "core.excludesFile"], { cwd: root })
  return stdout.trim() || `${(yield* variable("XDG_CONFIG_HOME")) ?? `${userHome}/.config`}/git/ignore`
})

/** A variable that the user has set for Claude Code. A supervisor that a hook started has inherited that session's own. */
const usersVariable = (name: string, settings: Settings) =>
  Effect.gen(function* () {
    const [own, inherited, { home }] = [valueIn(settings, "env", name), yield* variable(name), yield* Installation]
    return typeof own === "string" && own !== "" ? own : inherited?.startsWith(`${home}/`) ? null : inherited
  })

/** Puts what Claude Code starts outside its own sandbox into spex's. Gives the settings and the arguments for that. */
const confinePrograms = (session: Session, policy: SandboxPolicy, own: Settings, agentHome: string) =>
  Effect.gen(function* () {
    const [files, sandbox, place] = yield* Effect.all([Files, Sandbox, runFiles(session.id)])
    // Claude Code takes what follows " -" in its prefix for options, and no hook would then run.
    if (place.wrapper.includes(" -"))
      return yield* new NoAgentSandbox({ detail: 'the path of SPEX_HOME has " -" in it. Choose another' })
    // Claude Code reads the worktree's own files, which may be those of another branch than the main checkout's.
    const inTree = policy.folders.flatMap((folder) =>
      ["", ".local"].map((part) => `${folder}/${settingsFolder}/settings${part}.json`)
    )
    const all = merged(own, ...(yield* Effect.allSuccesses(inTree.map(readSettings))))
    yield* requireWrappableHooks(all, agentHome, policy)
    const servers = yield* serversFor(session, policy)
    const ours = bindings.map(({ event }) => hookCommand(surfaceId, event))
    const script = wrapperScript({
      free: [...ours, ...policy.unconfined.flatMap((command) => [command, hookInMainCheckout(command)])],
      servers: servers.free,
      confine: yield* sandbox.wrapperFor(policy),
      usersPrefix: yield* usersVariable(prefixVariable, own)
    })
    yield* files.write(place.wrapper, script, { isProgram: true })
    yield* files.write(place.servers, storedText({ mcpServers: servers.given }))
    // A hook can't wait until the agent's own sandbox lets go of a placeholder.
    const hasOtherHooks = JSON.stringify(all.hooks ?? {}).match(/"command":"(?!sh -c 'h=)/) !== null
    if (servers.any || hasOtherHooks || all.enabledPlugins !== undefined)
      yield* Effect.forEach(policy.agentSettings, sandbox.reserve)
    return {
      settings: {
        ...(yield* helpersAway(session, all)),
        enabledPlugins: yield* pluginsToSwitchOff(session, all, agentHome, policy),
        ...(servers.off.length > 0 && { deniedMcpServers: servers.off.map((serverName) => ({ serverName })) })
      },
      args: Object.keys(servers.given).length === 0 ? [] : [`--mcp-config=${place.servers}`]
    }
  })

/** Writes the session's settings, and gives the command that uses them. spex's hooks do nothing in a trial. */
export const configured = (session: Session, run: string, { isTrial }: { readonly isTrial: boolean }) =>
  Effect.gen(function* () {
    const place = yield* runFiles(session.id)
    const [files, sandbox, { home }, { root }] = yield* Effect.all([Files, Sandbox, Installation, Project])
    const [user, policy, excludes] = yield* Effect.all(
      [userSettings(session), policyOfSession(session), usersExcludes],
      {
        concurrency: 3
      }
    )
    const [cwd, agentHome] = yield* Effect.all([workingFolder(session), homeOf(session.launcher)])
    const [gitDir = ""] = policy.writable
    yield* files.write(
      place.shellStart,
      shellStart({
        worktree: session.worktree,
        folders: protectedFolders(session),
        gitDir,
        usersExcludes: excludes,
        usersScript: yield* usersVariable(startVariable, user.all),
        variables: policy.variables,
        sandboxScript: sandbox.shellStart.file
      })
    )
    const programs = yield* confinePrograms(session, policy, user.all, agentHome)

    // These variables are given as settings too, since spex's settings outrank the variables in a project's settings.
    const env = {
      SPEX_HOME: home,
      ...sessionVariables(session, root),
      [runVariable]: run,
      [observingVariable]: isTrial ? "1" : "",
      [startVariable]: place.shellStart,
      [prefixVariable]: place.wrapper,
      CLAUDE_CODE_TMPDIR: policy.temp,
      // Hooks run where the last command left off, and have to run in the worktree to find their session.
      CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1"
    }
    const settings = {
      ...hookSettings(gateBindings),
      env,
      ...programs.settings,
      ...(yield* sandboxSettings(policy, user.all, {
        wrapper: place.wrapper,
        conversation: conversationsIn(yield* files.realPath(agentHome), cwd)
      })),
      crossSessionInbound: "refuse"
    }
    yield* files.write(place.settings, storedText(merged(user.carried, settings)))

    const { model, effort, mode } = session.launcher.settings
    return {
      argv: [
        ...(yield* currentCommand(session)),
        ...["--settings", place.settings, "--permission-mode", modeFor(mode, user.all)],
        ...(isTrial ? [] : programs.args),
        ...(model === undefined ? [] : [`--model=${model}`]),
        ...(effort === undefined ? [] : [`--effort=${effort}`])
      ],
      cwd,
      hosts: policy.hosts,
      // Claude Code looks elsewhere for the user's login when this variable is set, so it is left out for the usual
      // folder.
      env: { ...env, ...(agentHome !== (yield* usualHome) && { [homeVariable]: agentHome }) }
    }
  })

/** The command that opens the session's conversation. */
export const invocation = (session: Session, run: string, isSaved: boolean) =>
  Effect.gen(function* () {
    const { argv, hosts, ...place } = yield* configured(session, run, { isTrial: false })
    const duties = contract((yield* HookPlane).workerCommand, session, hosts)
    const conversation = [isSaved ? "--resume" : "--session-id", session.agent.nativeId ?? ""]
    return { argv: [...argv, "--append-system-prompt", duties, ...conversation], ...place } satisfies HostedSpawn
  })
