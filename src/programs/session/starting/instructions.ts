/** What a launch leaves for the supervisor to do. Whatever could not be carried out is refused at once. */

import { Effect, Schema } from "effect"
import type { ProjectConfig } from "../../../domain/config.ts"
import { pinnedFrom } from "../../../domain/config.ts"
import { BadUsage, OptionUnsupported } from "../../../domain/errors/index.ts"
import { shortId } from "../../../domain/naming.ts"
import type { Instructions } from "../../../domain/record/instructions.ts"
import { FinishMode } from "../../../domain/record/instructions.ts"
import type { Session } from "../../../domain/record/session.ts"
import { Harnesses, Processes, Sandbox } from "../../../services/index.ts"
import { resolveLauncher } from "../../config/launchers.ts"
import type { LoadedConfig } from "../../config/load.ts"
import { requireInitialised } from "../../config/manifest.ts"
import { harnessNamed } from "../../harness/registry.ts"
import { upstreamOf } from "../../landed/forge.ts"
import { landingOf } from "../../landed/record.ts"
import { closedSession } from "../../observe/closed.ts"
import { findSessionId } from "../../observe/sessions.ts"

export interface LaunchInstructions {
  /** Selectors of the sessions that have to land first. */
  readonly after?: ReadonlyArray<string> | undefined
  /** What to do with a merge proposal. Without it, `finish` in spex.local.json holds. */
  readonly finish?: FinishMode | "none" | undefined
  /** The launcher of a second agent that reads the checked change, or "none". Without it, the configuration's holds. */
  readonly reviewer?: string | undefined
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

const reviewerNamed = (name: string, config: LoadedConfig) =>
  Effect.gen(function* () {
    const launcher = yield* resolveLauncher(config, name)
    const { id, driver, surface, headless } = yield* harnessNamed(launcher.harness)
    if (!driver.capabilities.messages)
      return yield* new OptionUnsupported({ harness: id, problem: "takes no messages, and so can't be the reviewer" })
    yield* requireInitialised(surface.id)
    // Nobody looks at a reviewer's terminal, so it runs without one where its agent can.
    const plain = (yield* Harnesses).rows.find((row) => !headless && row.headless && row.surface === surface)
    const command = yield* (yield* Processes).resolve(launcher.command)
    return { ...launcher, harness: plain?.id ?? id, command }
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
