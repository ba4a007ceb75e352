/** Having a second agent read checked work, and acting on its verdict. */

import { Chunk, Effect, Stream } from "effect"
import { ChangesRequested, NoVerdict } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { branchName } from "../../domain/naming.ts"
import { finishAfresh, finishingFailed } from "../../domain/record/finishing.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import { promise } from "../../domain/record/outbox.ts"
import { shownAs } from "../../domain/record/phase.ts"
import {
  approvesByItsOwnCommand,
  awaitedReviewer,
  beginReview,
  reviewsToEnd,
  verdictGiven,
  verdictOf
} from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import { newSession } from "../../domain/record/session.ts"
import { enqueue } from "../../domain/record/steps.ts"
import { together, when } from "../../domain/record/transition.ts"
import { reviewPrompt } from "../../domain/review-text.ts"
import { changeDigest } from "../../domain/review-token.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import { Diffs, Landing, Locks, logFailureAs, Project, SessionStore } from "../../services/index.ts"
import { loadConfig } from "../config/load.ts"
import { queueSendBack } from "../landing/send-back.ts"
import { planFor } from "../landing/steps/plan.ts"
import { history } from "../observe/activity.ts"
import { pulse } from "../observe/pulse.ts"
import { change, now } from "../records/change.ts"
import { callOff } from "../records/steps.ts"
import { removeReviewer } from "../session/closing/reviewer.ts"
import { freshId } from "../session/starting/terms.ts"
import type { Car } from "./assemble.ts"
import { settle } from "./outcomes.ts"

/** Far more than a task changes. */
const mostPaths = 1000

/**
 * Queues a reviewer, whose tree has the base with this session's work alone. `passed` is the commit that the check passed
 * on. If the work no longer merges, it stays in line.
 */
export const startReview = (car: Car, launcher: Launcher, passed: string) =>
  Effect.gen(function* () {
    const [store, landing, diffs, { stateDir }] = yield* Effect.all([SessionStore, Landing, Diffs, Project])
    const { session, head, holds } = car
    const preview = yield* landing.preview(session, head, { into: null, withInherited: false })
    const { onto, to, conflicts } = preview
    if (conflicts.length > 0) return
    const commit = onto === car.onto ? car.commit : (yield* planFor(session, preview, {})).commit
    const [id, diff, { events }] = [yield* freshId, yield* diffs.diff(onto, to), yield* store.salvage(session.id)]
    const { pinned, maxMinutes, maxTokens } = session.instructions
    const draft = newSession(
      {
        ...{ id, title: `Review: ${session.title}`, launcher, origin: "dispatched", reviews: session.id },
        ...{ worktree: worktreePath(stateDir, id), base: null, baseCommit: commit },
        branch: branchName((yield* loadConfig).branchPrefix ?? "spex", id, "review"),
        instructions: { pinned, maxMinutes, maxTokens }
      },
      yield* now
    )
    const prompt = { id, text: reviewPrompt({ events, holds, onto, diff: diff.text }), by: "spex" } as const
    const review = { head, change: changeDigest(diff, to), onto, paths: car.paths.slice(0, mostPaths), holds }

    // Whoever ends a review takes this ticket, and so finds both records written, or one of them left by a kill.
    yield* (yield* Locks).acquireTicket(id)
    const latest = yield* settle(session, beginReview(review, id, commit === passed ? passed : null))
    const created = together(promise(prompt), enqueue)(draft, draft.createdAt)
    if (created !== null && awaitedReviewer(latest) === id) yield* store.create(created)
  }).pipe(Effect.scoped)

const whyNoVerdict = (reviewer: Session) =>
  verdictOf(reviewer) === null
    ? (shownAs(reviewer).note ?? "It was stopped.")
    : "An approval was left in its folder that is not from a command of its own."

/** The transition of the reviewed session that a reviewer's end calls for. */
const followUp = (session: Session, reviewer: Session) =>
  Effect.gen(function* () {
    const [verdict, { review }, { name }] = [verdictOf(reviewer), session.landing, reviewer.launcher]
    const isItsOwn =
      verdict?.decision !== "approve" ||
      approvesByItsOwnCommand(Chunk.toReadonlyArray(yield* Stream.runCollect(history(reviewer.id))))
    if (verdict === null || review === null || !isItsOwn)
      return finishingFailed(new NoVerdict({ sessionId: session.id, launcher: name, detail: whyNoVerdict(reviewer) }))

    const used = Effect.map(pulse(reviewer.id), ({ usage }) => usage?.totalTokens ?? null)
    const given = verdictGiven(verdict, name, yield* used.pipe(logFailureAs("Reading a reviewer's usage", null)))
    if (verdict.decision === "approve") return given
    const { head, onto, paths } = review
    const failure = new ChangesRequested({ note: verdict.note, branch: session.base ?? "", onto })
    return together(given, yield* queueSendBack(session, failure, { head, withInherited: false, paths }))
  }).pipe(
    Effect.catchAll(({ summary: detail }) =>
      Effect.succeed(
        finishingFailed(new NoVerdict({ sessionId: session.id, launcher: reviewer.launcher.name, detail }))
      )
    )
  )

/** Acts on what the reviewer said, if its session still waits for that, and then removes the reviewer. */
export const endReview = (id: SessionId, reviewerId: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const read = (one: SessionId) =>
      Effect.catchTag(store.read(one), "UnknownSession", "RecordCorrupt", () => Effect.succeed(null))
    const [before, started] = [yield* read(id), yield* read(reviewerId)]
    if (started !== null && (before === null || awaitedReviewer(before) !== reviewerId)) yield* callOff(reviewerId)
    yield* (yield* Locks).acquireTicket(reviewerId)
    const [session, reviewer] = [yield* read(id), yield* read(reviewerId)]
    if (!reviewsToEnd([session, reviewer].filter((one) => one !== null)).has(reviewerId)) return

    const isAwaited = (latest: Session) => awaitedReviewer(latest) === reviewerId
    if (session !== null && isAwaited(session))
      yield* change(id, when(isAwaited, reviewer === null ? finishAfresh : yield* followUp(session, reviewer)))
    if (reviewer !== null) yield* removeReviewer(reviewer)
  }).pipe(Effect.scoped)
