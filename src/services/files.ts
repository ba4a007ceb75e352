import { Context, type Effect } from "effect"
import type { FileFailed } from "../domain/errors/index.ts"
import type { SpecFile } from "../domain/specs.ts"

/** The text files that spex shares with the user. Paths are absolute. */
export class Files extends Context.Tag("spex/Files")<
  Files,
  {
    /** Strict UTF-8, with any byte order mark kept. Null when there is no such file. */
    readonly read: (path: string) => Effect.Effect<string | null, FileFailed>
    /** Atomic and durable. It makes missing folders, writes through links and keeps the file's mode. */
    readonly write: (
      path: string,
      text: string,
      how?: { readonly isProgram: boolean }
    ) => Effect.Effect<void, FileFailed>
    /** Removes a file, and then the folders that this leaves empty below `upTo`. */
    readonly remove: (path: string, upTo: string) => Effect.Effect<void, FileFailed>
    readonly makeFolder: (path: string) => Effect.Effect<void, FileFailed>
    readonly exists: (path: string) => Effect.Effect<boolean>
    /** Resolves links, also in a path whose end doesn't exist yet. */
    readonly realPath: (path: string) => Effect.Effect<string, FileFailed>
    /** The specs in a tree that a worker may control, by path. It follows no link and reads within the limits. */
    readonly specs: (tree: string) => Effect.Effect<ReadonlyArray<SpecFile>, FileFailed>
  }
>() {}
