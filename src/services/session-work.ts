import type { Effect } from "effect"
import { Context } from "effect"
import type { GitFailed } from "../domain/errors/storage.ts"
import type { Session } from "../domain/record/session.ts"
import type { LandingStanding, Work } from "../domain/work.ts"
import type { Checkout, GitError } from "./git.ts"

export interface MergeScope {
  /** The branch to land on. Null is the session's base. */
  readonly into: string | null
  readonly withInherited: boolean
  /** A commit that the branch is about to have, to merge with in place of its latest. */
  readonly onto?: string
}

/** What a session has made. Nothing here runs a hook, filter or helper that the worker could have set. */
export class SessionWork extends Context.Tag("spex/SessionWork")<
  SessionWork,
  {
    /** After a turn: brings the branch into the user's repository. It never drops a commit of the user's. */
    readonly collect: (checkout: Checkout) => Effect.Effect<void, GitError>
    /** The latest commit of each session's branch, if it has one. */
    readonly heads: (checkouts: ReadonlyArray<Checkout>) => Effect.Effect<ReadonlyArray<string | null>, GitFailed>
    /** How each session's last landing stands on its base. */
    readonly landingStates: (
      checkouts: ReadonlyArray<Checkout & Pick<Session, "createdAt">>
    ) => Effect.Effect<ReadonlyArray<LandingStanding>, GitFailed>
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
  }
>() {}
