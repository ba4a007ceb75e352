import * as fs from "node:fs"
import { join, resolve } from "node:path"
import { Effect } from "effect"
import { imageDimensionsFromData } from "image-dimensions"
import { ImageRejected } from "../domain/errors/index.ts"
import { limits } from "../domain/limits.ts"
import { runFolder } from "../domain/state-paths.ts"
import { Images, Project } from "../services/index.ts"
import { live } from "./live.ts"
import { detailOf, ifPresent, makePrivateFolder, nonce, onFile, onStore, writeAtomic } from "./node/disk.ts"

/** The formats that the agents' models take. */
const formats = ["png", "jpeg", "gif", "webp"]

const readImage = (path: string) => {
  const stats = ifPresent(() => fs.statSync(path))
  if (stats === null) throw new Error("there is no such file")
  if (!stats.isFile()) throw new Error("it is not a regular file")
  if (stats.size > limits.imageBytes) throw new Error(`it is over the limit of ${limits.imageBytes / 2 ** 20} MiB`)
  const bytes = fs.readFileSync(path)
  const found = imageDimensionsFromData(bytes)
  if (!found?.width || !found.height) throw new Error("its content is not an image")
  if (!formats.includes(found.type)) throw new Error(`it is in the format ${found.type.toUpperCase()}`)
  return { bytes, mediaType: `image/${found.type}` }
}

export const ImagesLive = live(
  Images,
  Effect.map(Project, ({ cwd, stateDir }) =>
    Images.of({
      read: (path) =>
        Effect.try({
          try: () => readImage(resolve(cwd, path)),
          catch: (cause) => new ImageRejected({ path, problem: detailOf(cause), cause })
        }),
      keep: (id, { bytes, mediaType }) => {
        const folder = join(runFolder(stateDir, id), "images")
        return onStore(folder, () => {
          const path = join(folder, `${nonce()}.${mediaType.replace("image/", "")}`)
          makePrivateFolder(folder)
          writeAtomic(path, bytes)
          return { path, mediaType }
        })
      },
      base64: ({ path }) => onFile(path, () => fs.readFileSync(path, "base64"))
    })
  )
)
