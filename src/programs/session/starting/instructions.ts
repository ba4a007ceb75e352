/** What a launch leaves for the supervisor to do. Whatever could not be carried out is refused at once. */

import { Effect, Schema } from "effect"
import { listOption, option, switchOption, textOption } from "../../../domain/command.ts"
import type { ProjectConfig } from "../../../domain/config.ts"
import { pinnedFrom, privateConfigFile } from "../../../domain/config.ts"
import { BadUsage, OptionUnsupported } from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { shortId } from "../../../domain/naming.ts"
import type { Instructions } from "../../../domain/record/instructions.ts"
import { FinishMode } from "../../../domain/record/instructions.ts"
import { isUnstarted } from "../../../domain/record/pending-work.ts"
import { placeBetween } from "../../../domain/record/place.ts"
import { isListed } from "../../../domain/record/reviewing.ts"
import type { Session } from "../../../domain/record/session.ts"
import { Harnesses, Sandbox } from "../../../services/index.ts"
import { launcherForLater } from "../../config/launchers.ts"
import type { LoadedConfig } from "../../config/load.ts"
import { requireInitialised } from "../../config/manifest.ts"
import { harnessNamed } from "../../harness/registry.ts"
import { pullRequestsOn, upstreamOf } from "../../landed/forge.ts"
import { landingOf } from "../../landed/record.ts"
import { closedSession } from "../../observe/closed.ts"
import { findSessionId } from "../../observe/sessions.ts"
import { listRecords } from "../../records/damage.ts"

export const LaunchInstructions = Schema.Struct({
  after: listOption("--after <session>", "start once that session has landed; repeat it for more"),
  first: switchOption("--first", "put it at the front of the queue"),
  /** Without it, `finish` in spex.local.json holds. */
  finish: option(
    "--finish <how>",
    "what to do with a merge proposal, once it has passed the check",
    Schema.Literal(...FinishMode.literals, "none")
  ),
  reviewer: textOption("--reviewer <launcher>", "have a second agent read the checked change, or none"),
  maxMinutes: option("--max-minutes <n>", "interrupt it after this long in turns", Schema.Positive),
  maxTokens: option("--max-tokens <n>", "interrupt it after this many tokens", Schema.Int.pipe(Schema.positive()))
})
export type LaunchInstructions = typeof LaunchInstructions.Type

const closedOne = (selector: string) =>
  Effect.flatMap(closedSession(selector), ({ id, landed }) =>
    landed === null
      ? new BadUsage({ detail: `Session ${shortId(id)} was closed without landing, so nothing can start after it` })
      : Effect.succeed({ id, hasLanded: true })
  )

/** Of the sessions that a task is to start after, those that have yet to land, and those that have. */
export const sessionsToAwait = (selectors: ReadonlyArray<string>) =>
  Effect.forEach(selectors, (selector) =>
    findSessionId(selector).pipe(
      Effect.flatMap((id) => Effect.map(landingOf(id), (landing) => ({ id, hasLanded: landing !== null }))),
      Effect.catchTag("UnknownSession", () => closedOne(selector))
    )
  ).pipe(
    Effect.map((all) => {
      const idsOf = (landed: boolean) => [
        ...new Set(all.flatMap(({ id, hasLanded }) => (hasLanded === landed ? [id] : [])))
      ]
      return { after: idsOf(false), followed: idsOf(true) }
    })
  )

/** The place just ahead of this session, or with null of every task that waits to start. Null if there is none. */
export const placeAhead = (of: SessionId | null) =>
  Effect.map(listRecords, ({ sessions }) => {
    const index = sessions.findIndex((one) => (of === null ? isUnstarted(one) && isListed(one) : one.id === of))
    const next = sessions[index]
    return next ? placeBetween(sessions[index - 1]?.queue.place ?? null, next.queue.place) : null
  })

type Subject = Pick<Session, "base" | "stack">

const requireFinishable = (mode: FinishMode, session: Subject, { check }: ProjectConfig) =>
  Effect.gen(function* () {
    if (!Schema.is(FinishMode)(mode)) return yield* new BadUsage({ detail: "--finish takes verify, land, pr or none" })
    if (mode === "land" && check === undefined) {
      return yield* new BadUsage({ detail: 'Work lands unreviewed only after a check, so set "check" in spex.json' })
    }
    if (session.base === null) {
      return yield* new BadUsage({
        detail: "--finish needs a branch to land on, so check one out or name it with --base"
      })
    }
    if (mode === "pr" && session.stack === null) yield* upstreamOf(session.base)
    // This also finds a missing `gh` or token now, and not in the night.
    if (mode === "ship" && (yield* pullRequestsOn((yield* upstreamOf(session.base)).remote)) === null)
      return yield* new BadUsage({
        detail: `--finish ship needs a forge that spex knows, so set "forge" in ${privateConfigFile}`
      })
    if (check !== undefined) yield* (yield* Sandbox).prove
  })

export const reviewerNamed = (name: string, config: LoadedConfig) =>
  Effect.gen(function* () {
    const launcher = yield* launcherForLater(config, name)
    const { id, driver, surface, headless } = yield* harnessNamed(launcher.harness)
    if (!driver.capabilities.messages)
      return yield* new OptionUnsupported({ harness: id, problem: "takes no messages, and so can't be the reviewer" })
    yield* requireInitialised(surface.id)
    // Nobody looks at a reviewer's terminal, so it runs without one where its agent can.
    const plain = (yield* Harnesses).rows.find((row) => !headless && row.headless && row.surface === surface)

    return { ...launcher, harness: plain?.id ?? id }
  })

/** The instructions as a record has them. The configuration gives the defaults. */
export const instructionsFor = (
  { finish, reviewer: asked, maxMinutes, maxTokens }: LaunchInstructions,
  session: Subject,
  config: LoadedConfig
) =>
  Effect.gen(function* () {
    if ([maxMinutes, maxTokens].some((limit) => limit !== undefined && !(limit > 0 && Number.isFinite(limit)))) {
      return yield* new BadUsage({ detail: "--max-minutes and --max-tokens take a number above 0" })
    }
    const reviewer = asked ?? (finish === "none" || session.base === null ? undefined : config.reviewer) ?? "none"
    const mode = finish ?? config.finish ?? (reviewer === "none" ? "none" : "verify")
    if (mode === "none" && reviewer !== "none")
      return yield* new BadUsage({ detail: "A review is part of finishing, so leave out --reviewer or --finish none" })
    if (mode !== "none") yield* requireFinishable(mode, session, config)
    return {
      finish: mode === "none" ? null : mode,
      reviewer: reviewer === "none" ? null : yield* reviewerNamed(reviewer, config),
      pinned: pinnedFrom(config),
      maxMinutes: maxMinutes ?? config.maxMinutes ?? null,
      maxTokens: maxTokens ?? config.maxTokens ?? null
    } satisfies Partial<Instructions>
  })
