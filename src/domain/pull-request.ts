import { Schema } from "effect"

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
  /** The ids of the comments that the user has sent to the worker. Their text is never stored otherwise. */
  sentComments: Schema.Array(Text)
})
export type Pushed = typeof Pushed.Type

/** The session that another began from. Once that parent has landed, its commits count as part of the base. */
export const Stack = Schema.Struct({
  parent: Text,
  landed: Schema.NullOr(Schema.Struct({ head: Text, commit: Text }))
})

export interface Check {
  readonly name: string
  readonly state: "passed" | "failed" | "pending" | "skipped"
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

/** The checks and comments on a pull request. The text is other people's, and so untrusted. */
export interface Feedback {
  readonly checks: ReadonlyArray<Check>
  /** Oldest first. */
  readonly comments: ReadonlyArray<Comment>
}
