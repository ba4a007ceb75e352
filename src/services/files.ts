import type { Scope, Stream } from "effect"
import { Context, type Effect } from "effect"
import type { FileFailed } from "../domain/errors/index.ts"
import type { SpecFile } from "../domain/specs.ts"

/** Every file that a program or a driver reads or writes. Paths are absolute. */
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
    /** Adds to the end of a log whose folder exists. */
    readonly append: (path: string, text: string) => Effect.Effect<void, FileFailed>
    /** Removes a file, and then the folders that this leaves empty below `upTo`. */
    readonly remove: (path: string, upTo: string) => Effect.Effect<void, FileFailed>
    readonly makeFolder: (path: string) => Effect.Effect<void, FileFailed>
    readonly exists: (path: string) => Effect.Effect<boolean>
    /** Resolves links, also in a path whose end doesn't exist yet. */
    readonly realPath: (path: string) => Effect.Effect<string, FileFailed>
    /** The names in a folder. A missing one has none. */
    readonly list: (folder: string) => Effect.Effect<ReadonlyArray<string>, FileFailed>
    /** Calls back whenever the file may have been replaced, until the scope ends. Its folder must exist. */
    readonly watch: (file: string, onChange: () => void) => Effect.Effect<void, FileFailed, Scope.Scope>
    /** The whole lines of a file that an agent is writing. With `follow`, it goes on with each new one. */
    readonly lines: (path: string, follow: boolean) => Effect.Effect<Stream.Stream<string, FileFailed>>
    /** The last whole line of a long file that matches this pattern. Null if none can be read. */
    readonly findLastLine: (path: string, pattern: RegExp) => Effect.Effect<string | null>
    /** The specs in a tree that a worker may control, by path. It follows no link and reads within the limits. */
    readonly specs: (tree: string) => Effect.Effect<ReadonlyArray<SpecFile>, FileFailed>
  }
>() {}
