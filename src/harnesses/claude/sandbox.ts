/** The sandbox policy as Claude Code's settings. Its lists add to the user's own, and its denials outrank them. */

import { Effect, Predicate } from "effect"
import type { FileFailed } from "../../domain/errors/index.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { isInside } from "../../domain/sandbox/policy.ts"
import { Files, Installation, Project, Sandbox } from "../../services/index.ts"
import type { Settings } from "./user-settings.ts"
import { valueIn } from "./user-settings.ts"

/** These would move the agent out of its worktree, wake it when nothing is resident, or find the user's other agents. */
const withheldTools = ["EnterWorktree", "ExitWorktree", "CronCreate", "ScheduleWakeup", "ListAgents"]

const rules = (tool: string, paths: ReadonlyArray<string>, below = "") =>
  paths.map((path) => `${tool}(/${path}${below})`)

/**
 * The sandbox confines only the shell. The tools that read and edit files go by these rules, which outrank any rule
 * that allows. A rule has no exceptions, so in a hidden folder that holds something of the session's own, the other
 * entries are named. There may be hundreds, and the sandbox mounts each that is denied, so those are asked about.
 */
const permissionRules = (policy: SandboxPolicy, hidden: ReadonlyArray<string>, conversation: string) =>
  Effect.gen(function* () {
    const [{ list }, { home }, { root, commonDir, stateDir }] = yield* Effect.all([Files, Installation, Project])
    const own = [policy.tree, ...policy.writable, conversation]
    const isOwn = (path: string) => own.some((one) => isInside(one, path))
    /** What lies beside the session's own folders, at any depth. */
    const othersIn = (folder: string): Effect.Effect<ReadonlyArray<string>, FileFailed> =>
      own.includes(folder)
        ? Effect.succeed([])
        : Effect.flatMap(list(folder), (names) =>
            Effect.forEach(
              names.map((name) => `${folder}/${name}`),
              (path) => (isOwn(path) ? othersIn(path) : Effect.succeed([path]))
            )
          ).pipe(Effect.map((entries) => entries.flat()))
    const besideOwn = (yield* Effect.forEach(
      [home, ...hidden.filter((path) => isOwn(path) && !isInside(path, home))],
      othersIn
    )).flat()
    const isStore = (path: string) => [home, stateDir].includes(path.slice(0, path.lastIndexOf("/")))
    const [store, others] = [besideOwn.filter(isStore), besideOwn.filter((path) => !isStore(path))]
    return {
      additionalDirectories: [policy.tree, policy.temp],
      deny: [
        ...withheldTools,
        ...rules("Edit", store),
        ...rules("Edit", policy.writesTree ? [] : [policy.tree], "/**"),
        ...rules(
          "Read",
          hidden.filter((path) => !isOwn(path))
        )
      ],
      ask: [...rules("Edit", [root, commonDir, ...others], "/**"), ...rules("Read", others)]
    }
  })

/** `wrapper` runs inside the sandbox too. `conversation` is the folder in which Claude Code keeps this one's long outputs. */
export const sandboxSettings = (
  policy: SandboxPolicy,
  own: Settings,
  { wrapper, conversation }: { wrapper: string; conversation: string }
) =>
  Effect.gen(function* () {
    const [sandbox, { home }] = yield* Effect.all([Sandbox, Installation])
    const hidden = yield* sandbox.hiddenOneByOne(policy)
    const variables = valueIn(own, "env")
    const secrets = sandbox.hiddenVariables(policy, Predicate.isRecord(variables) ? variables : {})
    return {
      permissions: yield* permissionRules(policy, hidden, conversation),
      sandbox: {
        enabled: true,
        failIfUnavailable: true,
        autoAllowBashIfSandboxed: valueIn(own, "sandbox", "autoAllowBashIfSandboxed") !== false,
        filesystem: {
          disabled: false,
          allowWrite: [policy.tree, ...policy.writable],
          // Claude Code runs git outside the sandbox, with whatever settings these files point to.
          denyWrite: [...policy.sealed, ...(policy.writesTree ? [] : [policy.tree])],
          denyRead: [home, ...hidden.filter((path) => !isInside(path, home))],
          allowRead: [policy.tree, ...policy.writable, ...policy.readable, wrapper, conversation]
        },
        // A name that Claude Code doesn't take would keep it from starting.
        credentials: {
          envVars: secrets.filter((name) => /^[A-Za-z_]\w*$/.test(name)).map((name) => ({ name, mode: "deny" }))
        },
        network: {
          // A name that leads to this machine is refused unless its address is listed too.
          allowedDomains: yield* sandbox.withLocalAddresses(policy.hosts),
          // Otherwise any other host is a request, which waits for a person.
          strictAllowlist: true,
          allowLocalBinding: true
        }
      }
    }
  })
