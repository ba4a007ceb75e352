import { Effect } from "effect"
import {
  BadUsage,
  BaseIsRemote,
  BaseMoved,
  HeadMoved,
  InheritedCommits,
  MergeCheckFailed,
  MergeConflict,
  NothingToMerge
} from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { shortId } from "../../domain/naming.ts"
import { parseExpected, reviewToken } from "../../domain/review-token.ts"
import type { Session } from "../../domain/session.ts"
import { sendBackMessage } from "../../domain/spec-text.ts"
import { type Commitment, Landing, type Preview, Reporter, SessionStore } from "../../services/index.ts"
import { loadConfig } from "../helpers/config.ts"
import { showSession } from "../observe/sessions.ts"
import { type Closed, closeHeld } from "../session/close.ts"
import { deliver } from "../session/deliver.ts"
import { runCheck } from "./helpers/check.ts"
import { finishLandingOf, recordLanding, takeLandingTurn } from "./helpers/landing-lock.ts"
import { headToLand } from "./helpers/ready.ts"
import { rememberSentBack } from "./helpers/sent-back.ts"
import { type ReviewOptions, scopeOf } from "./review.ts"

export interface MergeOptions extends Omit<ReviewOptions, "diff"> {
  /** Land only what a review showed, by its `expect`. A commit's id pins only the session's branch. */
  readonly expect?: string | undefined
  readonly squash?: boolean | undefined
  /** For the commit that spex makes. With one, it makes a merge commit where it would otherwise fast-forward. */
  readonly message?: string | undefined
  /** Land the session's own work, and leave out the commits that it inherited. */
  readonly ownOnly?: boolean | undefined
  readonly close?: boolean | undefined
  /** Hand a conflict or a failed check to the worker. The merge still fails. */
  readonly sendBack?: boolean | undefined
}

export interface Merged {
  readonly id: SessionId
  readonly base: string
  /** The session's commit that landed. */
  readonly head: string
  /** The base's commit that holds it. */
  readonly commit: string
  readonly alreadyLanded: boolean
  /** Whether a `check` ran. */
  readonly checked: boolean
  readonly closed: Closed | null
}

const attempts = 3

export const commitmentFor = (
  session: Session,
  into: string,
  { squash = false, message }: MergeOptions
): Commitment => {
  const { title, note, proposal, branch } = session
  const withBody = (subject: string) =>
    `${[subject, proposal === "merge" && note?.trim(), branch && `Spex-Branch: ${branch}`].filter(Boolean).join("\n\n").replaceAll("\0", "")}\n`
  if (message !== undefined) {
    const given = [`${message.trim()}\n`] as const
    return { squash, mustCommit: true, squashMessages: given, mergeMessages: given }
  }
  return {
    squash,
    mustCommit: false,
    squashMessages: [withBody(title)],
    // Rules for messages usually let git's own wording of a merge through.
    mergeMessages: [withBody(`Merge: ${title}`), `Merge branch '${branch}' into ${into}\n`]
  }
}

const requireLandable = (session: Session, preview: Preview, options: MergeOptions, token: string | null) =>
  Effect.gen(function* () {
    const sessionId = session.id
    const { branch, head, commits, inherited, conflicts } = preview
    if (preview.isRemote && commits.length + inherited.length > 0) return yield* new BaseIsRemote({ sessionId, branch })
    if (inherited.length > 0 && !options.ownOnly && !options.withInherited) {
      return yield* new InheritedCommits({ sessionId, branch, commits: inherited })
    }
    if (inherited.length > 0 && commits.length === 0) return yield* new NothingToMerge({ sessionId })
    if (conflicts.length > 0) return yield* new MergeConflict({ branch, paths: conflicts })
    if (commits.length > 0 && token !== null && token !== reviewToken(preview, session.note)) {
      yield* new HeadMoved({ sessionId, expected: head, head })
    }
  })

