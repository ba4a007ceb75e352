import { Effect } from "effect"
import { listOption } from "../../../domain/command.ts"
import { ImageRejected, OptionUnsupported } from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { limits } from "../../../domain/limits.ts"
import { Files, type Harness, type ImageData, Images, logFailure, SessionStore } from "../../../services/index.ts"

export const imagesOption = listOption("--image <file>", "send this image with it; repeat it for more")

/** Reads and checks a message's images, and stores nothing. */
export const readImages = ({ id: harness, driver }: Harness, paths: ReadonlyArray<string> = []) =>
  Effect.gen(function* () {
    if (paths.length > 0 && !driver.capabilities.images) {
      return yield* new OptionUnsupported({ harness, problem: "can't be sent images" })
    }
    const path = paths[limits.imagesPerMessage]
    if (path !== undefined) {
      return yield* new ImageRejected({ path, problem: `a message takes ${limits.imagesPerMessage} images at most` })
    }
    return yield* Effect.forEach(paths, (yield* Images).read)
  })

/** Copies images into the store, for a message that is sent again later. A copy that no message names goes with the scope. */
export const keepImages = (id: SessionId, images: ReadonlyArray<ImageData>) =>
  Effect.gen(function* () {
    const [{ keep }, store, files] = yield* Effect.all([Images, SessionStore, Files])
    const removeIfUnused = (path: string) =>
      Effect.gen(function* () {
        const messages = (yield* store.timeline(id)).filter((event) => event.type === "message")
        const named = [...(yield* store.read(id)).agent.outbox, ...messages].flatMap((one) => one.images ?? [])
        if (!named.some((image) => image.path === path)) yield* files.remove(path, path)
      }).pipe(
        Effect.catchTag("UnknownSession", () => Effect.void),
        logFailure("Removing an image that was not sent")
      )
    return yield* Effect.forEach(images, (data) =>
      Effect.acquireRelease(keep(id, data), ({ path }) => removeIfUnused(path))
    )
  })
