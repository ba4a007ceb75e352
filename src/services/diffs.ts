import type { Effect } from "effect"
import { Context } from "effect"
import type { Edited, SpecFile } from "../domain/specs.ts"
import type { Checkout, GitError } from "./git.ts"

export interface ChangedFile {
  readonly path: string
  readonly change: Edited | "renamed"
  readonly oldPath: string | null
  /** Lines. Null for a binary file. */
  readonly added: number | null
  readonly removed: number | null
}

export interface Commit {
  readonly id: string
  readonly author: string
  readonly subject: string
  /** The commit's message after its subject. */
  readonly body: string
}

/** What a session's commit holds that its base doesn't. */
export interface Changes {
  /** What `files` are compared with. */
  readonly from: string
  /** Parents first. */
  readonly commits: ReadonlyArray<Commit>
  readonly files: ReadonlyArray<ChangedFile>
}

export interface OddFiles {
  /** The links that a change makes or points elsewhere. */
  readonly links: ReadonlyArray<{ readonly path: string; readonly target: string }>
  /** Files that are large in any of its commits, and were not before. */
  readonly large: ReadonlyArray<string>
}

export interface Inventory {
  /** Tracked files, and untracked ones that git doesn't ignore. */
  readonly files: ReadonlyArray<string>
  /** By path, how many commits ago the file last changed: -1 if uncommitted, and absent if before any spec did. */
  readonly age: ReadonlyMap<string, number>
}

/** Reading what commits hold and change, by their ids. */
export class Diffs extends Context.Tag("spex/Diffs")<
  Diffs,
  {
    readonly specsAt: (commit: string) => Effect.Effect<ReadonlyArray<SpecFile>, GitError>
    /** The files of the tree that the command runs in, with their ages. */
    readonly inventory: Effect.Effect<Inventory, GitError>
    readonly changes: (checkout: Checkout, head: string) => Effect.Effect<Changes, GitError>
    /** The texts of those of these files that a commit has. A link's is its target, and a huge file's is its id. */
    readonly read: (
      commit: string,
      paths: ReadonlyArray<string>
    ) => Effect.Effect<ReadonlyMap<string, string>, GitError>
    /** The commits and the files that lead from one commit to another. */
    readonly between: (from: string, to: string) => Effect.Effect<Changes, GitError>
    /** The commit that the session's own work stands on, for work that the base already has. */
    readonly startOfWork: (checkout: Checkout, head: string) => Effect.Effect<string, GitError>
    readonly oddFiles: (change: Changes & { readonly to: string }) => Effect.Effect<OddFiles, GitError>
    /** With `paths`, of those files alone. */
    readonly diff: (
      from: string,
      to: string,
      paths?: ReadonlyArray<string>
    ) => Effect.Effect<{ text: string; truncated: boolean }, GitError>
  }
>() {}
