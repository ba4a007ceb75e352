/** The `hooks` folder in a session's git folder. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { listFolder, onFile, readUntrusted, unless } from "../../node/disk.ts"
import { copyTree, entryAt } from "../../node/tree.ts"
import type { Repository } from "../repository.ts"
import { makeSettingsFolder, sandboxSettingsFolder } from "./access.ts"
import type { OwnFolder } from "./places.ts"
import { replaceEntry } from "./places.ts"
import { configText } from "./settings.ts"

/**
 * `setup` finds the folder empty, and may install the repository's hooks there. Links to the user's other hooks are added
 * afterwards. The worker can write the folder, so only a git inside the sandbox is ever pointed at it.
 */
export const adoptInstalledHooks = ({ commonDir }: Repository, folder: OwnFolder) =>
  Effect.gen(function* () {
    const [own, users] = [join(folder.gitDir, "hooks"), join(commonDir, "hooks")]
    const installed = yield* onFile(own, () => (entryAt(own)?.isDirectory() ? fs.readdirSync(own) : []))
    yield* replaceEntry(folder, "hooks", (draft) => {
      if (installed.length === 0) return fs.symlinkSync(users, draft)
      copyTree(own, draft)
      for (const name of listFolder(users))
        unless(["EEXIST"], () => fs.symlinkSync(join(users, name), join(draft, name)))
    })
    if (installed.length === 0) return
    const file = join(folder.gitDir, sandboxSettingsFolder, "config")
    const settings = readUntrusted(file, 2 ** 20) ?? ""
    // A hooks path that `setup` has set comes later, and so wins.
    yield* replaceEntry(folder, sandboxSettingsFolder, (draft) => {
      makeSettingsFolder(draft, configText([["core.hooksPath", own]]) + settings)
    })
  })
