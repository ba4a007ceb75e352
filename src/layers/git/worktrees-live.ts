import * as fs from "node:fs"
import { Effect } from "effect"
import { preparedFile } from "../../domain/state-paths.ts"
import { Locks, Project, Worktrees } from "../../services/index.ts"
import { removeEmptyFolders } from "../files.ts"
import { live } from "../live.ts"
import { onFile } from "../node/disk.ts"
import { entryAt, unlockTrees } from "../node/tree.ts"
import { noteInstalledFiles } from "./ignored.ts"
import { accessTo } from "./own-folder/access.ts"
import { adoptInstalledHooks } from "./own-folder/hooks.ts"
import { migrate, needsMigration } from "./own-folder/migrate.ts"
import { gitDirsFolder, ledgersFolder, ownFolderOf, placesFor } from "./own-folder/places.ts"
import { refresh } from "./own-folder/refresh.ts"
import { underGitLock } from "./session-lock.ts"
import { addWorktree, removeWorktree, requireOurs } from "./worktree.ts"

// Every hook loads this layer, and none needs these.
const localFiles = Effect.promise(() => Promise.all([import("./submodules.ts"), import("./include.ts")]))

export const WorktreesLive = live(
  Worktrees,
  Effect.map(Effect.all([Project, Locks]), ([project, locks]) => {
    const exclusively = underGitLock(locks)

    return Worktrees.of({
      addWorktree: (checkout) => exclusively(checkout, addWorktree(project, checkout)),
      addLocalFiles: (tree, work) =>
        Effect.flatMap(localFiles, ([{ initialiseSubmodules }, { copyIncluded }]) =>
          Effect.zipRight(initialiseSubmodules(project, tree, work), copyIncluded(project, tree))
        ),
      finishSetup: (checkout, { hasIgnoredFiles }) =>
        Effect.gen(function* () {
          const folder = placesFor(project, checkout.worktree)
          yield* adoptInstalledHooks(project, folder)
          if (hasIgnoredFiles) yield* noteInstalledFiles(project, checkout, folder, Number.POSITIVE_INFINITY)
        }),
      commitAccess: ({ worktree }) =>
        Effect.sync(() => accessTo(project, ownFolderOf(project, worktree) ?? placesFor(project, worktree))),
      refresh: (checkout) =>
        Effect.suspend(() => {
          const folder = checkout.origin === "dispatched" ? ownFolderOf(project, checkout.worktree) : null
          return folder === null || !fs.existsSync(checkout.worktree)
            ? Effect.succeed(null)
            : exclusively(checkout, refresh(project, checkout, folder))
        }),
      needsMigration: (checkout) => onFile(checkout.worktree, () => needsMigration(project, checkout)),
      migrate: (checkout) =>
        Effect.suspend(() => {
          const preparedAt = entryAt(preparedFile(project.stateDir, checkout.id))?.ctimeMs ?? null
          return needsMigration(project, checkout)
            ? exclusively(checkout, migrate(project, checkout, preparedAt))
            : Effect.void
        }),
      requireOurs: (checkout) => requireOurs(project, checkout),
      unlock: ({ worktree }) => unlockTrees(worktree, placesFor(project, worktree).gitDir),
      removeWorktree: (checkout, head) => exclusively(checkout, removeWorktree(project, checkout, head)),
      removeSpexFolders: onFile(project.commonDir, () => {
        for (const folderIn of [gitDirsFolder, ledgersFolder])
          removeEmptyFolders(folderIn(project.commonDir), project.commonDir)
      })
    })
  })
)
