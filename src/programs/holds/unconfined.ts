import { Effect } from "effect"
import type { Loaded } from "../../domain/holds/loaded-code.ts"
import { namedBy, wordsIn } from "../../domain/holds/loaded-code.ts"
import { needsAPerson } from "../../domain/holds/unconfined.ts"
import { folderOf, topFolder } from "../../domain/naming.ts"
import { Files, GitSettings, Project } from "../../services/index.ts"
import { loadConfig } from "../config/load.ts"
import { surfaceRows } from "../harness/registry.ts"

/** A limit on the search, far above what a `notify` or a filter reads. */
const mostScripts = 200

/** Follows commands through the main checkout's scripts that they name, and through the links among those. */
const loadedBy = (commands: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const [{ read, realPath }, { root }] = yield* Effect.all([Files, Project])
    const [files, pythonFolders] = [new Set<string>(), new Set<string>()]
    const texts = commands.map((text): readonly [string, string | null] => [text, null])
    for (const [text, from] of texts) {
      const named = namedBy(text, from, root)
      for (const folder of named.pythonFolders) pythonFolders.add(folder)
      for (const path of named.files.filter((one) => !files.has(one.toLowerCase()))) {
        files.add(path.toLowerCase())
        // A word may name a folder, a binary file or nothing at all.
        const [real, script] = yield* Effect.orElseSucceed(
          Effect.all([realPath(`${root}/${path}`), read(`${root}/${path}`)]),
          () => []
        )
        if (!script || !real?.startsWith(`${root}/`) || texts.length >= mostScripts) continue
        files.add(real.slice(root.length + 1).toLowerCase())
        texts.push([script, real.slice(root.length + 1)])
      }
    }
    return { files, pythonFolders } satisfies Loaded
  })

const hookSettings = ["package.json", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook.yaml"]

/** What the user's git hooks, their agents' hooks and their shell run in the main checkout. */
export const hookCommands = Effect.gen(function* () {
  const [{ list, read, realPath }, { root }] = yield* Effect.all([Files, Project])
  const [{ commandsUnder, hookCommandKeys }, hooks] = yield* Effect.all([
    Effect.promise(() => import("../../formats/settings-parts.ts")),
    (yield* GitSettings).hooksFolder
  ])
  // A hook may be a folder, a binary file or a broken link.
  const textOf = (path: string) =>
    Effect.orElseSucceed(
      Effect.map(read(path), (text) => text ?? ""),
      () => ""
    )
  // husky keeps the hooks themselves one folder up.
  const folders = [hooks, ...(hooks.endsWith("/_") ? [folderOf(hooks)] : [])]
  const names = yield* Effect.forEach(folders, (folder) =>
    Effect.map(
      Effect.orElseSucceed(list(folder), () => []),
      (all) => all.map((name) => `${folder}/${name}`)
    )
  )
  const scripts = yield* Effect.forEach(
    [...names.flat().filter((path) => !path.endsWith(".sample")), `${root}/.envrc`],
    (path) => Effect.all([Effect.orElseSucceed(realPath(path), () => path), textOf(path)])
  )
  const settings = [...hookSettings, ...(yield* surfaceRows).flatMap(({ surface }) => surface.hooksFile ?? [])]
  const given = yield* Effect.forEach(settings, (name) => textOf(`${root}/${name}`))
  return [
    ...scripts.flatMap(([path, text]) =>
      text === "" ? [] : [path, text.replace(/^\s*use (flake|nix)\b/m, "./flake.nix; ./shell.nix;")]
    ),
    ...given.flatMap((text) => commandsUnder(text, hookCommandKeys))
  ].map((text) => text.replaceAll(`${root}/`, "./"))
})

/** The files in a change that, by their names alone, keep it from landing or being pushed with nobody watching. */
export const guardedFilesIn = (paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const [files, { root }, { notify, launchers }] = yield* Effect.all([Files, Project, loadConfig])
    const surfaces = (yield* surfaceRows).map(({ surface }) => surface)
    const hooks = yield* (yield* GitSettings).hooksFolder
    const agentHooks = yield* Effect.forEach(
      surfaces.flatMap(({ hooksFile }) => hooksFile ?? []),
      (name) => files.read(`${root}/${name}`)
    )

    return needsAPerson(paths, {
      agentNames: surfaces.flatMap(({ contractFile, skillsFolder, otherSettings = [] }) =>
        [contractFile, skillsFolder, ...otherSettings].map(topFolder)
      ),
      hooksFolder: hooks.startsWith(`${root}/`) ? hooks.slice(root.length + 1) : null,
      words: [notify ?? "", JSON.stringify(launchers), ...agentHooks.map((text) => text ?? "")].flatMap(wordsIn),
      loaded: yield* loadedBy([
        ...(notify === undefined ? [] : [notify]),
        ...Object.values(launchers ?? {}).map(({ command = [] }) => [command].flat().join(" ")),
        ...(yield* (yield* GitSettings).helperCommands).filter((command) => !/^git[- ]lfs /.test(command))
      ])
    })
  })
