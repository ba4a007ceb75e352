/** The sandbox policy as a Codex permission profile, on top of the user's own sandbox. */

import { Record } from "effect"
import { partsOf } from "../../domain/sandbox/hosts.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { isInside } from "../../domain/sandbox/policy.ts"
import { matchesName, secretNames } from "../../domain/sandbox/secrets.ts"
import type { ThreadSettings, UserConfig } from "./client/contract.ts"

const profile = "spex-session"
const [workspace, readOnly] = [":workspace", ":read-only"]

/** Without this feature, Codex ignores a profile's hosts and opens the whole network. */
export const proxyFeature = "network_proxy"

/** The folders in which Codex keeps what its threads said and saw. It makes each when it first needs it. */
export const conversationFolders = ["sessions", "archived_sessions", "shell_snapshots"]

const each = <A>(paths: ReadonlyArray<string>, value: A) => Object.fromEntries(paths.map((path) => [path, value]))

export const shellVariables = (variables: Readonly<Record<string, string>>) =>
  Object.fromEntries(Object.entries(variables).map(([name, value]) => [`shell_environment_policy.set.${name}`, value]))

type Profile = UserConfig["profiles"][string]

/** A profile of the user's and those that it extends. Codex refuses a cycle, and `seen` keeps it from hanging us first. */
const lineage = (user: UserConfig, name: string | null, seen: ReadonlyArray<string> = []): ReadonlyArray<Profile> => {
  const own = name === null || seen.includes(name) ? undefined : user.profiles[name]
  return own === undefined ? [] : [own, ...lineage(user, own.extends, [...seen, name ?? ""])]
}

/** The user's own sandbox, whether they chose it by a mode or by a profile. Null if they have switched it off. */
export const usersSandbox = (chosen: string | null, user: UserConfig) => {
  // As in Codex, a sandbox mode from anywhere wins over a default profile.
  const mode = chosen ?? user.sandboxMode
  const parent = (mode === null ? user.defaultProfile : null) ?? `:${(mode ?? "workspace").replace("-write", "")}`
  const own = lineage(user, parent)
  const root = own.length === 0 ? parent : (own.at(-1)?.extends ?? null)
  if (root !== null && root !== workspace && root !== readOnly) return null
  const isMode = mode !== null || user.defaultProfile === null
  return {
    parent,
    writes: root === workspace || own.some(({ grantsWrite }) => grantsWrite),
    hidesFiles: root === null || own.some(({ deniesReading }) => deniesReading),
    roots: isMode ? user.workspaceWrite.roots : [],
    network: isMode ? user.workspaceWrite.network : (own.find(({ network }) => network !== null)?.network ?? null),
    domains: own.flatMap(({ domains }) => Object.entries(domains))
  }
}

type UsersSandbox = NonNullable<ReturnType<typeof usersSandbox>>

/** Whether the user has said anything of the network stands: off, open, or a denied host. Codex ignores ports. */
const networkFor = ({ network, domains }: UsersSandbox, { hosts }: SandboxPolicy) => {
  if (network === false || (network === true && domains.length === 0)) return { network: { enabled: network } }
  const denied = domains.flatMap(([pattern, rule]) => (rule === "deny" ? [pattern.replace(/^\*\*\./, "*")] : []))
  const names = hosts.map((host) => partsOf(host).name).filter((name) => !matchesName(denied, name))
  return { network: { enabled: true, allow_local_binding: true, domains: each(names, "allow") } }
}

export interface Hidden {
  /** One by one, since Codex shows nothing inside a hidden folder to be read, and nothing at all to an approved command. */
  readonly paths: ReadonlyArray<string>
  /** Exact names, beside those that look secret by their name alone. */
  readonly variables: ReadonlyArray<string>
  /** The values of those that look secret and are to stay. */
  readonly kept: Readonly<Record<string, string>>
}

/** A thread's list replaces the user's own. The server's variables may differ from this process's, hence the patterns. */
const environmentFor = ({ hiddenVariables: own }: UserConfig, { variables, kept }: Hidden) => {
  const patterns = [
    ...new Set([...own.patterns, ...secretNames, ...variables.filter((name) => !matchesName(secretNames, name))])
  ]
  return {
    ...(own.asFilters
      ? each(
          patterns.map((pattern) => `shell_environment_policy.filters.${pattern}`),
          "exclude"
        )
      : { "shell_environment_policy.exclude": patterns }),
    ...shellVariables(Record.filter(kept, (_, name) => !matchesName(own.patterns, name)))
  }
}

/**
 * That takes a permission profile: writable roots can't keep a file inside them read-only, and Codex runs `git status`
 * in the worktree, outside the sandbox, with whatever settings the worktree's git folder points to.
 *
 * Codex keeps `.git` and `.codex` read-only in each workspace root, and it reads settings from every folder between the
 * worktree and the thread's, so each of those has to be one.
 */
export const sandboxSettings = (
  users: UsersSandbox,
  user: UserConfig,
  policy: SandboxPolicy,
  hidden: Hidden
): Pick<ThreadSettings, "sandbox" | "permissions" | "config"> => {
  const writing = users.writes && {
    workspace_roots: each([...users.roots, ...(policy.folders.length > 1 ? policy.folders : [])], true),
    ...networkFor(users, policy)
  }
  const filesystem = {
    // The user's own profile may hide everything that it doesn't name.
    ...(users.hidesFiles && each(policy.readable, "read")),
    ...each(hidden.paths, "deny"),
    ...(users.writes && {
      // The machine's temp folder is shared with every other session, and with the user's own programs.
      ":slash_tmp": "read",
      ":tmpdir": "read",
      ...(!policy.writesTree && { ":workspace_roots": { ".": "read" } }),
      ...each(policy.writable, "write"),
      ...each(
        policy.sealed.filter((path) => !isInside(path, policy.tree)),
        "read"
      )
    })
  }
  const config = {
    [`permissions.${profile}`]: { extends: users.parent, ...writing, filesystem },
    // Codex can't say which features a thread has unless its settings name the profile too.
    default_permissions: profile,
    ...(writing && "domains" in writing.network && { [`features.${proxyFeature}`]: true }),
    // Codex looks for the project's top from inside the sandbox, where each workspace root seems to have a `.git`.
    ...(policy.folders.length > 1 && { project_root_markers: [`../${policy.tree.split("/").at(-1)}/.git`] }),
    ...environmentFor(user, hidden)
  }
  return { sandbox: null, permissions: profile, config }
}
