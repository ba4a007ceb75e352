import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect, Either, Predicate, Record, Schema } from "effect"
import { firstIssue } from "../../../domain/decode.ts"
import { RpcFailed } from "../../../domain/errors/index.ts"
import { realPath } from "../../../layers/files.ts"
import { codeOf } from "../../../layers/node/disk.ts"
import type { UserConfig } from "./contract.ts"
import { built, type Reply, replies } from "./protocol.ts"

/** A rule is an access, or a table of them by relative path. */
const hasAccess = (rule: unknown, access: ReadonlyArray<unknown>): boolean =>
  typeof rule === "object" && rule !== null
    ? Object.values(rule).some((inner) => hasAccess(inner, access))
    : access.includes(rule)

const networkAccess = "sandbox_workspace_write.network_access"

export const userConfigOf = ({ config, origins }: Reply<"config/read">): UserConfig => ({
  sandboxMode: config.sandbox_mode ?? null,
  neverAsks: config.approval_policy === "never",
  workspaceWrite: {
    roots: config.sandbox_workspace_write?.writable_roots ?? [],
    // Codex reports false for a table that says nothing of the network.
    network: config.sandbox_workspace_write?.network_access || (origins?.[networkAccess] ? false : null)
  },
  defaultProfile: config.default_permissions ?? null,
  profiles: Record.map(config.permissions ?? {}, (one) => ({
    extends: one.extends ?? null,
    grantsWrite: hasAccess(one.filesystem, ["write"]),
    deniesReading: hasAccess(one.filesystem, ["deny", "none"]),
    network: one.network?.enabled ?? null,
    domains: one.network?.domains ?? {}
  })),
  hiddenVariables: {
    patterns:
      config.shell_environment_policy?.exclude ??
      Object.keys(Record.filter(config.shell_environment_policy?.filters ?? {}, (rule) => rule === "exclude")),
    asFilters: config.shell_environment_policy?.filters != null && config.shell_environment_policy.exclude == null
  },
  mcpServers: Record.map(config.mcp_servers ?? {}, (server, name) => ({
    ...server,
    isProjects: Object.entries(origins ?? {}).some(
      ([key, origin]) => key.startsWith(`mcp_servers.${name}.`) && origin.name.type === "project"
    )
  })),
  notify: config.notify ?? [],
  developerInstructions: config.developer_instructions ?? null,
  projectTrust: Record.map(config.projects ?? {}, (project) => project.trust_level ?? null),
  hookKeys: Object.keys(config.hooks?.state ?? {})
})

const refusalToWrite = (path: string) =>
  Either.getOrNull(Either.flip(Either.try({ try: () => fs.accessSync(path, fs.constants.W_OK), catch: codeOf })))

/** Codex follows a link, and replaces the file that it leads to, whatever that file's own permissions. */
export const readOnlyConfigIn = (home: string) => {
  const file = join(home, "config.toml")
  const real = realPath(file)
  const isLocked = ["EACCES", "EROFS", "EPERM"].includes(refusalToWrite(dirname(real)) ?? "")
  return isLocked || ["EROFS", "EPERM"].includes(refusalToWrite(real) ?? "") ? file : null
}

const overlay = (under: unknown, over: unknown): unknown =>
  Predicate.isRecord(under) && Predicate.isRecord(over) ? Record.union(under, over, overlay) : over

/** As in Codex, the later layer's way of choosing a sandbox replaces the earlier one's. */
export const withProfile = ({ config, origins }: Reply<"config/read">, profile: Readonly<Record<string, unknown>>) => {
  const under = "default_permissions" in profile ? { ...config, sandbox_mode: null } : config
  const setsNetwork = Predicate.hasProperty(profile.sandbox_workspace_write, "network_access")
  const inProfile = setsNetwork ? { [networkAccess]: { name: { type: "user" } } } : {}
  return Schema.decodeUnknown(built(replies["config/read"]))({
    config: overlay(under, profile),
    origins: { ...origins, ...inProfile }
  }).pipe(
    Effect.mapBoth({
      onSuccess: userConfigOf,
      onFailure: (cause) =>
        new RpcFailed({ method: "config/read", detail: `in the profile, ${firstIssue(cause).detail}`, cause })
    })
  )
}
