/** The replies that GitHub and Gitea give in the same shape, and what they mean to spex. */
import { stripVTControlCharacters } from "node:util"
import { Schema } from "effect"
import { limits } from "../../domain/limits.ts"
import type { Check, Comment } from "../../domain/pull-request.ts"
import type { ForgePull } from "../../services/index.ts"

export const Text = Schema.String
export const MaybeText = Schema.optional(Schema.NullOr(Text))
export const MaybeNumber = Schema.optional(Schema.NullOr(Schema.Number))
const User = Schema.optional(Schema.NullOr(Schema.Struct({ login: Text })))

export const ListedIssue = Schema.Struct({
  ...{ number: Schema.Number, html_url: Text, title: Text, body: MaybeText, user: User, author_association: MaybeText },
  labels: Schema.Array(Schema.Struct({ name: Text })),
  pull_request: Schema.optional(Schema.Unknown)
})

/** A job's log up to its last error, without the time on each line and the clean-up that follows. */
export const endOfLog = (log: string) => {
  const lines = stripVTControlCharacters(log.slice(-(2 ** 20)))
    .replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, "")
    .trimEnd()
    .split(/\r?\n/)
  const upTo = lines.findLastIndex((line) => line.startsWith("##[error]")) + 1 || lines.length
  return lines.slice(0, upTo).join("\n").slice(-limits.outputCharacters)
}

export const Pull = Schema.Struct({
  number: Schema.Number,
  html_url: Text,
  state: Text,
  title: Text,
  body: MaybeText,
  draft: Schema.optional(Schema.Boolean),
  mergeable: Schema.optional(Schema.NullOr(Schema.Boolean)),
  merged_at: MaybeText,
  merge_commit_sha: MaybeText,
  base: Schema.Struct({ ref: Text }),
  head: Schema.Struct({ ref: Text, sha: Text, repo: Schema.NullOr(Schema.Struct({ owner: User })) })
})

export const pullFrom = (pull: typeof Pull.Type): ForgePull => ({
  number: pull.number,
  url: pull.html_url,
  state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
  draft: pull.draft ?? false,
  title: pull.title,
  body: pull.body ?? "",
  base: pull.base.ref,
  head: pull.head.sha,
  hasConflicts: pull.mergeable === false && pull.state === "open",
  // Until a pull request is merged, GitHub puts the commit of a trial merge in this field.
  mergeCommit: (pull.merged_at && pull.merge_commit_sha) || null
})

export const Remark = Schema.Struct({ id: Schema.Number, user: User, body: MaybeText, created_at: MaybeText })
export const Review = Schema.Struct({ ...Remark.fields, state: Text, submitted_at: MaybeText })

export const commentFrom = (kind: string, remark: typeof Remark.Type, more: Partial<Comment> = {}): Comment => ({
  id: `${kind}-${remark.id}`,
  author: remark.user?.login ?? "(deleted user)",
  at: remark.created_at ?? "",
  text: remark.body ?? "",
  verdict: null,
  path: null,
  line: null,
  ...more
})

const verdicts: Record<string, Comment["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changesRequested",
  REQUEST_CHANGES: "changesRequested"
}

export const isSubmitted = ({ state }: typeof Review.Type) => state !== "PENDING"

export const reviewFrom = (review: typeof Review.Type) =>
  commentFrom("review", review, { at: review.submitted_at ?? "", verdict: verdicts[review.state] ?? null })

/** A review that only carries comments on lines says nothing itself. */
export const inOrder = (comments: ReadonlyArray<Comment>) =>
  comments
    .filter(({ text, verdict }) => text.trim() !== "" || verdict !== null)
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))

const checkStates: Record<string, Check["state"]> = {
  success: "passed",
  pending: "pending",
  neutral: "skipped",
  skipped: "skipped",
  stale: "cancelled",
  cancelled: "cancelled",
  action_required: "pending",
  warning: "skipped"
}

/** An outcome that spex doesn't know never reads as a pass. */
export const checkState = (outcome: string) => checkStates[outcome] ?? "failed"

export const Status = Schema.Struct({ context: Text, description: MaybeText, target_url: MaybeText })

export const checkFrom = ({ context, description, target_url }: typeof Status.Type, outcome: string): Check => ({
  name: context,
  // Gitea's Actions report a cancelled job as a failure, with these words.
  state: description === "Has been cancelled" ? "cancelled" : checkState(outcome),
  summary: description ?? "",
  url: target_url || null
})
