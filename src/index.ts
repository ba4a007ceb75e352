import { fileURLToPath } from "node:url"
import type { Layer } from "effect"
import { liveAt } from "./live.ts"

export type { ClosedView } from "./domain/closing.ts"
export * from "./domain/errors/index.ts"
export type { Finding } from "./domain/finding.ts"
export type { ForgeRepository } from "./domain/forge-address.ts"
export type { Hold } from "./domain/holds/hold.ts"
export type { NativeId, SessionId, TurnId } from "./domain/ids.ts"
export type { Image } from "./domain/image.ts"
export type * from "./domain/observation.ts"
export type { Obstacle } from "./domain/obstacles.ts"
export type { Check, Comment, Feedback, PullRequest } from "./domain/pull-request.ts"
export type { Verdict } from "./domain/record/landing-state.ts"
export type { Launcher } from "./domain/record/launcher.ts"
export type { Need } from "./domain/record/need.ts"
export type { Phase, WaitingFor } from "./domain/record/phase.ts"
export type { Liveness, PortRange, Session } from "./domain/record/session.ts"
export type { Proposal, Status } from "./domain/record/standing.ts"
export type { TimelineEvent } from "./domain/record/timeline.ts"
export type { SessionView } from "./domain/record/view.ts"
export type { ErrorLists } from "./error-lists.ts"
export type { Services } from "./live.ts"
export * from "./programs/index.ts"
export * from "./services/index.ts"

/**
 * Every live service, for the repository around `cwd`. Those that `swap` provides replace spex's own, also for the
 * services that depend on them. Hooks and launches run this package's own binary, which has none of the swaps.
 */
export const SpexLive = <E = never, R = never>(cwd: string, swap?: Layer.Layer<never, E, R>) =>
  liveAt({ cwd, entry: fileURLToPath(new URL("../spex.cjs", import.meta.url)) }, swap)
