import { Record } from "effect"
import type { UserConfig } from "../../services/index.ts"
import type { Reply } from "./protocol.ts"

/** A rule is an access, or a table of them by relative path. */
const hasAccess = (rule: unknown, access: ReadonlyArray<unknown>): boolean =>
  typeof rule === "object" && rule !== null
    ? Object.values(rule).some((inner) => hasAccess(inner, access))
    : access.includes(rule)

export const userConfigOf = ({ config }: Reply<"config/read">): UserConfig => ({
  sandboxMode: config.sandbox_mode ?? null,
  neverAsks: config.approval_policy === "never",
  workspaceWrite: {
    roots: config.sandbox_workspace_write?.writable_roots ?? [],
    network: config.sandbox_workspace_write?.network_access ?? false,
    noSlashTmp: config.sandbox_workspace_write?.exclude_slash_tmp ?? false,
    noTmpdir: config.sandbox_workspace_write?.exclude_tmpdir_env_var ?? false
  },
  defaultProfile: config.default_permissions ?? null,
  profiles: Record.map(config.permissions ?? {}, (one) => ({
    extends: one.extends ?? null,
    grantsWrite: hasAccess(one.filesystem, ["write"]),
    deniesReading: hasAccess(one.filesystem, ["deny", "none"])
  })),
  developerInstructions: config.developer_instructions ?? null,
  projectTrust: Record.map(config.projects ?? {}, (project) => project.trust_level ?? null),
  hookKeys: Object.keys(config.hooks?.state ?? {})
})
