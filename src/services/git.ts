import { Context, type Effect } from "effect"
import type {
  FileFailed,
  GitFailed,
  UnknownBase,
  UnsupportedRepository,
  WorktreeForeign
} from "../domain/errors/index.ts"
import type { Session } from "../domain/session.ts"
import type { Work } from "../domain/work.ts"

export type Checkout = Pick<Session, "id" | "origin" | "worktree" | "branch" | "base" | "baseCommit" | "landed">

export interface Rescued {
  readonly ref: string
  /** The nested repository that it came from, relative to the worktree. Null for the worktree itself. */
  readonly nested: string | null
}

export interface CommitAccess {
  /** The folders that committing on the branch writes to. */
  readonly writable: ReadonlyArray<string>
  /** The files in them that tell git where its settings are, and so must stay read-only. */
  readonly sealed: ReadonlyArray<string>
}

export type GitError = GitFailed | FileFailed

/** Git on trees that a worker can write. Nothing here runs a hook, filter or helper that the worker could have set. */
export class Git extends Context.Tag("spex/Git")<
  Git,
  {
    /** Where a tree stands. Either part is null when it has none. */
    readonly position: (
      tree: string
    ) => Effect.Effect<{ readonly branch: string | null; readonly commit: string | null }, GitFailed>
    /** What to branch from: `ref`, or else where `tree` stands. `base` is null unless that is a local branch. */
    readonly resolveBase: (
      tree: string,
      ref: string | null
    ) => Effect.Effect<
      { readonly base: string | null; readonly baseCommit: string },
      UnknownBase | UnsupportedRepository | GitFailed
    >
    readonly isTracked: (path: string) => Effect.Effect<boolean, GitFailed>
    readonly addWorktree: (checkout: Checkout) => Effect.Effect<void, GitError>
    /** It makes any of the paths that is missing. */
    readonly commitAccess: (checkout: Checkout) => Effect.Effect<CommitAccess, FileFailed>
    /** The commit of each one's branch, if it has one. */
    readonly heads: (checkouts: ReadonlyArray<Checkout>) => Effect.Effect<ReadonlyArray<string | null>, GitFailed>
    readonly work: (checkout: Checkout) => Effect.Effect<Work, GitError>
    /** Fails unless the path is gone, or is the linked worktree that spex made. */
    readonly requireOurs: (checkout: Checkout) => Effect.Effect<void, WorktreeForeign | FileFailed>
    /** Saves the commits of nested repositories under `refs/spex/`, and with `everything`, all other unlanded work. */
    readonly rescue: (checkout: Checkout, everything: boolean) => Effect.Effect<ReadonlyArray<Rescued>, GitError>
    /** Removes the worktree, then the branch if it is still at `head`. A rerun finishes what a kill left. */
    readonly removeWorktree: (
      checkout: Checkout,
      head: string | null
    ) => Effect.Effect<void, GitError | WorktreeForeign>
  }
>() {}
