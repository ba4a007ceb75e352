/** What checks and reviewers say of a session's pull request. */
import { Effect } from "effect"
import { NoPullRequest } from "../../domain/errors/index.ts"
import { feedbackMessage, mostSentAtOnce } from "../../domain/feedback-text.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Feedback, PullRequest } from "../../domain/pull-request.ts"
import { commentsSent } from "../../domain/record/finishing.ts"
import { Reporter, SessionStore } from "../../services/index.ts"
import { refreshPullRequest, summaryOf } from "../landed/forge.ts"
import { change } from "../records/change.ts"
import { deliver } from "../session/deliver.ts"

export type PullRequestReport = PullRequest & Feedback

/** Asks the forge. Only the pull request's state is stored, as a worker can read records. Null if there is none. */
export const readPullRequest = Effect.fn("readPullRequest")(function* (id: SessionId) {
  const found = yield* refreshPullRequest(yield* (yield* SessionStore).read(id))
  return (
    found && ({ ...summaryOf(found.pull), ...(yield* found.pulls.feedback(found.pull)) } satisfies PullRequestReport)
  )
})

/**
 * Hands the worker the failing checks, and the comments that it has not been sent. With `seen`, only comments that have
 * those ids go. Gives what was sent, which may be nothing.
 */
export const sendBackFeedback = Effect.fn("sendBackFeedback")(function* (id: SessionId, seen?: ReadonlyArray<string>) {
  const report = yield* readPullRequest(id)
  if (report === null) return yield* new NoPullRequest({ sessionId: id })
  const sent = new Set((yield* (yield* SessionStore).read(id)).landing.pushed?.sentComments)
  const unsent = report.comments.filter(
    (comment) =>
      !sent.has(comment.id) &&
      (seen?.includes(comment.id) ?? true) &&
      (comment.verdict !== "approved" || comment.text.trim() !== "")
  )
  const checks = report.checks.filter(({ state }) => state === "failed").slice(0, mostSentAtOnce)
  const comments = unsent.slice(0, mostSentAtOnce)
  if (checks.length + comments.length > 0) {
    yield* deliver(id, feedbackMessage(report.number, { checks, comments }))
    yield* change(id, commentsSent(comments.map((comment) => comment.id)))
  }
  if (unsent.length > comments.length) {
    yield* (yield* Reporter).notice(`${unsent.length - comments.length} more comments go with the next --send-back.`)
  }
  return { id, checks, comments }
})
