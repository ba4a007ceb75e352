import { Effect, Layer } from "effect"
import { ImageRejected } from "../../domain/errors/index.ts"
import { runFolder } from "../../domain/state-paths.ts"
import { Images, Ports } from "../../services/index.ts"
import { fakeProject } from "./surroundings.ts"
import type { World } from "./world.ts"

/** Any of the world's files counts as a PNG. */
export const ImagesFake = ({ files }: World) =>
  Layer.succeed(Images, {
    read: (path) =>
      Effect.suspend(() =>
        files.has(path)
          ? Effect.succeed({ bytes: Buffer.from(files.get(path) ?? ""), mediaType: "image/png" })
          : new ImageRejected({ path, problem: "there is no such file" })
      ),
    keep: (id, { bytes, mediaType }) =>
      Effect.sync(() => {
        const path = `${runFolder(fakeProject.stateDir, id)}/images/${crypto.randomUUID()}.png`
        files.set(path, Buffer.from(bytes).toString())
        return { path, mediaType }
      }),
    base64: ({ path }) => Effect.sync(() => Buffer.from(files.get(path) ?? "").toString("base64"))
  })

export const PortsFake = Layer.sync(Ports, () => {
  let next = 20_000
  return {
    reserve: () =>
      Effect.sync(() => {
        next += 10
        return { first: next - 10, last: next - 1 }
      })
  }
})
