import { Context, type Effect } from "effect"
import type { FileFailed, ImageRejected, StoreFailed } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import type { Image } from "../domain/image.ts"

/** The content of a file that was found to be an image. */
export interface ImageData {
  readonly bytes: Uint8Array
  readonly mediaType: string
}

/** The images that go with messages. */
export class Images extends Context.Tag("spex/Images")<
  Images,
  {
    /** Goes by the content, and never by the name. A relative path starts at the project's `cwd`. */
    readonly read: (path: string) => Effect.Effect<ImageData, ImageRejected>
    /** Stores a copy durably, among the files that go with the session's record. */
    readonly keep: (id: SessionId, data: ImageData) => Effect.Effect<Image, StoreFailed>
    /** For an agent that takes an image's content rather than its path. */
    readonly base64: (image: Image) => Effect.Effect<string, FileFailed>
  }
>() {}
