import { Effect, Schema, Struct } from "effect"
import { switchOption, textOption } from "../../domain/command.ts"
import { holdsBySource, holdText } from "../../domain/holds/hold.ts"
import type { SessionId } from "../../domain/ids.ts"
import { obstaclesTo, obstacleText } from "../../domain/obstacles.ts"
import { shownAs } from "../../domain/record/phase.ts"
import { holdsOf } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import { reviewToken } from "../../domain/review-token.ts"
import type { Preview } from "../../services/index.ts"
import { Diffs, Landing, type MergeScope, SessionStore, SessionWork } from "../../services/index.ts"
import { commandsFor } from "../config/load.ts"
import { findHolds } from "../holds/find.ts"
import { landingsOf, storyOf } from "../landed/landings.ts"
import { closedSession } from "../observe/closed.ts"
import { showSession } from "../observe/sessions.ts"
import { ownership, parseSpecs } from "../specs/nodes/load.ts"
import { changesSinceBase, overlayFrom } from "../specs/nodes/overlay.ts"
import { parentOf } from "./steps/push.ts"

export const ReviewOptions = Schema.Struct({
  diff: switchOption("--diff", "include the whole diff"),
  into: textOption("--into <branch>", "show what this branch would get, instead of the base"),
  withInherited: switchOption("--with-inherited", "include the commits that it holds but did not make")
})
export type ReviewOptions = typeof ReviewOptions.Type

