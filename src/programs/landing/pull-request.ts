import { Effect, Schema, Struct } from "effect"
import { switchOption } from "../../domain/command.ts"
import {
  BadUsage,
  endingOf,
  HeadMoved,
  NoMergeTarget,
  NoRemote,
  ParentNotPushed,
  PushRefused
} from "../../domain/errors/index.ts"
import { parseRemote } from "../../domain/forge-address.ts"
import type { SessionId } from "../../domain/ids.ts"
import { clip, fingerprint, lastLines, shortId } from "../../domain/naming.ts"
import type { PullRequest, Pushed } from "../../domain/pull-request.ts"
import { published } from "../../domain/record/finishing.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { workersNotes } from "../../domain/record/timeline.ts"
import { logged, together, when } from "../../domain/record/transition.ts"
import { parseExpected } from "../../domain/review-token.ts"
import { listPaths } from "../../domain/work.ts"
import {
  type ForgePull,
  Landing,
  Locks,
  type PullRequests,
  type PullSource,
  Remotes,
  Reporter,
  SessionStore
} from "../../services/index.ts"
import { disarm, pullRequestsOn, refreshPullRequest, summaryOf, upstreamOf } from "../landed/forge.ts"
import { finishKilledLanding } from "../landed/landing-lock.ts"
import { withLandings } from "../landed/record.ts"
import { showSession } from "../observe/sessions.ts"
import { change } from "../records/change.ts"
import { scopeOf } from "./review.ts"
import { runPrePush } from "./steps/check.ts"
import { ChangeOptions, commitmentFor, issueLine } from "./steps/plan.ts"
import { parentOf, planPush } from "./steps/push.ts"
import { headToLand, tokenFor } from "./steps/ready.ts"

export const PullRequestOptions = Schema.Struct({
  ...ChangeOptions.fields,
  /** One that is already open stays as it is. */
  draft: switchOption("--draft", "open it as a draft")
})
export type PullRequestOptions = typeof PullRequestOptions.Type

export interface Published {
  readonly id: SessionId
  readonly remote: string
  readonly branch: string
  /** The remote's branch that the work is to land on, such as "origin/main". */
  readonly base: string
  /** The session's commit. */
  readonly head: string
  /** What the remote has: that commit, or a copy that is signed or leaves out inherited commits. */
  readonly commit: string
  /** False if the remote had the commit already. */
  readonly pushed: boolean
  /** False if an open pull request was updated, or there is none. */
  readonly opened: boolean
  /** Null if spex doesn't know the remote's forge, and so only pushed. */
  readonly pullRequest: PullRequest | null
}

/** Gitea takes 255 characters, with its mark of a draft. */
const titleCharacters = 250

const reviewedHead = (session: Session, options: PullRequestOptions) =>
  Effect.gen(function* () {
    const expected = options.expect === undefined ? null : yield* parseExpected(options.expect)
    const head = yield* headToLand(session, expected?.head)
    if (!expected?.token) return { head, shown: null }
    const preview = yield* (yield* Landing).preview(session, head, scopeOf(options))
    if (expected.token === (yield* tokenFor(session, preview))) return { head, shown: preview.commits }
    return yield* new HeadMoved({ sessionId: session.id, expected: head, head })
  })

/**
 * The session's earlier push or its parent may have been merged since the user last fetched, which changes what is left
 * to push.
 */
const catchUpWithRemote = (session: Session) =>
  Effect.gen(function* () {
    const remotes = yield* Remotes
    for (const one of [yield* parentOf(session), session]) {
      if (!one?.landing.pushed) continue
      yield* refreshPullRequest(one)
      yield* remotes.fetch(one.landing.pushed.target.remote, one.landing.pushed.target.branch)
    }
    return yield* withLandings(session.id)
  })

/** A title or a description that someone has edited on the forge stays until the session's own changes. */
const describe = (
  { pulls, source, existing }: { pulls: PullRequests; source: PullSource; existing: ForgePull | null },
  session: Session,
  pushed: Pushed,
  draft: boolean,
  by: Actor
) =>
  Effect.gen(function* () {
    const title = clip(session.title.replace(/\s+/g, " ").trim(), titleCharacters)
    // After a person's message, the worker's note describes the whole change. After spex's own, it says only what it mended.
    const { events } = yield* (yield* SessionStore).salvage(session.id)
    const notes = workersNotes(
      events.slice(events.findLastIndex(({ type, by }) => type === "message" && by === "user") + 1)
    )
    const body = [...notes, issueLine(session)].filter(Boolean).join("\n\n")
    const [base, described] = [pushed.target.branch, fingerprint(`${title}\n${body}`)]
    const changes = {
      ...(described !== pushed.described && { title, ...(body !== "" && { body }) }),
      ...(base !== existing?.base && { base })
    }
    const pull =
      existing === null
        ? yield* pulls.open(source, { title, body, base }, draft)
        : Object.keys(changes).length === 0
          ? existing
          : yield* pulls.update(existing, changes)
    if (draft && !pull.draft) yield* (yield* Reporter).notice(`#${pull.number} was already open, and is not a draft.`)
    const pullRequest = summaryOf(pull)
    const announce = when(
      (latest) => latest.landing.pullRequest?.url !== pull.url,
      logged({ type: "pullRequest", by, url: pull.url })
    )
    yield* change(session.id, together(announce, published({ pullRequest, pushed: { ...pushed, described } })))
    return pullRequest
  })

