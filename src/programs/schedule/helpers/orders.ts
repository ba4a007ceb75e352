/** What a launch leaves for the supervisor to do. Whatever could not be carried out is refused at once. */

import { Effect, Schema } from "effect"
import type { ProjectConfig } from "../../../domain/config.ts"
import { BadUsage, NoMergeTarget } from "../../../domain/errors/index.ts"
import { shortId } from "../../../domain/naming.ts"
import type { Session } from "../../../domain/session.ts"
import { FinishMode } from "../../../domain/unattended.ts"
import { Sandbox } from "../../../services/index.ts"
import { pinnedFrom } from "../../helpers/config.ts"
import { landingOf } from "../../landing/helpers/landed.ts"
import { upstreamOf } from "../../landing/helpers/push.ts"
import { closedSession } from "../../observe/closed.ts"
import { findSessionId } from "../../observe/sessions.ts"

export interface Orders {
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
export const sessionsToAwait = ({ after = [] }: Orders) =>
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
    if (session.base === null) return yield* new NoMergeTarget({ branch: null })
    if (mode === "pr" && session.stack === null) yield* upstreamOf(session.base)
    if (check !== undefined) yield* (yield* Sandbox).prove
  })

/** The fields that these orders add to a record. */
export const fieldsFor = ({ finish, maxMinutes, maxTokens }: Orders, session: Subject, config: ProjectConfig) =>
  Effect.gen(function* () {
    if ([maxMinutes, maxTokens].some((limit) => limit !== undefined && !(limit > 0 && Number.isFinite(limit)))) {
      return yield* new BadUsage({ detail: "--max-minutes and --max-tokens take a number above 0" })
    }
    const mode = finish ?? config.finish ?? "none"
    if (mode !== "none") yield* requireFinishable(mode, session, config)
    const hasLimit = maxMinutes !== undefined || maxTokens !== undefined
    return {
      pinned: pinnedFrom(config),
      finish: mode === "none" ? null : { mode, sentBack: 0, doneFor: null },
      budget: hasLimit ? { minutes: maxMinutes ?? null, tokens: maxTokens ?? null, exceeded: null } : null
    } satisfies Partial<Session>
  })
