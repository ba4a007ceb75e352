import { Effect, Exit } from "effect"
import { BadUsage, CommandMissing } from "../../domain/errors/index.ts"
import { hintsFolder, projectFile } from "../../domain/state-paths.ts"
import {
  Files,
  Harnesses,
  HookPlane,
  Installation,
  logFailure,
  Notifier,
  Processes,
  Project,
  Reporter,
  type Surface,
  type UserChange
} from "../../services/index.ts"
import { commandFor } from "../config/launchers.ts"
import { loadConfig, loadPrivateConfig } from "../config/load.ts"
import { type Manifest, manifestFile, readManifest, withoutEdit } from "../config/manifest.ts"
import { proposedCommands } from "../config/proposal.ts"
import { surfaceRows } from "../harness/registry.ts"
import { checkoutEdits } from "../project-files/materialize.ts"
import { pinSandbox } from "../sandbox/confinement.ts"

/** An agent that nobody asked for, and that is too old or broken, doesn't keep the others from being set up. */
const withoutUnusable = <Found extends { surface: Surface; command: ReadonlyArray<string> }>(
  found: ReadonlyArray<Found>
) =>
  Effect.gen(function* () {
    const [refusals, usable] = yield* Effect.partition(found, (one) =>
      (one.surface.requireSupported?.(one.command) ?? Effect.void).pipe(
        Effect.mapBoth({
          onSuccess: () => one,
          onFailure: ({ summary }) => `Not set up for ${one.surface.id}: ${summary}`
        })
      )
    )
    if (usable.length === 0) return found
    yield* Effect.forEach(refusals, (yield* Reporter).notice)
    return usable
  })

/** The rows to set up: those asked for, or else those whose program is installed. */
const chooseRows = (wanted: ReadonlyArray<string> | null) =>
  Effect.gen(function* () {
    const [{ rows }, { resolve }, config] = yield* Effect.all([Harnesses, Processes, loadPrivateConfig])
    const all = yield* Effect.forEach(yield* surfaceRows, (row) =>
      Effect.map(commandFor(row, config), (command) => ({ surface: row.surface, command }))
    )
    if (wanted === null) {
      const installed = yield* Effect.filter(all, ({ command }) => Effect.isSuccess(resolve(command)))
      if (installed.length > 0) return installed.length === 1 ? installed : yield* withoutUnusable(installed)
      return yield* new CommandMissing({ command: all.map(({ command }) => command[0]).join('" or "') })
    }
    const named = (id: string) => rows.find((row) => row.id === id || row.surface.id === id)
    const unknown = wanted.find((id) => named(id) === undefined)
    if (unknown !== undefined) {
      const known = all.map(({ surface }) => surface.id).join(", ")
      return yield* new BadUsage({ detail: `There is no harness "${unknown}"; the harnesses are ${known}` })
    }
    return all.filter(({ surface }) => wanted.some((id) => named(id)?.surface === surface))
  })

/** Writes a file, and puts it back as it was if `init` fails later. */
const writeRevocably = (path: string, text: string, upTo: string) =>
  Effect.gen(function* () {
    const files = yield* Files
    const before = yield* files.read(path)
    if (before === text) return
    yield* Effect.acquireRelease(files.write(path, text), (_, exit) =>
      Exit.isSuccess(exit)
        ? Effect.void
        : (before === null ? files.remove(path, upTo) : files.write(path, before)).pipe(logFailure(`Restoring ${path}`))
    )
  })

/**
 * Sets the repository up, changing only spex's own entries. Running it again changes nothing. It also proposes whichever
 * of `setup` and `check` is not set, and says what sessions can reach.
 */
export const init = Effect.fn("init")(function* (wanted: ReadonlyArray<string> | null) {
  const [files, { home }, { root, commonDir, stateDir }] = yield* Effect.all([Files, Installation, Project])
  const config = yield* loadConfig
  const chosen = yield* chooseRows(wanted)
  for (const { surface, command } of chosen) yield* surface.requireSupported?.(command) ?? Effect.void
  const surfaces = chosen.map(({ surface }) => surface)

  // Every file is read and understood before any is written.
  const known = yield* readManifest
  const planned = yield* Effect.forEach(yield* checkoutEdits(surfaces), (edit) =>
    Effect.gen(function* () {
      const before = yield* files.read(edit.path)
      const after = yield* edit.add(before)
      // What to put back at uninstall is the file without anything that an earlier run added.
      const earlier = known.files[edit.path]
      const original = earlier && before !== null ? yield* withoutEdit(edit, earlier, before) : before
      const lostMark = before?.startsWith("\ufeff") && !after.startsWith("\ufeff")
      return {
        ...edit,
        before,
        original,
        after,
        reason: edit.reason + (lostMark ? ", without the byte order mark that hid them" : "")
      }
    })
  )
  const due = planned.filter(({ before, after }) => before !== after)
  const manifest: Manifest = {
    version: 1,
    surfaces: [...new Set([...known.surfaces, ...surfaces.map(({ id }) => id)])],
    files: {
      ...known.files,
      ...Object.fromEntries(due.map(({ path, original, after }) => [path, { before: original, after }]))
    }
  }

  yield* (yield* HookPlane).install
  yield* writeRevocably(manifestFile(stateDir), `${JSON.stringify(manifest)}\n`, home)
  for (const { path, after } of due) yield* writeRevocably(path, after, root)
  yield* (yield* Reporter).progress("Registering the hooks")
  const trusted = yield* Effect.forEach(chosen, ({ surface, command }) => surface.trust(command))
  yield* (yield* Notifier).pin(config.notify ?? null)
  const { hosts } = yield* pinSandbox(config, { askAgain: true })
  const found = yield* proposedCommands
  const proposed = { setup: config.setup ? null : found.setup, check: config.check ? null : found.check }
  yield* writeRevocably(projectFile(stateDir), `${JSON.stringify({ version: 1, root, commonDir })}\n`, home)
  // The worktrees of a bare repository have only its git folder in common.
  for (const folder of commonDir === `${root}/.git` ? [root] : [root, commonDir]) {
    yield* writeRevocably(`${hintsFolder(home, folder)}/governed`, "", home)
  }

  const changed: ReadonlyArray<UserChange> = [...due.map(({ path, reason }) => ({ path, reason })), ...trusted.flat()]
  return { root, harnesses: surfaces.map(({ id }) => id), changed, proposed, hosts }
}, Effect.scoped)
