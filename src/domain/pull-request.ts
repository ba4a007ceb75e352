import { Schema } from "effect"
import { fingerprint } from "./naming.ts"

const Text = Schema.String

/** A pull request as its forge last reported it. */
export const PullRequest = Schema.Struct({
  number: Schema.Number,
  url: Text,
  state: Schema.Literal("open", "closed", "merged"),
  draft: Schema.Boolean
})
export type PullRequest = typeof PullRequest.Type

/** A branch on a remote. `name` is what git calls its fetched copy, such as "origin/main". */
export const RemoteBranch = Schema.Struct({ remote: Text, branch: Text, name: Text })
export type RemoteBranch = typeof RemoteBranch.Type

/** A session's latest push. */
export const Pushed = Schema.Struct({
  /** The session's commit. */
  head: Text,
  /** What went to the remote: that commit, or a copy that is signed or leaves out history. */
  commit: Text,
  /** The branch that the push is meant to land on, and the commit that this branch stood at. */
  target: RemoteBranch,
  onto: Text,
  /** The commit that the forge says it merged this push as. */
  mergedAs: Schema.NullOr(Text),
  /** A digest of the title and note that the pull request was last given. */
  described: Schema.NullOr(Text),
  /** The comments that the user has sent to the worker, and has been shown, by `commentVersion`. Their text is never stored. */
  sentComments: Schema.Array(Text),
  shownComments: Schema.optionalWith(Schema.Array(Text), { exact: true }),
  /** The forge has been asked to merge this push by itself. */
  isArmed: Schema.optionalWith(Schema.Boolean, { exact: true })
})
export type Pushed = typeof Pushed.Type

/** The session that another began from. Once that parent has landed, its commits count as part of the base. */
export const Stack = Schema.Struct({
  parent: Text,
  /** Set if the parent had failed: the commit up to which the parent's work counts as this session's own. */
  adopted: Schema.optionalWith(Text, { exact: true }),
  landed: Schema.NullOr(Schema.Struct({ head: Text, commit: Text }))
})

export interface Issue {
  readonly number: number
  readonly url: string
  readonly title: string
  readonly body: string
  /** Its author can write to the repository. */
  readonly isTrusted: boolean
}

export interface Check {
  readonly name: string
  /** `unknown` stands for checks that the login may not read. */
  readonly state: "passed" | "failed" | "pending" | "skipped" | "cancelled" | "unknown"
  /** For a failure that has been looked into: its annotations, and the end of its log. */
  readonly details?: string
  readonly summary: string
  readonly url: string | null
}

export interface Comment {
  readonly id: string
  readonly author: string
  readonly at: string
  readonly text: string
  readonly verdict: "approved" | "changesRequested" | null
  readonly path: string | null
  readonly line: number | null
}

/** Tells a comment from what it becomes when it is edited. */
export const commentVersion = ({ id, text }: Comment) => `${id}@${fingerprint(text)}`

/** What a forge says when it is asked to merge. */
export type MergeAnswer =
  | { readonly kind: "merged" }
  /** It has not yet worked out whether it can. */
  | { readonly kind: "later" }
  /** Its branch conflicts with its base, or lacks commits of the base that the forge wants it to have. */
  | { readonly kind: "outdated" }
  /** With `isArmed`, the forge merges it by itself once that is there. */
  | { readonly kind: "needs"; readonly what: "review" | "checks" | "queue"; readonly isArmed: boolean }
  | { readonly kind: "refused"; readonly detail: string }

/** The checks and comments on a pull request. The text is other people's, and so untrusted. */
export interface Feedback {
  readonly checks: ReadonlyArray<Check>
  /** Oldest first. */
  readonly comments: ReadonlyArray<Comment>
}
