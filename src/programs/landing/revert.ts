import { Effect, Option, Schema } from "effect"
import { switchOption, textOption } from "../../domain/command.ts"
import { pinnedFrom } from "../../domain/config.ts"
import {
  AlreadyReverted,
  BaseMoved,
  NothingToRevert,
  RevertCheckFailed,
  RevertConflict
} from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { named } from "../../domain/record/phase-text.ts"
import { isListed } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import type { StoredEvent } from "../../domain/record/timeline.ts"
import { logged } from "../../domain/record/transition.ts"
import { Landing, Reporter } from "../../services/index.ts"
import { loadConfig } from "../config/load.ts"
import { lockLanding, recordLanding } from "../landed/landing-lock.ts"
import { landingsOf, storyOf } from "../landed/landings.ts"
import { withLandings } from "../landed/record.ts"
import { readArchives } from "../observe/closed.ts"
import { change } from "../records/change.ts"
import { listRecords } from "../records/damage.ts"
import { landingStatesOf } from "../records/views.ts"
import { hookConfinement, pinSandbox } from "../sandbox/confinement.ts"
import { checkMerged, recordPassOnBase, warmUp } from "./steps/check.ts"

export const RevertOptions = Schema.Struct({
  dryRun: switchOption("--dry-run", "only say what depends on it, and whether it would conflict"),
  message: textOption("-m, --message <text>", "the message of the commit that takes it back")
})
export type RevertOptions = typeof RevertOptions.Type

export interface Dependent {
  readonly id: SessionId
  readonly title: string
  /** It was started after this work or on top of it, or it has since landed changes to the same files. */
  readonly why: "followed" | "sameFiles"
}

export interface Reverted {
  readonly id: SessionId
  readonly base: string
  /** The landing that is taken back, and the commit that does so, which is null for a dry run. */
  readonly landed: string
  readonly commit: string | null
  readonly checked: boolean
  readonly dependents: ReadonlyArray<Dependent>
}

const dependentsOf = ({ id, base }: Session, events: ReadonlyArray<StoredEvent>, paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const landedAt = events.findLast(({ type }) => type === "landed")?.at ?? ""
    const closed = (yield* readArchives).archived.flatMap(({ session, landed }) => (landed ? [session] : []))
    const others = [...(yield* listRecords).sessions, ...closed].filter((one) => one.id !== id && isListed(one))
    const stateOf = yield* landingStatesOf(others)
    const found = yield* Effect.forEach(
      others.filter((one) => stateOf(one).revertedBy === null),
      (one) =>
        Effect.gen(function* () {
          const { queue, instructions, stack, landing, title } = one
          if ([...queue.followed, ...instructions.after, stack?.parent].includes(id))
            return [{ id: one.id, title, why: "followed" } as const]
          if (landing.landed === null || one.base !== base || one.updatedAt < landedAt) return []
          const story = yield* Effect.option(storyOf(one.id))
          const overlaps = (event: StoredEvent) =>
            event.type === "landed" && event.at >= landedAt && event.change?.paths.some((path) => paths.includes(path))
          return Option.exists(story, ({ events }) => events.some(overlaps))
            ? [{ id: one.id, title, why: "sameFiles" } as const]
            : []
        })
    )
    return found.flat()
  })

const attempts = 3

/** Takes a session's last landing back with a new commit on its base, which has to pass the check. */
export const revert = Effect.fn("revert")(function* (id: SessionId, { dryRun, message }: RevertOptions = {}) {
  if (message !== undefined) yield* checkText("message", message, limits.noteCharacters)
  const [landing, config, { progress }] = yield* Effect.all([Landing, loadConfig, Reporter])
  yield* Effect.catchTag(withLandings(id), "UnknownSession", () => Effect.void)
  yield* lockLanding("user")
  const { session, events } = yield* storyOf(id)
  const [{ isOnBase, revertedBy }, last] = [
    (yield* landingStatesOf([session]))(session),
    (yield* landingsOf(session, events)).at(-1)
  ]
  const { base: branch, title } = session
  if (!isOnBase || last === undefined || branch === null) return yield* new NothingToRevert({ sessionId: id })
  if (revertedBy !== null) return yield* new AlreadyReverted({ sessionId: id, revertedBy })
  const dependents = yield* dependentsOf(session, events, last.paths)

  // Readers know a revert by this line, as they do one of git's own.
  const text = `${message?.trim() ?? `Revert "${title}"`}\n\nThis reverts commit ${last.commit}.\n`
  const how = {
    squash: true,
    mustCommit: true,
    squashMessages: [text],
    mergeMessages: [text],
    confineHook: yield* hookConfinement
  } as const
  const commands = pinnedFrom(config)
  const result = { id, base: branch, landed: last.commit, checked: commands.check !== null && !dryRun, dependents }
  yield* pinSandbox(config)
  for (let attempt = 1; ; attempt++) {
    yield* progress("Reverting")
    const { onto, commit, conflicts } = yield* landing.revert(branch, last, how)
    if (conflicts.length > 0)
      return yield* new RevertConflict({
        branch,
        paths: conflicts,
        landed: last.commit,
        later: dependents.map((one) => named(one.id, one.title))
      })
    if (commit === onto) return yield* new NothingToRevert({ sessionId: id })
    if (dryRun) return { ...result, commit: null } satisfies Reverted
    // No session has this id, so finishing the move after a kill records no landing.
    const plan = { sessionId: "revert", branch, head: commit, onto, commit }
    yield* landing.requireClear(plan)
    if (commands.check !== null) {
      const failed = yield* Effect.zipRight(warmUp(plan, commands, "user"), checkMerged(null, commit, commands, "user"))
      if (failed !== null)
        return yield* new RevertCheckFailed({
          ...failed,
          branch,
          later: dependents.map((one) => named(one.id, one.title))
        })
    }
    const move = Effect.tap(landing.land(plan, []), (one) => one && recordLanding(one, "user", []))
    if ((yield* Effect.uninterruptible(move)) === null) {
      if (attempt === attempts) return yield* new BaseMoved({ branch })
      continue
    }
    if (commands.check !== null) yield* recordPassOnBase(commit, commands)
    yield* Effect.catchTag(
      change(id, logged({ type: "reverted", by: "user", branch, commit })),
      "UnknownSession",
      () => Effect.void
    )
    return { ...result, commit } satisfies Reverted
  }
}, Effect.scoped)
