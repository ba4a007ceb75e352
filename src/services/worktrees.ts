import type { Effect } from "effect"
import { Context } from "effect"
import type { BranchPrefixTaken } from "../domain/errors/landing.ts"
import type { WorktreeForeign } from "../domain/errors/session.ts"
import type { FileFailed } from "../domain/errors/storage.ts"
import type { Checkout, GitError } from "./git.ts"

/** What a sandbox has to allow for git to work in a session's worktree. */
export interface CommitAccess {
  /** The session's own git folder first, and then the folders in it that must not be moved. */
  readonly writable: ReadonlyArray<string>
  /** The files that tell git where its settings are, and so must stay read-only. */
  readonly sealed: ReadonlyArray<string>
  /** The user's objects, settings, hooks and filters. */
  readonly readable: ReadonlyArray<string>
  /** Variables for the worker's shell. They point tools that write to the user's folders at the session's own. */
  readonly variables: Readonly<Record<string, string>>
}

export interface Removed {
  /** The user has the branch checked out, or has commits of their own on it. */
  readonly isBranchKept: boolean
  /** A folder that could not be deleted, as something was still writing there. */
  readonly leftOver: string | null
}

/** Making, keeping up and removing each session's worktree and its own git folder. */
export class Worktrees extends Context.Tag("spex/Worktrees")<
  Worktrees,
  {
    /** Makes the worktree and its own git folder, at the branch's commit. It makes the branch if there is none. */
    readonly addWorktree: (checkout: Checkout) => Effect.Effect<void, GitError | BranchPrefixTaken>
    /**
     * Initialises a fresh checkout's submodules, and copies in the files that `.worktreeinclude` names and an
     * ignored hooks folder. `skipped` are those that it left out because git would not ignore them there, and
     * `tied` the Python environments that it left out because they import from the main checkout.
     */
    readonly addLocalFiles: (
      tree: string,
      work: Checkout | null
    ) => Effect.Effect<
      { readonly copied: number; readonly skipped: ReadonlyArray<string>; readonly tied: ReadonlyArray<string> },
      GitError
    >
    /** From here on, an ignored file that changes is the worker's work. */
    readonly finishSetup: (
      checkout: Checkout,
      setup: { readonly hasIgnoredFiles: boolean }
    ) => Effect.Effect<void, GitError>
    readonly commitAccess: (checkout: Pick<Checkout, "worktree">) => Effect.Effect<CommitAccess>
    /**
     * Before a turn: copies in the user's refs, and any commits of theirs on the branch. If the git folder was wrecked
     * and had to be made again, it gives the refs that saved what was left, and otherwise null.
     */
    readonly refresh: (checkout: Checkout) => Effect.Effect<ReadonlyArray<string> | null, GitError>
    /** Whether the worktree's git folder is still as an earlier release made it. */
    readonly needsMigration: (checkout: Checkout) => Effect.Effect<boolean, FileFailed>
    /** Brings an earlier release's git folder up to date. Nothing may be running there. A rerun finishes what a kill left. */
    readonly migrate: (checkout: Checkout) => Effect.Effect<void, GitError>
    /** Fails unless the path is gone, or is the folder that spex made. */
    readonly requireOurs: (checkout: Checkout) => Effect.Effect<void, WorktreeForeign>
    /** Makes the folders that a worker left read-only or unreadable usable again. Nothing may be running there. */
    readonly unlock: (checkout: Checkout) => Effect.Effect<void, FileFailed>
    /** Removes the worktree and its git folder, then the branch if it is at `head`. A rerun finishes what a kill left. */
    readonly removeWorktree: (
      checkout: Checkout,
      head: string | null
    ) => Effect.Effect<Removed, GitError | WorktreeForeign>
    /** Removes the folders in the repository that hold the sessions' git folders and ledgers, if they are empty. */
    readonly removeSpexFolders: Effect.Effect<void, FileFailed>
  }
>() {}
