import { Context, type Effect, type Scope } from "effect"
import type { CheckoutBusy, MessageRejected, NoCheckSandbox, NoMergeTarget } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import type { Actor } from "../domain/record/standing.ts"
import type { Changes, Commit } from "./diffs.ts"
import type { Checkout, GitError } from "./git.ts"
import type { ConfineHook } from "./sandbox.ts"
import type { MergeScope } from "./session-work.ts"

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
  /** The target once had all of `inherited`, so it is the user who has rewritten or dropped them. */
  readonly inheritedWereDropped: boolean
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

/** Merging work, and moving a branch to the result. It reads commits by id, and never runs with a worker's settings. */
export class Landing extends Context.Tag("spex/Landing")<
  Landing,
  {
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
    /** Makes the commit that takes a change back on a local branch. With conflicts, or nothing to take back, it is `onto`. */
    readonly revert: (
      branch: string,
      change: { readonly from: string; readonly to: string },
      how: Commitment
    ) => Effect.Effect<
      Pick<Plan, "onto" | "commit"> & Pick<Preview, "conflicts">,
      GitError | NoMergeTarget | MessageRejected | NoCheckSandbox
    >
    /** A throwaway commit with the files of `commit`, except that these paths are as they are in `from`. */
    readonly withPathsFrom: (
      commit: string,
      from: string,
      paths: ReadonlyArray<string>
    ) => Effect.Effect<string, GitError>
    /** Fails if the branch's checkout could not follow. */
    readonly requireClear: (plan: Plan) => Effect.Effect<void, GitError | CheckoutBusy>
    /** A checkout of the commit, for as long as the scope lasts. The user has one at a time, and so has the supervisor. */
    readonly trialTree: (commit: string, by: Actor) => Effect.Effect<string, GitError, Scope.Scope>
    /**
     * Moves the branch, and then its checkout. Null if the branch had moved. Call `forget` once the landing is
     * recorded.
     */
    readonly land: (plan: Plan, work: ReadonlyArray<Checkout>) => Effect.Effect<Landed | null, GitError | CheckoutBusy>
    /** The session whose landing has begun and was not forgotten. */
    readonly unfinished: Effect.Effect<string | null, GitError>
    /** Clears up after a killed landing, and completes it if its branch had moved. */
    readonly recover: Effect.Effect<Landed | null, GitError | CheckoutBusy>
    readonly forget: Effect.Effect<void, GitError>
  }
>() {}