export const scopeOf = ({ into, withInherited = false }: ReviewOptions): MergeScope => ({
  into: into?.replace(/^refs\/heads\//, "") ?? null,
  withInherited
})

/** One kind is known only from a check, and so is taken from the record. A broken configuration doesn't stop a review. */
const holdsToShow = (session: Session, preview: Preview) =>
  Effect.gen(function* () {
    const find = Effect.flatMap(commandsFor(session, "user"), (commands) =>
      findHolds(preview, commands, session.instructions.finish === "ship")
    )
    const recorded = holdsOf(session)
    const found = yield* Effect.catchTag(find, "ConfigInvalid", () => Effect.succeed(null))
    return found === null
      ? recorded
      : [...holdsBySource(session), ...found.holds, ...recorded.filter(({ kind }) => kind === "testsChanged")]
  })

/** The very change that the target would get. */
const reviewPending = Effect.fn("reviewPending")(function* (id: SessionId, options: ReviewOptions) {
  const [landing, diffs, sessionWork] = yield* Effect.all([Landing, Diffs, SessionWork])
  const view = yield* showSession(id)
  const session = yield* (yield* SessionStore).read(id)
  const work = yield* sessionWork.work(session)
  const { head } = work
  const scope = scopeOf(options)
  const preview =
    head === null
      ? null
      : yield* Effect.catchTag(landing.preview(session, head, scope), "NoMergeTarget", (error) =>
          scope.into === null ? Effect.succeed(null) : error
        )
  const changes = preview ?? { ...(yield* changesSinceBase(session, head)), to: head }
  const { from, to, commits, files } = changes
  const { touched, overlay } = yield* overlayFrom(session, work, changes)

  const rulebook = preview?.onto ?? from
  const specs = rulebook === null ? [] : yield* Effect.flatMap(diffs.specsAt(rulebook), parseSpecs)
  const ownersOf = yield* ownership(specs.filter((spec) => !overlay.some(({ node }) => node === spec.id)))
  const diff = from !== null && to !== null ? yield* diffs.diff(from, to) : { text: "", truncated: false }
  const holds = preview === null || commits.length === 0 ? [] : yield* holdsToShow(session, preview)
  const facts = {
    session,
    work,
    merging: preview,
    parent: yield* parentOf(session),
    settlesInherited: scope.withInherited
  }
  return {
    session: view,
    head,
    /** What the target would then hold, which is what the diff's new lines are numbered in. */
    merged: to,
    /** What to give `merge` as `expect`, so that it lands the reviewed change or nothing. */
    expect: preview === null ? head : reviewToken(preview, diff, shownAs(session).note),
    /** Why the change would not land unreviewed. Your own `merge` lands it all the same. */
    holds: holds.map((hold) => ({ ...hold, text: holdText(hold) })),
    /** What keeps it from landing, the first to deal with first. */
    obstacles: obstaclesTo(facts).map((one) => ({
      ...one,
      text: obstacleText(one)
    })),
    base: preview?.branch ?? session.base,
    /** The base is a remote's branch, so the work lands through a pull request. */
    baseIsRemote: preview?.isRemote ?? false,
    baseHead: preview?.onto ?? null,
    landed: preview === null || preview.branch === session.base ? work.landed : false,
    commits,
    /**
     * Commits that the session holds but did not make, and that the target lacks. They are in `commits` only if asked
     * for.
     */
    inherited: preview?.inherited ?? [],
    files,
    uncommitted: work.uncommitted,
    /** Commits in the worktree that are not on the branch. */
    stray: work.stray,
    /** What else keeps the work from landing, such as "a rebase in progress". */
    unfinished: [...work.unfinished, ...(work.diverged === null ? [] : ["a branch that lacks your own commits on it"])],
    /** Ignored files that the worker made or changed. They don't land, and `close` keeps them. */
    ignored: yield* sessionWork.ignoredWork(session),
    conflicts: preview?.conflicts ?? [],
    overlay,
    changedWithoutSpec: touched
      .map((path) => ({ path, nodes: ownersOf(path).map((spec) => spec.id) }))
      .filter(({ nodes }) => nodes.length > 0),
    diff: options.diff ? diff.text : null,
    diffTruncated: options.diff === true && diff.truncated
  }
})

const nothingPending = {
  ...{
    head: null,
    merged: null,
    expect: null,
    holds: [],
    obstacles: [],
    baseIsRemote: false,
    baseHead: null,
    commits: [],
    inherited: []
  },
  ...{
    files: [],
    uncommitted: [],
    stray: 0,
    unfinished: [],
    ignored: [],
    conflicts: [],
    overlay: [],
    changedWithoutSpec: []
  },
  diffTruncated: false
}

const reviewClosed = (id: SessionId, { diff }: ReviewOptions) =>
  Effect.map(
    closedSession(id),
    (session): Effect.Effect.Success<ReturnType<typeof reviewPending>> => ({
      ...nothingPending,
      ...{ session, head: session.head, base: session.base, diff: diff ? "" : null },
      landed: (session.landed ?? session.reverted) !== null
    })
  )

/**
 * All that a person needs to decide on a merge. Where nothing is left to land, it shows what has landed, also of a closed
 * session. It runs nothing of the worker's.
 */
export const review = Effect.fn("review")(function* (id: SessionId, options: ReviewOptions = {}) {
  const pending = yield* Effect.catchTag(reviewPending(id, options), "UnknownSession", () => reviewClosed(id, options))
  const { landed, landedEarlier, reverted } = pending.session
  if ((landed ?? landedEarlier ?? reverted) === null) return { ...pending, landings: [], showsLanded: false }
  const [diffs, { session, events }] = [yield* Diffs, yield* storyOf(id)]
  const landings = yield* landingsOf(session, events)
  const summary = landings.map((one) => Struct.pick(one, "commit", "size"))
  if (pending.commits.length > 0 || options.into !== undefined)
    return { ...pending, landings: summary, showsLanded: false }
  const changes = yield* Effect.forEach(landings, ({ from, to }) => diffs.between(from, to))
  const texts = options.diff ? yield* Effect.forEach(landings, ({ from, to }) => diffs.diff(from, to)) : []
  return {
    ...pending,
    landings: summary,
    /** `commits`, `files` and `diff` are those of its landings. */
    showsLanded: true,
    commits: changes.flatMap(({ commits }) => commits),
    files: changes.flatMap(({ files }) => files),
    diff: options.diff ? texts.map(({ text }) => text).join("") : null,
    diffTruncated: texts.some(({ truncated }) => truncated)
  }
})

export type Review = Effect.Effect.Success<ReturnType<typeof review>>
