import { Effect } from "effect"
import { topFolder } from "../../../domain/naming.ts"
import { needsAPerson } from "../../../domain/needs-a-person.ts"
import { Files, Landing, type Preview, Project } from "../../../services/index.ts"
import { loadConfig } from "../../helpers/config.ts"
import { surfaceRows } from "../../helpers/registry.ts"

/** The files in a change that keep it from landing, or being pushed, with nobody watching. */
export const guardedFilesIn = ({ files: changed }: Preview) =>
  Effect.gen(function* () {
    const [files, { root }, { notify, launchers }] = yield* Effect.all([Files, Project, loadConfig])
    const surfaces = (yield* surfaceRows).map(({ surface }) => surface)
    const hooks = yield* (yield* Landing).hooksFolder
    const agentHooks = yield* Effect.forEach(surfaces, ({ hooksFile }) => files.read(`${root}/${hooksFile}`))
    const paths = changed.flatMap(({ path, oldPath }) => (oldPath === null ? [path] : [oldPath, path]))
    return needsAPerson(paths, {
      agentNames: surfaces.flatMap(({ hooksFile, contractFile, skillsFolder, otherSettings = [] }) =>
        [hooksFile, contractFile, skillsFolder, ...otherSettings].map(topFolder)
      ),
      hooksFolder: hooks.startsWith(`${root}/`) ? hooks.slice(root.length + 1) : null,
      commandTexts: [notify ?? "", JSON.stringify(launchers), ...agentHooks.map((text) => text ?? "")]
    })
  })
