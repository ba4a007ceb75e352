import { Context, type Effect, type Scope } from "effect"
import type { CheckoutBusy, MessageRejected, NoCheckSandbox, NoMergeTarget } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import type { Edited, SpecFile } from "../domain/specs.ts"
import type { Checkout, GitError, MergeScope } from "./git.ts"
import type { ConfineHook } from "./sandbox.ts"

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

/** What a target would get: `files` lead from it to the merged tree, `to`. With conflicts, they are the session's side. */
export interface Preview extends Changes {
  readonly branch: string
  /** The target is a remote's branch, which only a pull request can land on. */
  readonly isRemote: boolean
  readonly head: string
  /** Where the target stands. */
  readonly onto: string
  readonly to: string
  /** Commits that the session holds but did not make, and that the target lacks. */
  readonly inherited: ReadonlyArray<Commit>
  readonly conflicts: ReadonlyArray<string>
}

type Wordings = readonly [string, ...ReadonlyArray<string>]

/** How a merge is to be committed. Of each list of messages, the first that the `commit-msg` hook accepts is used. */
export interface Commitment {
  readonly squash: boolean
  /** Makes a commit even where the session's own would do. */
  readonly mustCommit: boolean
  readonly squashMessages: Wordings
  readonly mergeMessages: Wordings
  readonly confineHook: ConfineHook
}

/** A merge that exists as a commit, and that no branch holds yet. */
export interface Plan {
  readonly sessionId: SessionId
  readonly branch: string
  /** The session's commit. */
  readonly head: string
  /** Where the branch stood. It equals `commit` when the branch already has the work. */
  readonly onto: string
  readonly commit: string
}

/** A landing whose branch has moved. */
export interface Landed extends Plan {
  /** Paths in the branch's checkout that did not follow, because the user had changed them. */
  readonly leftAlone: ReadonlyArray<string>
}

export interface Inventory {
  /** Tracked files, and untracked ones that git doesn't ignore. */
  readonly files: ReadonlyArray<string>
  /** By path, how many commits ago the file last changed: -1 if uncommitted, and absent if before any spec did. */
  readonly age: ReadonlyMap<string, number>
}

/** Git for preparing, reviewing and landing work. It reads commits by id, and never runs with a worker's settings. */
export class Landing extends Context.Tag("spex/Landing")<
  Landing,
  {
    /**
     * Initialises a fresh checkout's submodules, and copies in the files that `.worktreeinclude` names and an
     * ignored hooks folder. `skipped` are those that it left out because git would not ignore them there, and
     * `tied` the Python environments that it left out because they import from the main checkout.
     */
    readonly furnish: (
      tree: string,
      work: Checkout | null
    ) => Effect.Effect<
      { readonly copied: number; readonly skipped: ReadonlyArray<string>; readonly tied: ReadonlyArray<string> },
      GitError
    >
    /** Where the main checkout's git hooks are. */
    readonly hooksFolder: Effect.Effect<string, GitError>
    /** The commands of the user's filters, merge drivers and diff drivers. */
    readonly helperCommands: Effect.Effect<ReadonlyArray<string>, GitError>
    readonly specsAt: (commit: string) => Effect.Effect<ReadonlyArray<SpecFile>, GitError>
    /** The files of the tree that the command runs in, with their ages. */
    readonly inventory: Effect.Effect<Inventory, GitError>

    readonly changes: (checkout: Checkout, head: string) => Effect.Effect<Changes, GitError>
    readonly diff: (from: string, to: string) => Effect.Effect<{ text: string; truncated: boolean }, GitError>
    /** Works out what a target would get from a session. No ref and no file is touched. */
    readonly preview: (
      checkout: Checkout,
      head: string,
      scope: MergeScope
    ) => Effect.Effect<Preview, GitError | NoMergeTarget>

    /**
     * Makes the commit that has a preview's tree, and no history but the target's and the preview's commits. They are
     * signed if the user signs theirs. Gives the target's own commit if there is nothing to add.
     */
    readonly commit: (
      checkout: Checkout,
      preview: Preview,
      how: Commitment
    ) => Effect.Effect<string, GitError | MessageRejected | NoCheckSandbox>
    /** Fails if the branch's checkout could not follow. */
    readonly requireClear: (plan: Plan) => Effect.Effect<void, GitError | CheckoutBusy>
    /** A checkout of the commit, for as long as the scope lasts. There is one at a time, under the landing lock. */
    readonly trialTree: (commit: string) => Effect.Effect<string, GitError, Scope.Scope>
    /**
     * Moves the branch, and then its checkout. Null if the branch had moved. Call `forget` once the landing is
     * recorded.
     */
    readonly land: (plan: Plan, work: Checkout) => Effect.Effect<Landed | null, GitError | CheckoutBusy>
    /** The session whose landing has begun and was not forgotten. */
    readonly unfinished: Effect.Effect<string | null, GitError>
    /** Clears up after a killed landing, and completes it if its branch had moved. */
    readonly recover: Effect.Effect<Landed | null, GitError | CheckoutBusy>
    readonly forget: Effect.Effect<void, GitError>

    /** Every ref under `refs/spex/`. */
    readonly savedRefs: Effect.Effect<ReadonlyArray<string>, GitError>
    /** The size of what these refs hold, and no branch or tag does. */
    readonly savedBytes: (refs: ReadonlyArray<string>) => Effect.Effect<number, GitError>
    readonly dropSaved: (refs: ReadonlyArray<string>) => Effect.Effect<void, GitError>
  }
>() {}
