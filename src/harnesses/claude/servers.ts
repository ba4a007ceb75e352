/** The user's MCP servers, in a session. A project's own go through the wrapper like any hook. */

import { Effect, Predicate } from "effect"
import { shellWord } from "../../domain/naming.ts"
import type { Session } from "../../domain/record/session.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { Installation, Project } from "../../services/index.ts"
import { canStartAway, tellSwitchedOff } from "../shared/users-programs.ts"
import { homeOf, usualHome } from "./home.ts"
import type { Settings } from "./user-settings.ts"
import { merged, readSettings, valueIn } from "./user-settings.ts"

const table = (value: unknown): Settings => (Predicate.isRecord(value) ? value : {})

const texts = (value: unknown) => (Array.isArray(value) ? value.filter(Predicate.isString) : [])

/**
 * Gives the servers to pass on the command line, which replace those of the same names, the project's servers to switch
 * off, and the commands that the wrapper has to let through. Those of the main checkout's local scope are among them,
 * since Claude Code looks for them under another path in a session.
 */
export const serversFor = (session: Session, policy: SandboxPolicy) =>
  Effect.gen(function* () {
    const [{ root }, { userHome }, home] = yield* Effect.all([Project, Installation, homeOf(session.launcher)])
    const state = yield* readSettings(`${home === (yield* usualHome) ? userHome : home}/.claude.json`)
    const local = table(valueIn(state, "projects", root))
    const inProject = merged(
      ...(yield* Effect.forEach(policy.folders, (one) => readProjectServers(`${one}/.mcp.json`)))
    )
    const scopes = [
      [state.mcpServers, true],
      [inProject, false],
      [local.mcpServers, true]
    ] as const
    const all = new Map(
      scopes.flatMap(([servers, isUsers]) =>
        Object.entries(table(servers)).map(([name, server]) => [name, { server: table(server), isUsers }] as const)
      )
    )
    const off = new Set([...texts(local.disabledMcpServers), ...texts(local.disabledMcpjsonServers)])
    const given: Record<string, unknown> = {}
    const free = new Map<string, string>()
    for (const [name, { server, isUsers }] of all) {
      if (off.has(name)) continue
      const { command, headersHelper } = server
      const argv = typeof command === "string" ? [command, ...texts(server.args)] : texts([headersHelper])
      const isNamed = policy.unconfined.includes(name)
      const isAway = isUsers && !isNamed && (yield* canStartAway(argv, session))
      if (typeof command === "string" && (isNamed || isAway)) {
        // The wrapper knows the server by its whole command. Its own words may name variables, which Claude Code fills
        // in, so they travel in variables too.
        const words = argv.map((_, index) => `"$SPEX_WORD_${index}"`).join(" ")
        const marker = `spex-server-${free.size}`
        const env = {
          ...table(server.env),
          ...Object.fromEntries(argv.map((word, index) => [`SPEX_WORD_${index}`, word]))
        }
        given[name] = { ...server, command: marker, args: [], env }
        free.set(marker, `${isAway ? `cd ${shellWord(userHome)} && ` : ""}exec ${words}`)
      } else if (typeof headersHelper === "string" && !isNamed) {
        if (isAway) given[name] = { ...server, headersHelper: `cd ${shellWord(userHome)} && ${headersHelper}` }
        else {
          off.add(name)
          yield* tellSwitchedOff(session, `The MCP server "${name}"`, name)
        }
      } else if (isUsers) given[name] = server
    }
    return { given, free, off: [...off].filter((name) => all.has(name)), any: all.size > 0 }
  })

/** Claude Code goes on without a `.mcp.json` that it can't read, and `exec` may have left a folder in its place. */
const readProjectServers = (file: string) =>
  Effect.match(readSettings(file), { onSuccess: ({ mcpServers }) => table(mcpServers), onFailure: () => ({}) })
