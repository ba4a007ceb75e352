/** What checks and reviewers say of a session's pull request. */
import { Effect } from "effect"
import { CommentEdited, NoPullRequest } from "../../domain/errors/index.ts"
import { feedbackMessage, mostSentAtOnce } from "../../domain/feedback-text.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Check, Feedback, PullRequest, Pushed } from "../../domain/pull-request.ts"
import { commentVersion } from "../../domain/pull-request.ts"
import { commentsSent, commentsShown } from "../../domain/record/finishing.ts"
import type { Session } from "../../domain/record/session.ts"
import { listPaths } from "../../domain/work.ts"
import type { ForgePull } from "../../services/index.ts"
import { logFailure, Remotes, Reporter, SessionStore, SessionWork } from "../../services/index.ts"
import { refreshPullRequest, summaryOf } from "../landed/forge.ts"
import { change } from "../records/change.ts"
import { deliver } from "../session/deliver.ts"

export type PullRequestReport = PullRequest & Feedback

const askForge = (id: SessionId) =>
  Effect.gen(function* () {
    const found = yield* refreshPullRequest(yield* (yield* SessionStore).read(id))
    return found && { ...found, ...(yield* found.pulls.feedback(found.pull)) }
  })

/** Asks the forge, for a person to read. No comment's text is stored, as a worker can read records. Null if there is none. */
export const readPullRequest = Effect.fn("readPullRequest")(function* (id: SessionId) {
  const found = yield* askForge(id)
  if (found === null) return null
  const { pull, checks, comments } = found
  yield* change(id, commentsShown(comments.map(commentVersion))).pipe(logFailure("Noting which comments were shown"))
  return { ...summaryOf(pull), checks, comments } satisfies PullRequestReport
})

/** The remote's copy of the session's branch, if someone else has committed there and the worker has yet to merge that. */
const branchToMerge = (session: Session, pushed: Pushed, pull: ForgePull) =>
  Effect.gen(function* () {
    if (pull.state !== "open" || pull.head === pushed.commit || session.branch === null) return null
    const [remotes, [head]] = [yield* Remotes, yield* (yield* SessionWork).heads([session])]
    const remote = yield* remotes.pushRemote(pushed.target.remote)
    const theirs = yield* remotes.fetch(remote, session.branch)
    return theirs === null || (head && (yield* remotes.holds(head, theirs))) ? null : `${remote}/${session.branch}`
  })

/**
 * Hands the worker the failing checks, the comments that it has not been sent, and any commits of others to merge. With
 * `seen`, only comments that have those ids go. Gives what was sent, which may be nothing.
 */
export const sendBackFeedback = Effect.fn("sendBackFeedback")(function* (id: SessionId, seen?: ReadonlyArray<string>) {
  const [found, session] = [yield* askForge(id), yield* (yield* SessionStore).read(id)]
  const { pushed } = session.landing
  if (found === null || pushed === null) return yield* new NoPullRequest({ sessionId: id })
  // An earlier release kept only a comment's id.
  const [sent, shown] = [new Set(pushed.sentComments), pushed.shownComments ?? []]
  const unsent = found.comments.filter(
    (comment) =>
      !sent.has(comment.id) &&
      !sent.has(commentVersion(comment)) &&
      (seen?.includes(comment.id) ?? true) &&
      (comment.verdict !== "approved" || comment.text.trim() !== "")
  )
  const edited = unsent.filter((one) =>
    shown.some((was) => was.startsWith(`${one.id}@`) && was !== commentVersion(one) && !sent.has(was))
  )
  if (edited.length > 0)
    return yield* new CommentEdited({ sessionId: id, authors: listPaths(edited.map(({ author }) => author)) })

  const hasFailed = ({ state }: Check) => state === "failed"
  const checks = (found.checks.some(hasFailed) ? yield* found.pulls.checks(found.pull.head, true) : [])
    .filter(hasFailed)
    .slice(0, mostSentAtOnce)
  const [comments, toMerge] = [unsent.slice(0, mostSentAtOnce), yield* branchToMerge(session, pushed, found.pull)]
  if (checks.length + comments.length > 0 || toMerge !== null) {
    yield* deliver(id, feedbackMessage(found.pull.number, { checks, comments }, toMerge))
    yield* change(id, commentsSent(comments.map(commentVersion)))
  }
  if (unsent.length > comments.length) {
    yield* (yield* Reporter).notice(`${unsent.length - comments.length} more comments go with the next --send-back.`)
  }
  return { id, checks, comments, toMerge }
})
