import * as fs from "node:fs"
import { basename, dirname } from "node:path"
import { Effect } from "effect"
import { keptFolder } from "../../domain/state-paths.ts"
import { Installation, Project, SavedWork } from "../../services/index.ts"
import { live } from "../live.ts"
import { makePrivateFolder, nonce, onFile } from "../node/disk.ts"
import { unlockFolder } from "../node/tree.ts"
import { keepIgnoredWork } from "./ignored.ts"
import { rescue } from "./rescue.ts"
import { dropSaved, savedBytes, savedRefs } from "./saved.ts"

export const SavedWorkLive = live(
  SavedWork,
  Effect.map(Effect.all([Project, Installation]), ([project, { home }]) =>
    SavedWork.of({
      rescue: (checkout, everything) => rescue(project, checkout, everything),
      keepIgnoredWork: (checkout) => {
        const kept = keptFolder(home, basename(project.stateDir), checkout.id)
        return Effect.map(keepIgnoredWork(project, checkout, kept), (any) => (any ? kept : null))
      },
      keepFolder: (path) =>
        onFile(path, () => {
          const kept = keptFolder(home, basename(project.stateDir), `${basename(path)}-${nonce()}`)
          makePrivateFolder(dirname(kept))
          unlockFolder(path)
          fs.renameSync(path, kept)
          return kept
        }),
      savedRefs: savedRefs(project),
      savedBytes: (refs) => savedBytes(project, refs),
      dropSaved: (refs) => dropSaved(project, refs)
    })
  )
)
