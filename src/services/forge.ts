import { Context, type Effect } from "effect"
import type { CommandMissing, ForgeFailed, ForgeLoginNeeded } from "../domain/errors/index.ts"
import type { ForgeRepository } from "../domain/forge-address.ts"
import type { Check, Feedback, Issue, MergeAnswer, PullRequest } from "../domain/pull-request.ts"

export type ForgeError = CommandMissing | ForgeLoginNeeded | ForgeFailed

export interface ForgePull extends PullRequest {
  /** Without any mark of a draft. */
  readonly title: string
  readonly body: string
  readonly base: string
  /** The latest commit of the pull request's branch. */
  readonly head: string
  readonly hasConflicts: boolean
  /** Null until the pull request is merged. */
  readonly mergeCommit: string | null
}

/** A pushed branch, and the repository that has it, which may be a fork. */
export interface PullSource {
  readonly owner: string
  readonly name: string
  readonly branch: string
}

export type PullText = Pick<ForgePull, "title" | "body" | "base">

export interface PullRequests {
  /** The open issues that have this label, oldest first. */
  readonly issues: (label: string) => Effect.Effect<ReadonlyArray<Issue>, ForgeError>
  readonly findOpen: (source: PullSource) => Effect.Effect<ForgePull | null, ForgeError>
  readonly open: (source: PullSource, text: PullText, draft: boolean) => Effect.Effect<ForgePull, ForgeError>
  /** A draft stays a draft. */
  readonly update: (pull: ForgePull, changes: Partial<PullText>) => Effect.Effect<ForgePull, ForgeError>
  readonly read: (number: number) => Effect.Effect<ForgePull, ForgeError>
  readonly commits: (pull: ForgePull) => Effect.Effect<ReadonlyArray<string>, ForgeError>
  /** The latest run of each check on a commit. With `inDetail`, each failure has its `details`. */
  readonly checks: (commit: string, inDetail: boolean) => Effect.Effect<ReadonlyArray<Check>, ForgeError>
  /** Has the forge merge the pull request's `head`, and no other commit, as far as its own rules allow. */
  readonly merge: (pull: ForgePull, wasArmed: boolean) => Effect.Effect<MergeAnswer, ForgeError>
  /** Takes it out of auto-merge and the merge queue. */
  readonly disarm: (number: number) => Effect.Effect<void, ForgeError>
  /** How many requests all of these have made. */
  readonly requestsMade: () => number
  /** The checks of its latest commit, and every comment and review that has been submitted. */
  readonly feedback: (pull: ForgePull) => Effect.Effect<Feedback, ForgeError>
}

/** Where pull requests live. No token leaves its layer: not in a result, an error or another process's arguments. */
export class Forge extends Context.Tag("spex/Forge")<
  Forge,
  { readonly pullRequests: (repository: ForgeRepository) => Effect.Effect<PullRequests, ForgeError> }
>() {}
