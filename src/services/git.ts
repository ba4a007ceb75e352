import { Context, type Effect } from "effect"
import type {
  BranchPrefixTaken,
  FileFailed,
  GitFailed,
  UnknownBase,
  UnsupportedRepository,
  WorktreeForeign
} from "../domain/errors/index.ts"
import type { Session } from "../domain/session.ts"
import type { Work } from "../domain/work.ts"

export type Checkout = Pick<
  Session,
  "id" | "origin" | "worktree" | "branch" | "base" | "baseCommit" | "landed" | "stack"
>

export interface Rescued {
  readonly ref: string
  /** The nested repository that the saved work came from, relative to the worktree. Null for the worktree itself. */
  readonly nested: string | null
}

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

/** Something that works in the user's checkout, and would not for a worker. */
export interface SandboxLimit {
  readonly detail: string
  readonly remedy: string
}

export interface MergeScope {
  /** The branch to land on. Null is the session's base. */
  readonly into: string | null
  readonly withInherited: boolean
}

export interface Removed {
  /** The user has the branch checked out, or has commits of their own on it. */
  readonly isBranchKept: boolean
  /** A folder that could not be deleted, as something was still writing there. */
  readonly leftOver: string | null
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
    readonly sandboxLimits: Effect.Effect<ReadonlyArray<SandboxLimit>, GitError>
    /** Signs a throwaway commit. False if the user signs no commits. */
    readonly trySigning: Effect.Effect<boolean, GitError>

    /** Makes the worktree and its own git folder, at the branch's commit. It makes the branch if there is none. */
    readonly addWorktree: (checkout: Checkout) => Effect.Effect<void, GitError | BranchPrefixTaken>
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
    /** After a turn: brings the branch into the user's repository. It never drops a commit of the user's. */
    readonly collect: (checkout: Checkout) => Effect.Effect<void, GitError>
    /** Whether the worktree's git folder is still as an earlier release made it. */
    readonly needsMigration: (checkout: Checkout) => Effect.Effect<boolean, FileFailed>
    /** Brings an earlier release's git folder up to date. Nothing may be running there. A rerun finishes what a kill left. */
    readonly migrate: (checkout: Checkout) => Effect.Effect<void, GitError>

    /** The latest commit of each session's branch, if it has one. */
    readonly heads: (checkouts: ReadonlyArray<Checkout>) => Effect.Effect<ReadonlyArray<string | null>, GitFailed>
    /** Whether each session's last landing is still on its base, with nothing committed since. */
    readonly stillLanded: (checkouts: ReadonlyArray<Checkout>) => Effect.Effect<ReadonlyArray<boolean>, GitFailed>
    /** The files that would conflict with the target's commit, `onto`, and those of `paths` that have conflict markers. */
    readonly unresolved: (
      checkout: Checkout,
      head: string,
      scope: MergeScope,
      paths: ReadonlyArray<string>
    ) => Effect.Effect<
      { readonly onto: string; readonly conflicts: ReadonlyArray<string>; readonly marked: ReadonlyArray<string> },
      GitError
    >
    /** What a session holds that its base doesn't. The branch is collected first. */
    readonly work: (checkout: Checkout) => Effect.Effect<Work, GitError>
    /** The ignored files that the worker made or changed. A whole repository is one entry, ending in a slash. */
    readonly ignoredWork: (checkout: Checkout) => Effect.Effect<ReadonlyArray<string>, GitError>
    /** Fails unless the path is gone, or is the folder that spex made. */
    readonly requireOurs: (checkout: Checkout) => Effect.Effect<void, WorktreeForeign>
    /** Makes the folders that a worker left read-only or unreadable usable again. Nothing may be running there. */
    readonly unlock: (checkout: Checkout) => Effect.Effect<void, FileFailed>
    /** The files in `paths` that a commit has changed since it parted from `from`, a revision in the main checkout. */
    readonly changedSince: (
      from: string,
      commit: string,
      paths: ReadonlyArray<string>
    ) => Effect.Effect<ReadonlyArray<string>, GitFailed>
    /**
     * Saves side branches, stashes and the commits of nested repositories under `refs/spex/`, and with `everything`,
     * the branch and the uncommitted files too.
     */
    readonly rescue: (checkout: Checkout, everything: boolean) => Effect.Effect<ReadonlyArray<Rescued>, GitError>
    /**
     * Moves the ignored work to a folder that only `prune --force` deletes. Gives that folder, or null if there was
     * none to move.
     */
    readonly keepIgnoredWork: (checkout: Checkout) => Effect.Effect<string | null, GitError>
    /** Moves a folder that no session owns to where ignored work is kept, and gives its new path. */
    readonly keepFolder: (path: string) => Effect.Effect<string, FileFailed>
    /** Removes the folders in the repository that hold the sessions' git folders and ledgers, if they are empty. */
    readonly removeSpexFolders: Effect.Effect<void, FileFailed>
    /** Removes the worktree and its git folder, then the branch if it is at `head`. A rerun finishes what a kill left. */
    readonly removeWorktree: (
      checkout: Checkout,
      head: string | null
    ) => Effect.Effect<Removed, GitError | WorktreeForeign>
  }
>() {}
