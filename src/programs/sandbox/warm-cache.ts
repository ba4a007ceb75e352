/** When a run on the base fills the cache that sessions and checks start from. */

import { Effect } from "effect"
import { fingerprint } from "../../domain/naming.ts"
import { dependencyFiles } from "../../domain/project-commands.ts"
import type { Actor } from "../../domain/record/standing.ts"
import type { WarmCache } from "../../services/index.ts"
import { Git, Locks, logFailure, Project, ToolCaches } from "../../services/index.ts"

/** Names what a commit downloads. Null unless it is the main checkout's, the only one whose run may fill the warm cache. */
export const dependenciesOfBase = (commit: string) =>
  Effect.gen(function* () {
    const git = yield* Git
    if ((yield* git.position((yield* Project).root)).commit !== commit) return null
    const files = yield* git.filesNamed(commit, dependencyFiles)
    return { hasAny: files.length > 0, name: fingerprint(files.join("\n")) }
  })

/** Whoever runs a check holds their own of these locks. */
export const checkLocks = { user: "landing", spex: "queue-check" } as const

/** A running check reads the warm cache, so that is replaced only if none does. `checking` holds its own lock already. */
export const keepUnlessInUse = (tree: string, filledFor: WarmCache, checking: Actor | null) =>
  Effect.gen(function* () {
    for (const [by, name] of Object.entries(checkLocks)) if (by !== checking) yield* (yield* Locks).lock(name, 0)
    yield* (yield* ToolCaches).keep(tree, filledFor)
  }).pipe(
    Effect.scoped,
    Effect.catchTag("TicketHeld", () => Effect.void),
    logFailure("Filling the warm cache")
  )

/** Keeps what `setup` has downloaded in a tree that no worker has had yet, unless the warm cache has it, or is in use. */
export const warmFromSetup = (tree: string, commit: string) =>
  Effect.gen(function* () {
    const [warm, dependencies] = [yield* (yield* ToolCaches).warm, yield* dependenciesOfBase(commit)]
    if (!dependencies?.hasAny || warm?.dependencies === dependencies.name) return
    yield* keepUnlessInUse(tree, { dependencies: dependencies.name, checkedWith: warm?.checkedWith ?? null }, null)
  }).pipe(logFailure("Filling the warm cache"))
