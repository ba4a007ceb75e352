/** What a launch leaves for the supervisor to do. Whatever could not be carried out is refused at once. */

import { Effect, Schema } from "effect"
import type { ProjectConfig } from "../../../domain/config.ts"
import { pinnedFrom } from "../../../domain/config.ts"
import { BadUsage } from "../../../domain/errors/index.ts"
import { shortId } from "../../../domain/naming.ts"
import type { Instructions } from "../../../domain/record/instructions.ts"
import { FinishMode } from "../../../domain/record/instructions.ts"
import type { Session } from "../../../domain/record/session.ts"
import { Sandbox } from "../../../services/index.ts"
import { upstreamOf } from "../../landed/forge.ts"
import { landingOf } from "../../landed/record.ts"
import { closedSession } from "../../observe/closed.ts"
import { findSessionId } from "../../observe/sessions.ts"

export interface LaunchInstructions {
  /** Selectors of the sessions that have to land first. */
  readonly after?: ReadonlyArray<string> | undefined
  /** What to do with a merge proposal. Without it, `finish` in spex.local.json holds. */
  readonly finish?: FinishMode | "none" | undefined
  readonly maxMinutes?: number | undefined
  readonly maxTokens?: number | undefined
}

const closedOne = (selector: string) =>
  Effect.flatMap(closedSession(selector), ({ id, landed }) =>
    landed === null
      ? new BadUsage({ detail: `Session ${shortId(id)} was closed without landing, so nothing can start after it` })
      : Effect.succeed([])
  )

/**
 * The sessions of `after` that have yet to land. Each exists before the session that waits for it, so there can be no
 * cycle.
 */
export const sessionsToAwait = ({ after = [] }: LaunchInstructions) =>
  Effect.forEach(after, (selector) =>
    findSessionId(selector).pipe(
      Effect.flatMap((id) => Effect.map(landingOf(id), (landing) => (landing === null ? [id] : []))),
      Effect.catchTag("UnknownSession", () => closedOne(selector))
    )
  ).pipe(Effect.map((ids) => [...new Set(ids.flat())]))

type Subject = Pick<Session, "id" | "launcher" | "base" | "stack">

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
    if (check !== undefined) yield* (yield* Sandbox).prove
  })

/** The instructions as a record has them. The configuration gives the defaults. */
export const instructionsFor = (
  { finish, maxMinutes, maxTokens }: LaunchInstructions,
  session: Subject,
  config: ProjectConfig
) =>
  Effect.gen(function* () {
    if ([maxMinutes, maxTokens].some((limit) => limit !== undefined && !(limit > 0 && Number.isFinite(limit)))) {
      return yield* new BadUsage({ detail: "--max-minutes and --max-tokens take a number above 0" })
    }
    const mode = finish ?? config.finish ?? "none"
    if (mode !== "none") yield* requireFinishable(mode, session, config)
    return {
      finish: mode === "none" ? null : mode,
      pinned: pinnedFrom(config),
      maxMinutes: maxMinutes ?? config.maxMinutes ?? null,
      maxTokens: maxTokens ?? config.maxTokens ?? null
    } satisfies Partial<Instructions>
  })
