import type { CommitAccess, ThreadSettings, UserConfig } from "../../services/index.ts"

const profile = "spex-session"
const workspace = ":workspace"

const each = <A>(paths: ReadonlyArray<string>, value: A) => Object.fromEntries(paths.map((path) => [path, value]))

export const shellVariables = (variables: Readonly<Record<string, string>>) =>
  Object.fromEntries(Object.entries(variables).map(([name, value]) => [`shell_environment_policy.set.${name}`, value]))

/** Turns Codex's older sandbox settings into a permission profile. */
const fromSandboxMode = ({ workspaceWrite }: UserConfig) => ({
  extends: workspace,
  workspace_roots: each(workspaceWrite.roots, true),
  network: { enabled: workspaceWrite.network },
  filesystem: each(
    [...(workspaceWrite.noSlashTmp ? [":slash_tmp"] : []), ...(workspaceWrite.noTmpdir ? [":tmpdir"] : [])],
    "read"
  )
})

/** Whether a profile lets the agent write anything. Codex refuses a cycle, and `seen` keeps it from hanging us first. */
const writes = (user: UserConfig, name: string, seen: ReadonlyArray<string> = []): boolean => {
  const own = seen.includes(name) ? undefined : user.profiles[name]
  return (
    name === workspace ||
    own?.grantsWrite === true ||
    (own?.extends != null && writes(user, own.extends, [...seen, name]))
  )
}

/** Whether a profile keeps the agent from reading some files. Codex's own profiles, which start with a colon, don't. */
const hidesFiles = (user: UserConfig, name: string, seen: ReadonlyArray<string> = []): boolean => {
  const own = seen.includes(name) ? undefined : user.profiles[name]
  if (own === undefined) return false
  return own.deniesReading || own.extends === null || hidesFiles(user, own.extends, [...seen, name])
}

/**
 * The user's own sandbox, plus what a commit needs. That takes a permission profile: writable roots can't keep a file
 * inside them read-only, and Codex runs `git status` in the worktree, outside the sandbox, with whatever settings the
 * worktree's git folder points to. A sandbox that writes nothing, or everything, is left as it is.
 *
 * `roots` become workspace roots beside the thread's own folder. Codex keeps `.git` and `.codex` read-only in each root,
 * and it reads settings from every folder between the worktree and the thread's, so each of those has to be one.
 */
export const sandboxSettings = (
  chosen: string | null,
  user: UserConfig,
  { writable, sealed, readable, variables }: CommitAccess,
  roots: ReadonlyArray<string> = []
): Pick<ThreadSettings, "sandbox" | "permissions" | "config"> => {
  // As in Codex, a sandbox mode from anywhere wins over a default profile.
  const mode = chosen ?? user.sandboxMode
  const parent = mode === null ? user.defaultProfile : null
  if (parent === null ? (mode ?? "workspace-write") !== "workspace-write" : !writes(user, parent)) {
    return { sandbox: chosen, permissions: null, config: {} }
  }
  const base = parent === null ? fromSandboxMode(user) : { extends: parent, workspace_roots: {}, filesystem: {} }
  // The user's own profile may hide everything that it doesn't name.
  const shown = parent !== null && hidesFiles(user, parent) ? each(readable, "read") : {}
  const filesystem = { ...shown, ...base.filesystem, ...each(writable, "write"), ...each(sealed, "read") }
  const workspace_roots = { ...base.workspace_roots, ...each(roots, true) }
  const config = { [`permissions.${profile}`]: { ...base, workspace_roots, filesystem }, ...shellVariables(variables) }
  return { sandbox: null, permissions: profile, config }
}
