import { Context, type Effect } from "effect"
import type {
  BranchRefused,
  MergeConflict,
  MessageRejected,
  NoCheckSandbox,
  PushRefused,
  RemoteFailed
} from "../domain/errors/index.ts"
import type { RemoteBranch } from "../domain/pull-request.ts"
import type { Session } from "../domain/record/session.ts"
import type { Commit } from "./diffs.ts"
import type { Checkout, GitError } from "./git.ts"
import type { Commitment, Plan, Preview } from "./landing.ts"

/** Work that a branch holds: the session's commit, and the branch's commit that brought it in. */
export type Arrival = Pick<Plan, "sessionId" | "branch" | "head" | "commit"> & {
  /** The branch's commit just before the work, if spex moved it and so knows. */
  readonly from?: string
}

/** Git between the user's repository and its remotes. Only `fetch` and `push` use the network. */
export class Remotes extends Context.Tag("spex/Remotes")<
  Remotes,
  {
    /** A remote's branch is its own upstream. A local one that has none has its namesake on `origin`, or the only remote. */
    readonly upstreamOf: (base: string) => Effect.Effect<RemoteBranch | null, GitError>
    /** As of the last fetch. Null unless the local branch lacks commits of its upstream. */
    readonly behind: (
      base: string
    ) => Effect.Effect<{ readonly upstream: string; readonly commits: number } | null, GitError>
    /** Where the user's branches go: `remote.pushDefault`, their fork of what `gh` has resolved, or else the given remote. */
    readonly pushRemote: (remote: string) => Effect.Effect<string, GitError>
    /** Without credentials. */
    readonly addressOf: (remote: string) => Effect.Effect<string, GitError>
    /** Fails for a name that git refuses, or that a branch has here or on a remote. */
    readonly requireNewBranch: (branch: string) => Effect.Effect<void, GitError | BranchRefused>
    /** Whether the history of `tip`, which is a commit or a base's name, has this commit. */
    readonly holds: (tip: string, commit: string) => Effect.Effect<boolean, GitError>

    /** Updates the fetched copy of one branch, and gives its commit. Null if the remote has no such branch. */
    readonly fetch: (remote: string, branch: string) => Effect.Effect<string | null, GitError | RemoteFailed>
    /** Of these commits, those that are not in the history of `tip`. */
    readonly lacking: (tip: string, commits: ReadonlyArray<Commit>) => Effect.Effect<ReadonlyArray<Commit>, GitError>
    /**
     * The commit to push for a preview: it has no history but the target's and the preview's commits. If the user signs
     * theirs, those that `published` lacks are signed.
     */
    readonly commitToPush: (
      checkout: Checkout,
      preview: Preview,
      how: Commitment,
      published: string | null
    ) => Effect.Effect<string, GitError | MessageRejected | MergeConflict | NoCheckSandbox>
    /** The commits up to `tip` that are in the history of none of `kept`, and whether the session made each. */
    readonly commitsOn: (
      checkout: Checkout,
      tip: string,
      kept: ReadonlyArray<string>
    ) => Effect.Effect<ReadonlyArray<Omit<Commit, "body"> & { readonly isOwn: boolean }>, GitError>
    /** The shell command that runs the user's `pre-push` hook for this push, in any tree. Null if they have none. */
    readonly prePushCommand: (
      to: Pick<RemoteBranch, "remote" | "branch">,
      commit: string,
      expected: string | null
    ) => Effect.Effect<string | null, GitError>
    /** From the user's checkout, with no hook. It is refused unless the remote's branch is still at `expected`. */
    readonly push: (
      to: Pick<RemoteBranch, "remote" | "branch">,
      commit: string,
      expected: string | null
    ) => Effect.Effect<void, GitError | PushRefused>

    /**
     * Work that was merged, squashed or rebased onto each session's base or its fetched upstream, and that its record
     * doesn't have as landed.
     */
    readonly arrivals: (sessions: ReadonlyArray<Session>) => Effect.Effect<ReadonlyArray<Arrival>, GitError>
  }
>() {}
