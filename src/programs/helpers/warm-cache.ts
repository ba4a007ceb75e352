/** When a run on the base fills the cache that sessions and checks start from. */

import { Effect } from "effect"
import { fingerprint } from "../../domain/naming.ts"
import { dependencyFiles } from "../../domain/project-commands.ts"
import { Git, logFailure, Project, SessionStore, ToolCaches } from "../../services/index.ts"

/** Names what a commit downloads. Null unless it is the main checkout's, the only one whose run may fill the warm cache. */
export const dependenciesOfBase = (commit: string) =>
  Effect.gen(function* () {
    const git = yield* Git
    if ((yield* git.position((yield* Project).root)).commit !== commit) return null
    const files = yield* git.filesNamed(commit, dependencyFiles)
    return { hasAny: files.length > 0, name: fingerprint(files.join("\n")) }
  })

/** Keeps what `setup` has downloaded in a tree that no worker has had yet, unless the warm cache has it, or is in use. */
export const warmFromSetup = (tree: string, commit: string) =>
  Effect.gen(function* () {
    const [caches, dependencies] = yield* Effect.all([ToolCaches, dependenciesOfBase(commit)])
    const isStale = Effect.map(caches.warm, (warm) => warm?.dependencies !== dependencies?.name)
    if (!dependencies?.hasAny || !(yield* isStale)) return
    yield* (yield* SessionStore).lock("landing", 0)
    const checkedWith = (yield* caches.warm)?.checkedWith ?? null
    if (yield* isStale) yield* caches.keep(tree, { dependencies: dependencies.name, checkedWith })
  }).pipe(
    Effect.scoped,
    Effect.catchTag("TicketHeld", () => Effect.void),
    logFailure("Filling the warm cache")
  )
