import { Context, type Effect } from "effect"
import type { CommandMissing, ForgeFailed, ForgeLoginNeeded } from "../domain/errors/index.ts"
import type { ForgeRepository } from "../domain/forge-address.ts"
import type { Feedback, PullRequest } from "../domain/pull-request.ts"

export type ForgeError = CommandMissing | ForgeLoginNeeded | ForgeFailed

export interface ForgePull extends PullRequest {
  /** Without any mark of a draft. */
  readonly title: string
  readonly body: string
  readonly base: string
  /** The latest commit of the pull request's branch. */
  readonly head: string
  /** Null until the pull request is merged. */
  readonly mergeCommit: string | null
}

/** A pushed branch. Its owner is not the repository's if it is in a fork. */
export interface PullSource {
  readonly owner: string
  readonly branch: string
}

export type PullText = Pick<ForgePull, "title" | "body" | "base">

export interface PullRequests {
  readonly findOpen: (source: PullSource) => Effect.Effect<ForgePull | null, ForgeError>
  readonly open: (source: PullSource, text: PullText, draft: boolean) => Effect.Effect<ForgePull, ForgeError>
  /** A draft stays a draft. */
  readonly update: (pull: ForgePull, changes: Partial<PullText>) => Effect.Effect<ForgePull, ForgeError>
  readonly read: (number: number) => Effect.Effect<ForgePull, ForgeError>
  readonly commits: (pull: ForgePull) => Effect.Effect<ReadonlyArray<string>, ForgeError>
  /** The checks of its latest commit, and every comment and review that has been submitted. */
  readonly feedback: (pull: ForgePull) => Effect.Effect<Feedback, ForgeError>
}

/** Where pull requests live. No token leaves its layer: not in a result, an error or another process's arguments. */
export class Forge extends Context.Tag("spex/Forge")<
  Forge,
  { readonly pullRequests: (repository: ForgeRepository) => Effect.Effect<PullRequests, ForgeError> }
>() {}
