import { Context, type Effect } from "effect"
import type { FileFailed, GitFailed, UnknownBase, UnsupportedRepository } from "../domain/errors/index.ts"
import type { Session } from "../domain/record/session.ts"

export type Checkout = Pick<Session, "id" | "origin" | "worktree" | "branch" | "base" | "baseCommit" | "stack"> & {
  readonly landing: Pick<Session["landing"], "landed">
}

export type GitError = GitFailed | FileFailed

/** Looking up branches, commits and paths. Nothing here runs a hook, filter or helper that a worker could have set. */
export class Git extends Context.Tag("spex/Git")<
  Git,
  {
    /** Where a tree stands. Either part is null when it has none. */
    readonly position: (
      tree: string
    ) => Effect.Effect<{ readonly branch: string | null; readonly commit: string | null }, GitFailed>
    /** What to branch from: `ref`, or else where `tree` stands. `base` is null unless that is a branch, here or on a remote. */
    readonly resolveBase: (
      tree: string,
      ref: string | null
    ) => Effect.Effect<
      { readonly base: string | null; readonly baseCommit: string },
      UnknownBase | UnsupportedRepository | GitFailed
    >
    readonly isTracked: (path: string) => Effect.Effect<boolean, GitFailed>
    /** A commit's files with these names, in any folder, each as its path and its object's id. */
    readonly filesNamed: (commit: string, names: RegExp) => Effect.Effect<ReadonlyArray<string>, GitFailed>
    readonly isInCommit: (commit: string, path: string) => Effect.Effect<boolean, GitFailed>
    /** A submodule, and anything inside one, is no folder of the commit. */
    readonly isFolderIn: (commit: string, path: string) => Effect.Effect<boolean, GitFailed>
    /** The files in `paths` that a commit has changed since it parted from `from`, a revision in the main checkout. */
    readonly changedSince: (
      from: string,
      commit: string,
      paths: ReadonlyArray<string>
    ) => Effect.Effect<ReadonlyArray<string>, GitFailed>
  }
>() {}
