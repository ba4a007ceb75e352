import { Effect, Predicate, Record, Schema } from "effect"
import { firstIssue } from "../../domain/decode.ts"
import { RpcFailed } from "../../domain/errors/index.ts"
import type { UserConfig } from "../../services/index.ts"
import { built, type Reply, replies } from "./protocol.ts"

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

const overlay = (under: unknown, over: unknown): unknown =>
  Predicate.isRecord(under) && Predicate.isRecord(over) ? Record.union(under, over, overlay) : over

/** As in Codex, the later layer's way of choosing a sandbox replaces the earlier one's. */
export const withProfile = ({ config }: Reply<"config/read">, profile: Readonly<Record<string, unknown>>) => {
  const under = "default_permissions" in profile ? { ...config, sandbox_mode: null } : config
  return Schema.decodeUnknown(built(replies["config/read"]))({ config: overlay(under, profile) }).pipe(
    Effect.mapBoth({
      onSuccess: userConfigOf,
      onFailure: (cause) =>
        new RpcFailed({ method: "config/read", detail: `in the profile, ${firstIssue(cause).detail}`, cause })
    })
  )
}
