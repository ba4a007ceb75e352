/** The folders that a tree's tools write in, and the warm cache that they start from. */

import * as fs from "node:fs"
import { homedir } from "node:os"
import { basename, dirname, join } from "node:path"
import { Duration, Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { FileFailed } from "../../domain/errors/index.ts"
import { fingerprint } from "../../domain/naming.ts"
import { borrowed, registryLogins } from "../../domain/sandbox/tools.ts"
import { verdictFolder } from "../../domain/state-paths.ts"
import { foldersDownTo, Installation, Locks, Project, ToolCaches } from "../../services/index.ts"
import { removeEmptyFolders } from "../files.ts"
import { live } from "../live.ts"
import { ifPresent, listFolder, makePrivateFolder, onFile, readText, unless, writeAtomic } from "../node/disk.ts"
import { deleteTrees, entryAt, runOnTrees, unlockFolder } from "../node/tree.ts"

interface Places {
  readonly home: string
  readonly stateDir: string
}

const partsIn = (folder: string) => ({ folder, cache: join(folder, "cache"), home: join(folder, "home") })

/**
 * Only `cache` and `temp` are writable for a worker, so it can't swap the others for links. The temp folder's path is
 * short, since programs make Unix sockets there.
 */
export const toolFolders = ({ home, stateDir }: Places, tree: string) => ({
  ...partsIn(join(stateDir, "tools", basename(tree))),
  temp: join(home, "tmp", fingerprint(tree))
})

export const warmFolders = ({ stateDir }: Places) => partsIn(join(stateDir, "warm"))

/** Makes a folder below `top`, in place of any link on the way. */
const makeRealFolder = (top: string, path: string) => {
  for (const folder of foldersDownTo(top, path)) {
    if (entryAt(folder)?.isDirectory() === false) fs.unlinkSync(folder)
    makePrivateFolder(folder)
    unlockFolder(folder)
  }
}

/** Links the user's settings and toolchains into a cache in which nothing is running. */
export const linkUsersTools = (cache: string, netrc: string) =>
  Effect.forEach(borrowed, ({ variable, folder, usual, settings, toolchains }) =>
    Effect.gen(function* () {
      const own = join(cache, folder)
      const users = [process.env[variable], ...usual.map((path) => join(homedir(), path))].find(
        (path) => path && fs.existsSync(path)
      )
      yield* onFile(own, () => makeRealFolder(cache, own))
      yield* deleteTrees(...settings.map((name) => join(own, name)))
      if (!users) return
      yield* onFile(own, () => {
        for (const name of toolchains) makeRealFolder(cache, join(own, name))
        const inToolchains = toolchains.flatMap((name) =>
          listFolder(join(users, name)).flatMap((entry) => (entry.startsWith(".") ? [] : [join(name, entry)]))
        )
        for (const name of [...settings, ...inToolchains].filter((one) => fs.existsSync(join(users, one)))) {
          unless(["EEXIST"], () => fs.symlinkSync(join(users, name), join(own, name)))
        }
      })
    })
  ).pipe(
    Effect.zipRight(deleteTrees(join(cache, registryLogins))),
    Effect.zipRight(onFile(cache, () => fs.writeFileSync(join(cache, registryLogins), netrc, { mode: 0o600 })))
  )

/** Both clone files where the file system can. A hard link would let a session write the original. */
const copying = process.platform === "darwin" ? "cp -Rpc" : "cp -a --reflink=auto"

/** Adds what is in one folder to another. A missing folder has nothing. */
export const copyInto = (from: string, to: string) =>
  Effect.suspend(() =>
    listFolder(from).length === 0 ? Effect.void : runOnTrees([from, to], `mkdir -p "$2" && ${copying} "$1/." "$2"`)
  )

const decodeStamp = jsonDecoder(
  Schema.Struct({ version: Schema.Literal(1), dependencies: Schema.String, checkedWith: Schema.NullOr(Schema.String) })
)

export const ToolCachesLive = live(
  ToolCaches,
  Effect.map(Effect.all([Installation, Project, Locks]), ([{ home }, { stateDir }, locks]) => {
    const places = { home, stateDir }
    const warm = warmFolders(places)
    const stampIn = (folder: string) => join(folder, "filled-for.json")

    /** The warm cache is not replaced while it is being copied. */
    const exclusively = <A>(work: Effect.Effect<A, FileFailed>) =>
      locks.lock("warm-cache", Duration.infinity).pipe(
        Effect.mapError((cause) => new FileFailed({ path: warm.folder, detail: cause.summary, cause })),
        Effect.zipRight(work),
        Effect.scoped
      )

    const remove = (tree: string) => {
      const { folder, temp } = toolFolders(places, tree)
      return Effect.zipRight(
        deleteTrees(folder, temp, ...(verdictFolder(tree) === tree ? [] : [verdictFolder(tree)])),
        onFile(temp, () => removeEmptyFolders(dirname(temp), home))
      )
    }

    const copyParts = (from: typeof warm, to: typeof warm) =>
      Effect.all([copyInto(from.cache, to.cache), copyInto(from.home, to.home)], { concurrency: 2 })

    return ToolCaches.of({
      warm: onFile(warm.folder, () => Either.getOrNull(decodeStamp(readText(stampIn(warm.folder)) ?? ""))),
      fill: (tree) =>
        Effect.gen(function* () {
          yield* remove(tree)
          if (fs.existsSync(warm.folder)) yield* exclusively(copyParts(warm, toolFolders(places, tree)))
        }),
      keep: (tree, filledFor) =>
        Effect.gen(function* () {
          const [draft, old] = [partsIn(`${warm.folder}.new`), `${warm.folder}.old`]
          // spex 0.2 had one cache that every check wrote to.
          yield* deleteTrees(draft.folder, old, join(stateDir, "check-cache"))
          yield* copyParts(toolFolders(places, tree), draft)
          // Settings are linked afresh for each run, and so must not show through from here.
          yield* onFile(draft.cache, () => {
            for (const { folder } of borrowed) makeRealFolder(draft.folder, join(draft.cache, folder))
          })
          const settings = borrowed.flatMap(({ folder, settings }) => settings.map((name) => join(folder, name)))
          yield* deleteTrees(...[...settings, registryLogins].map((name) => join(draft.cache, name)))
          yield* exclusively(
            onFile(warm.folder, () => {
              writeAtomic(stampIn(draft.folder), `${JSON.stringify({ version: 1, ...filledFor })}\n`)
              ifPresent(() => fs.renameSync(warm.folder, old))
              fs.renameSync(draft.folder, warm.folder)
            })
          )
          yield* deleteTrees(old)
        }),
      remove
    })
  })
)