const landInTurn = (id: SessionId, head: string, options: MergeOptions, token: string | null) =>
  Effect.gen(function* () {
    const [store, landing, { progress, notice }] = yield* Effect.all([SessionStore, Landing, Reporter])
    yield* takeLandingTurn
    const session = yield* store.read(id)
    for (let attempt = 1; ; attempt++) {
      yield* progress("Merging")
      const preview = yield* landing.preview(session, head, scopeOf(options))
      yield* requireLandable(session, preview, options, token)
      const { branch, onto } = preview
      const made = yield* landing.commit(session, preview, commitmentFor(session, branch, options))
      const plan = { sessionId: id, branch, head, onto, commit: made }
      if (made === onto) {
        const commit = session.landed?.head === head && session.base === branch ? session.landed.commit : onto
        yield* recordLanding({ ...plan, commit, leftAlone: [] })
        return { id, base: branch, head, commit, alreadyLanded: true, checked: false }
      }

      const config = yield* loadConfig
      const checked = config.check !== undefined
      // `land` looks again. This is so that nobody waits for a check only to be refused.
      if (checked) yield* landing.requireClear(plan)
      yield* runCheck(session, plan, config)
      yield* progress(`Moving ${branch}`)
      const landed = yield* landing.land(plan, session).pipe(
        Effect.tap((one) => one && recordLanding(one)),
        Effect.uninterruptible
      )
      if (landed !== null) return { id, base: branch, head, commit: made, alreadyLanded: false, checked }
      if (attempt === attempts) return yield* new BaseMoved({ branch })
      yield* notice(`${branch} has moved, so the merge is made and checked again.`)
    }
  }).pipe(Effect.scoped)

const isForTheWorker = (error: unknown) => error instanceof MergeConflict || error instanceof MergeCheckFailed

const mergeHeld = (id: SessionId, options: MergeOptions) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const expected = options.expect === undefined ? null : yield* parseExpected(options.expect)
    // Before the ticket: a record whose ticket is held is not reconciled.
    yield* showSession(id)
    yield* store.acquireTicket(id)
    yield* finishLandingOf(id)
    const head = yield* headToLand(yield* store.read(id), expected?.head)
    const landed = yield* Effect.tapError(landInTurn(id, head, options, expected?.token ?? null), (error) =>
      options.sendBack && isForTheWorker(error)
        ? rememberSentBack(id, {
            ...scopeOf(options),
            into: error.branch,
            head,
            conflicts: "paths" in error ? error.paths : []
          })
        : Effect.void
    )
    if (!options.close) return { ...landed, closed: null } satisfies Merged
    const { notice } = yield* Reporter
    const closed = yield* Effect.tapError(closeHeld(id, false), () =>
      notice(`The work has landed on ${landed.base}, but the session is still open.`)
    )
    return { ...landed, closed } satisfies Merged
  }).pipe(Effect.scoped)

const sendBack = (id: SessionId, failure: MergeConflict | MergeCheckFailed) =>
  Effect.gen(function* () {
    const { notice } = yield* Reporter
    yield* Effect.matchEffect(deliver(id, sendBackMessage(failure)), {
      onSuccess: () => notice(`Sent back to the worker of ${shortId(id)}.`),
      onFailure: (error) => notice(`It could not be sent back: ${error.message}`)
    })
  })

/** Lands a session's work on its base: all of it, as it was reviewed and checked, or none. */
export const merge = Effect.fn("merge")(function* (id: SessionId, options: MergeOptions = {}) {
  if (options.ownOnly && options.withInherited) {
    return yield* new BadUsage({ detail: "Give either --own-only or --with-inherited" })
  }
  if (options.message !== undefined) yield* checkText("message", options.message, limits.noteCharacters)
  return yield* Effect.tapError(mergeHeld(id, options), (error) =>
    options.sendBack && isForTheWorker(error) ? sendBack(id, error) : Effect.void
  )
})
