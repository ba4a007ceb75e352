import { Clock, Effect } from "effect"
import { ImageRejected } from "../domain/errors/index.ts"
import { saveUpload } from "../layers/dashboard/uploads.ts"
import { Files, Images, Project } from "../services/index.ts"

/** Stores an image for a later command's `image`, once it is known to be one that an agent takes. */
export const upload = (bytes: Uint8Array) =>
  Effect.gen(function* () {
    const [{ stateDir }, images, files] = yield* Effect.all([Project, Images, Files])
    const path = yield* saveUpload(stateDir, bytes, yield* Clock.currentTimeMillis)
    const { mediaType } = yield* images.read(path).pipe(
      Effect.mapError((cause) => new ImageRejected({ path: "that was uploaded", problem: cause.problem, cause })),
      Effect.tapError(() => files.remove(path, path))
    )
    return { path, mediaType }
  })
