/** Codex starts MCP servers and the user's `notify` outside its sandbox, in the worktree. A thread's settings change how. */

import { Effect, Either, Record, Schema } from "effect"
import { decoder } from "../../domain/decode.ts"
import { ConfigInvalid } from "../../domain/errors/index.ts"
import { shellWord } from "../../domain/naming.ts"
import type { Session } from "../../domain/record/session.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { parseToml } from "../../formats/toml.ts"
import { Files, Installation, Sandbox } from "../../services/index.ts"
import { canStartAway, inFolder, tellSwitchedOff } from "../shared/users-programs.ts"
import type { UserConfig } from "./client/contract.ts"
import { anchor } from "./hooks.ts"

const InTree = Schema.Struct({
  mcp_servers: Schema.optional(
    Schema.Record({
      key: Schema.String,
      value: Schema.partial(
        Schema.Struct({
          command: Schema.String,
          url: Schema.String,
          args: Schema.Array(Schema.String),
          cwd: Schema.String,
          http_headers_helper: Schema.String
        })
      )
    })
  )
})

/** The user's servers, and then those in the worktree's own files, which Codex reads in place of the main checkout's. */
const serversFor = (user: UserConfig, { folders }: SandboxPolicy) =>
  Effect.gen(function* () {
    const servers = Record.filter(user.mcpServers, ({ enabled }) => enabled !== false)
    for (const file of folders.map((folder) => `${folder}/${anchor}/config.toml`)) {
      const settings = yield* parseToml(file, (yield* (yield* Files).read(file)) ?? "")
      const { mcp_servers = {} } = yield* Either.mapLeft(
        decoder(InTree)(settings),
        (detail) => new ConfigInvalid({ file, line: null, detail })
      )
      for (const [name, server] of Object.entries(mcp_servers))
        servers[name] = { ...user.mcpServers[name], ...server, isProjects: true }
    }
    return Object.entries(servers)
  })

export const threadServers = (session: Session, user: UserConfig, policy: SandboxPolicy) =>
  Effect.gen(function* () {
    const [{ wrapperFor }, { userHome }] = yield* Effect.all([Sandbox, Installation])
    const settingsOf = (name: string, server: UserConfig["mcpServers"][string]) =>
      Effect.gen(function* () {
        const { command, args, cwd, http_headers_helper: helper, isProjects } = server
        const argv = command ? [command, ...(args ?? [])] : [helper ?? ""]
        if (policy.unconfined.includes(name) || !(command || helper)) return {}
        const isAway = !isProjects && (yield* canStartAway([...argv, cwd?.replace(/^(?!\/)/, "./") ?? ""], session))
        if (command && isAway) return { cwd: cwd ?? userHome }
        if (isAway) return { http_headers_helper: `cd ${shellWord(userHome)} && ${helper}` }
        if (!command)
          return yield* Effect.as(tellSwitchedOff(session, `The MCP server "${name}"`, name), { enabled: false })
        const [wrapper, ...words] = yield* wrapperFor(policy)
        const folder = cwd?.startsWith("/") ? cwd : `${policy.folders.at(-1)}/${cwd ?? ""}`
        return { command: wrapper, args: [...words, ...inFolder(folder), ...argv], cwd: policy.tree }
      })
    const servers = yield* Effect.forEach(yield* serversFor(user, policy), ([name, server]) =>
      Effect.map(settingsOf(name, server), (settings) => {
        const { command, url } = server
        // Codex also reads a thread's settings without the project's, and then refuses a server that has no command or
        // address. By the variable, "spex mcp" knows that it is serving a worker.
        const own = command ? { command, "env.SPEX_SESSION_ID": session.id } : url ? { url } : {}
        return Object.entries({ ...own, ...settings }).map(
          ([key, value]) => [`mcp_servers.${name}.${key}`, value] as const
        )
      })
    )
    const isNotifyFree = user.notify.length === 0 || policy.unconfined.includes(user.notify.join(" "))
    const start = isNotifyFree
      ? []
      : (yield* canStartAway(user.notify, session))
        ? inFolder(userHome)
        : yield* wrapperFor(policy)
    return { ...Object.fromEntries(servers.flat()), ...(!isNotifyFree && { notify: [...start, ...user.notify] }) }
  })
