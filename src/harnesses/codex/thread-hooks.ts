/**
 * A session runs the main checkout's hooks. Codex would read the worktree's own file, which may be uncommitted, left out
 * by a sparse checkout or changed by the branch. So the hooks go into the thread's configuration, with their trust.
 */

import { Effect, Predicate } from "effect"
import { hookCommand } from "../../domain/hook-command.ts"
import { parseJson, valueAt } from "../../formats/json-text.ts"
import { Files, Git, Project } from "../../services/index.ts"
import type { Connection, HookListing } from "./client/contract.ts"
import { anchor, bindings, hooksFile, isOurs, requireRunnableHooks, surfaceId } from "./hooks.ts"
import { inlineToml } from "./overrides.ts"
import { privateServer } from "./private-server.ts"

/** What Codex calls the source of hooks that come from a thread's configuration or the command line. */
export const givenHooks = "/<session-flags>/config.toml"

/** TOML has no null. */
export const withoutNulls = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value, (_, one: unknown) => one ?? undefined))

/** A sparse checkout can leave the committed file out of the main checkout too. */
const isLeftOut = Effect.gen(function* () {
  const path = `${(yield* Project).root}/${hooksFile}`
  return !(yield* (yield* Files).exists(path)) && (yield* (yield* Git).isTracked(hooksFile))
})

const ourHooks = Object.fromEntries(
  bindings.map(({ event, group, hook }) => [
    event,
    [{ ...group, hooks: [{ type: "command", command: hookCommand(surfaceId, event), ...hook }] }]
  ])
)

const hooksInFile = Effect.gen(function* () {
  const path = `${(yield* Project).root}/${hooksFile}`
  const text = yield* (yield* Files).read(path)
  if (text === null) return (yield* isLeftOut) ? ourHooks : {}
  const hooks = withoutNulls(valueAt(yield* parseJson(path, text), ["hooks"]) ?? {})
  return Predicate.isRecord(hooks) ? hooks : {}
})

/** The folder that holds a bare repository. Codex looks for a worktree's hooks there, and not in any worktree. */
const bareContainer = Effect.gen(function* () {
  const { root, commonDir } = yield* Project
  const container = commonDir.slice(0, commonDir.lastIndexOf("/"))
  return container !== root && (yield* (yield* Files).exists(`${container}/.git`)) ? container : null
})

/** A private server that has the hooks on its command line. Null if Codex finds them in the main checkout by itself. */
export const serverGivenHooks = (listing: HookListing, command: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const { root } = yield* Project
    const readsOurFile = listing.hooks.some(({ key }) => key.startsWith(`${root}/${hooksFile}:`))
    if (readsOurFile || ((yield* bareContainer) === null && !(yield* isLeftOut))) return null
    return yield* privateServer([...command, "-c", `hooks=${inlineToml(yield* hooksInFile)}`])
  })

/** The hooks that apply in the main checkout, with the hashes that Codex trusts them by. */
export const projectHooks = (connection: Connection, command: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const listing = yield* connection.listHooks((yield* Project).root)
    const given = yield* serverGivenHooks(listing, command)
    if (given === null) return listing
    const { hooks, problems } = yield* given.listHooks("/")
    // The user can't have reviewed a file that Codex never showed them, so only spex's own hooks in it run.
    return { problems, hooks: hooks.map((hook) => (isOurs(hook) ? { ...hook, trusted: true } : hook)) }
  }).pipe(Effect.scoped)

/** What a hook of the main checkout's is called in a session's thread. The user's own keep their names. */
export const keyInThread = (key: string, root: string, worktree: string) =>
  key
    .replace(`${root}/${hooksFile}:`, () => `${givenHooks}:`)
    .replace(`${root}/${anchor}/`, () => `${worktree}/${anchor}/`)

/** The `hooks` of a thread's configuration. It trusts spex's own, and those that the user trusts in the main checkout. */
export const threadHooks = (listing: HookListing, worktree: string) =>
  Effect.gen(function* () {
    const { root } = yield* Project
    yield* requireRunnableHooks(listing)
    const state = listing.hooks
      .filter((hook) => hook.enabled && (hook.trusted || isOurs(hook)))
      .filter(({ key }) => key.startsWith(`${root}/${anchor}/`) || key.startsWith(givenHooks))
      .map(({ key, hash }) => [keyInThread(key, root, worktree), { trusted_hash: hash }] as const)
    return { events: yield* hooksInFile, state: Object.fromEntries(state) }
  })

/** Set when a Codex that the user starts here would not find spex's hooks. */
export const selfStartedLimit = (connection: Connection) =>
  Effect.gen(function* () {
    const [{ root }, container] = yield* Effect.all([Project, bareContainer])
    if (container === null || (yield* connection.listHooks(root)).hooks.some(isOurs)) return null
    return {
      detail: `Sessions are governed, but a Codex that you start yourself is not: it reads its hooks from ${container}.`,
      remedy: `To govern it too, link ${container}/${anchor} to ${root}/${anchor}, and trust the hooks in Codex.`
    }
  })