export const publish = Effect.fn("publish")(function* (id: SessionId, options: PullRequestOptions, by: Actor) {
  const [locks, store, remotes, { progress, notice }] = yield* Effect.all([Locks, SessionStore, Remotes, Reporter])
  if (options.ownOnly && options.withInherited) {
    return yield* new BadUsage({ detail: "Give either --own-only or --with-inherited" })
  }
  // The session is read before its ticket is taken, as a record whose ticket is held is not checked against its agent.
  const { origin, branch } = yield* by === "user" ? showSession(id) : store.read(id)
  if (origin !== "dispatched" || branch === null) {
    return yield* new BadUsage({ detail: `spex did not start ${shortId(id)}, so its branch is yours to push` })
  }
  yield* locks.acquireTicket(id)
  yield* finishKilledLanding(by)
  const { head, shown } = yield* reviewedHead(yield* store.read(id), options)

  yield* progress("Asking the remote")
  const session = yield* catchUpWithRemote(yield* store.read(id))
  const base = scopeOf(options).into ?? session.base
  const target = base === null ? (session.landing.pushed?.target ?? null) : yield* upstreamOf(base)
  if (target === null || target.branch === branch) return yield* new NoMergeTarget({ branch: base })
  const remote = yield* remotes.pushRemote(target.remote)
  const source = { ...Struct.pick(parseRemote(yield* remotes.addressOf(remote)), "owner", "name"), branch }
  // The forge is asked first, so that a missing login is found before anything is pushed.
  const pulls = yield* pullRequestsOn(target.remote)
  const existing = pulls && (yield* pulls.findOpen(source))
  if ((yield* remotes.fetch(target.remote, target.branch)) === null) {
    const parent = yield* parentOf(session)
    if (parent?.branch === target.branch) return yield* new ParentNotPushed({ sessionId: id, parent: parent.id })
    return yield* new NoRemote({ detail: `The remote ${target.remote} has no branch ${target.branch} to land on` })
  }
  const onRemote = yield* remotes.fetch(remote, branch)
  const place = { target, remote, published: onRemote }
  const { commit, onto, conflicts } = yield* planPush(
    session,
    head,
    place,
    options,
    yield* commitmentFor(session, target.branch, {}),
    shown
  )
  const pushed = {
    described: null,
    sentComments: [],
    ...session.landing.pushed,
    head,
    commit,
    target,
    onto,
    mergedAs: null,
    ...(commit !== onRemote && { isArmed: false })
  }
  if (commit !== onRemote) {
    const hook = yield* remotes.prePushCommand({ remote, branch }, commit, onRemote)
    const failed = hook === null ? null : yield* runPrePush(session, commit, hook, by)
    if (failed !== null) {
      const detail = [`${failed.command} ${endingOf(failed)}.`, lastLines(failed.output), failed.advice]
        .filter(Boolean)
        .join("\n")
      return yield* new PushRefused({ remote, detail, cause: failed.cause })
    }
    yield* disarm(session)
    yield* progress(`Pushing to ${remote}`)
    yield* remotes.push({ remote, branch }, commit, onRemote)
  }
  const isNews = commit !== session.landing.pushed?.commit
  yield* change(
    id,
    together(
      published({ pushed, pullRequest: existing && session.landing.pullRequest }),
      when(() => isNews, logged({ type: "pushed", by, remote, branch, commit }))
    )
  )
  if (conflicts.length > 0) yield* notice(`It conflicts with ${target.name} in ${listPaths(conflicts)}.`)

  const pullRequest =
    pulls &&
    (yield* Effect.tapError(describe({ pulls, source, existing }, session, pushed, options.draft === true, by), () =>
      notice(`The work is pushed to ${remote}/${branch}. Running this again goes on from there.`)
    ))
  const outcome = { pushed: commit !== onRemote, opened: pulls !== null && existing === null, pullRequest }
  return { id, remote, branch, base: target.name, head, commit, ...outcome } satisfies Published
}, Effect.scoped)

/** Pushes a session's work as it was reviewed, and opens or updates its pull request. It runs no `check`. */
export const openPullRequest = (id: SessionId, options: PullRequestOptions = {}) => publish(id, options, "user")
