/** The one materializer: it turns any harness's surface into files. */

import { Effect } from "effect"
import { privateConfigFile } from "../../domain/config.ts"
import { FileFailed } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/record/session.ts"
import { contractBlock, skill, slashCommands } from "../../domain/teaching.ts"
import { Files, foldersDownTo, Git, Project, type Surface, workingFolder } from "../../services/index.ts"
import { blockEdit, type Edit, hooksEdit, ownFile } from "./edits.ts"

const skillFolder = (surface: Surface, tree: string) => `${tree}/${surface.skillsFolder}/spex`

const ignoresAll = "*\n"

/** A repository can hold links, and must not be able to aim a write at a file outside itself. */
const requireInside = (tree: string, path: string) =>
  Effect.flatMap(Files, (files) => files.realPath(path)).pipe(
    Effect.filterOrFail(
      (real) => real.startsWith(`${tree}/`) && !real.startsWith(`${tree}/.git/`),
      (real) => new FileFailed({ path, detail: `it is a link to ${real}, outside the checkout` })
    )
  )

/** Everything that these surfaces put into the main checkout. */
export const checkoutEdits = (surfaces: ReadonlyArray<Surface>) =>
  Effect.gen(function* () {
    const { root, commonDir } = yield* Project
    const markers = ["<!-- spex:begin -->", "<!-- spex:end -->"] as const
    const edits = surfaces.flatMap(
      (surface): ReadonlyArray<Edit> => [
        ...(surface.hooksFile === null ? [] : [hooksEdit(`${root}/${surface.hooksFile}`, surface)]),
        blockEdit(`${root}/${surface.contractFile}`, "tells agents to declare", markers, contractBlock),
        ownFile(`${skillFolder(surface, root)}/SKILL.md`, "teaches the workflow", skill),
        ...(surface.driverGivesSkill
          ? [ownFile(`${skillFolder(surface, root)}/.gitignore`, "keeps the skill out of worktrees", ignoresAll)]
          : []),
        ...Object.entries(surface.commandsFolder === null ? {} : slashCommands).map(([name, text]) =>
          ownFile(`${root}/${surface.commandsFolder}/${name}.md`, `adds /${name}`, text)
        )
      ]
    )
    yield* Effect.forEach(edits, ({ path }) => requireInside(root, path))
    const exclude = `${commonDir}/info/exclude`
    return [
      ...new Map(edits.map((edit) => [edit.path, edit])).values(),
      blockEdit(exclude, `keeps ${privateConfigFile} private`, ["# spex:begin", "# spex:end"], `/${privateConfigFile}`)
    ]
  })

/** `git stash -u` and `git clean` fail on an empty folder that is mounted, and leave one with an ignored file alone. */
const fillMountedFolders = (surface: Surface, session: Session) =>
  Effect.gen(function* () {
    const files = yield* Files
    const folders = foldersDownTo(session.worktree, yield* workingFolder(session))
    for (const path of folders.flatMap((folder) => (surface.mountedFolders ?? []).map((name) => `${folder}/${name}`))) {
      if (yield* files.exists(path)) continue
      yield* requireInside(session.worktree, path)
      yield* files.write(`${path}/.gitignore`, "/.gitignore\n")
    }
  })

/** Gives a worktree what it lacks when the surface isn't committed, in a way that git doesn't see. */
export const materializeWorktree = (surface: Surface, session: Session) =>
  Effect.gen(function* () {
    const { worktree: tree, baseCommit } = session
    const files = yield* Files
    const folder = skillFolder(surface, tree)
    yield* requireInside(tree, folder)
    if (surface.anchor !== null) yield* files.makeFolder(`${tree}/${surface.anchor}`)
    yield* fillMountedFolders(surface, session)
    if (surface.driverGivesSkill || (yield* files.exists(folder))) return
    // A sparse checkout has left it out, and git would keep trying to remove it.
    if (baseCommit !== null && (yield* (yield* Git).isInCommit(baseCommit, `${surface.skillsFolder}/spex`))) return
    yield* files.write(`${folder}/.gitignore`, ignoresAll)
    yield* files.write(`${folder}/SKILL.md`, skill)
  })
