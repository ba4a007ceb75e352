/** What a launch adds to its record and its first message, so that any process can start the session from those. */
import { Effect, Schema } from "effect"
import { textOption } from "../../../domain/command.ts"
import { OptionUnsupported } from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import type { Launcher } from "../../../domain/record/launcher.ts"
import {
  foldersDownTo,
  Git,
  type ImageData,
  logFailure,
  Ports,
  Project,
  Reporter,
  SessionStore
} from "../../../services/index.ts"
import { harnessNamed } from "../../harness/registry.ts"
import { imagesOption, keepImages } from "../agent/images.ts"

export const LaunchOptions = Schema.Struct({
  launcher: textOption("--launcher <launcher>", "the launcher to use"),
  model: textOption("--model <name>", "the model, instead of the launcher's"),
  effort: textOption("--effort <level>", "how hard the model reasons, instead of the launcher's level"),
  images: imagesOption,
  base: textOption("--base <ref>", "the branch, commit or session to start from")
})
export type LaunchOptions = typeof LaunchOptions.Type

export const withOverrides = (launcher: Launcher, { model, effort }: LaunchOptions) =>
  Effect.gen(function* () {
    const row = yield* harnessNamed(launcher.harness)
    const refuse = (problem: string) => new OptionUnsupported({ harness: row.id, problem })
    const settings = { ...launcher.settings }
    for (const [name, value] of Object.entries({ model, effort })) {
      if (value === undefined) continue
      const schema = row.settings[name]?.schema
      if (schema === undefined) return yield* refuse(`has no setting for the ${name}`)
      if (!Schema.is(schema)(value)) {
        return yield* refuse(`doesn't take "${value}" as the ${name}; it takes ${Schema.format(schema)}`)
      }
      settings[name] = value
    }
    return { ...launcher, settings }
  })

/** The worktree's copy of the folder that the command runs in, or of the nearest one above it that the commit has. */
export const startingFolder = (worktree: string, commit: string) =>
  Effect.gen(function* () {
    const [git, { tree, cwd }] = yield* Effect.all([Git, Project])
    const below = cwd.startsWith(`${tree}/`) ? foldersDownTo(tree, cwd).slice(1) : []
    for (const path of below.map((folder) => folder.slice(tree.length + 1)).reverse()) {
      if (yield* git.isFolderIn(commit, path)) return `${worktree}/${path}`
    }
    return worktree
  })

export const reservePorts = (id: SessionId) =>
  Effect.gen(function* () {
    const ports = yield* (yield* Ports).reserve(id)
    if (ports === null) yield* (yield* Reporter).notice("Every port range is taken, so this session has none.")
    return ports
  })

/**
 * Gives a session its prompt's images, and its ports unless it is to be queued. They go with the scope, unless its record
 * exists by then.
 */
export const reserveFor = (id: SessionId, images: ReadonlyArray<ImageData>, startsNow: boolean) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    yield* Effect.addFinalizer(() =>
      store.read(id).pipe(
        Effect.catchTag("UnknownSession", () => store.remove(id)),
        logFailure("Freeing the ports of a launch that failed")
      )
    )
    return { ports: startsNow ? yield* reservePorts(id) : null, images: yield* keepImages(id, images) }
  })
