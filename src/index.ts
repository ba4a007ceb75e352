import { fileURLToPath } from "node:url"
import type { Layer } from "effect"
import { liveAt } from "./live.ts"

export type { ClosedView } from "./domain/closing.ts"
export * from "./domain/errors/index.ts"
export type { Finding } from "./domain/finding.ts"
export type { ForgeRepository } from "./domain/forge-address.ts"
export type { NativeId, SessionId, TurnId } from "./domain/ids.ts"
export type * from "./domain/observation.ts"
export type { WaitingFor } from "./domain/pending-work.ts"
export type { Check, Comment, Feedback, PullRequest } from "./domain/pull-request.ts"
export type {
  Image,
  Launcher,
  Liveness,
  PortRange,
  Proposal,
  Session,
  Status,
  TimelineEvent
} from "./domain/session.ts"
export type { SessionView } from "./domain/view.ts"
export type { ErrorLists } from "./error-lists.ts"
export type { Services } from "./live.ts"
export { handleHook } from "./programs/hooks/handle.ts"
export { type BaseChecked, checkBase } from "./programs/landing/check-base.ts"
export { type PullRequestReport, readPullRequest, sendBackFeedback } from "./programs/landing/feedback.ts"
export { landingOf } from "./programs/landing/helpers/landed.ts"
export { type Merged, type MergeOptions, merge } from "./programs/landing/merge.ts"
export { openPullRequest, type Published, type PullRequestOptions } from "./programs/landing/pull-request.ts"
export { type Review, type ReviewOptions, review } from "./programs/landing/review.ts"
export { follow, history, pulse } from "./programs/observe/activity.ts"
export { type ChildrenView, children } from "./programs/observe/children.ts"
export { closedConversation, closedHistory, closedSession, listClosed } from "./programs/observe/closed.ts"
export { conversation, findSession, listSessions, showSession } from "./programs/observe/sessions.ts"
export { waitFor } from "./programs/observe/wait.ts"
export { watchSessions } from "./programs/observe/watch.ts"
export { type Report, type ReportEntry, report } from "./programs/schedule/report.ts"
export { retry, retryAll } from "./programs/schedule/retry.ts"
export { supervise } from "./programs/schedule/supervise.ts"
export { approve, deny, requestsOf } from "./programs/session/approvals.ts"
export { type Closed, close } from "./programs/session/close.ts"
export { declare } from "./programs/session/declare.ts"
export { type DeliverOptions, deliver } from "./programs/session/deliver.ts"
export { interrupt } from "./programs/session/interrupt.ts"
export { type LaunchRequest, launch } from "./programs/session/launch.ts"
export { type ClosedUse, type Pruned, type PruneOptions, prune } from "./programs/session/prune.ts"
export { resume, resumeAll } from "./programs/session/resume.ts"
export { restartServer, serverStatus, stopServer } from "./programs/session/server.ts"
export { stop } from "./programs/session/stop.ts"
export { doctor } from "./programs/setup/doctor.ts"
export { init } from "./programs/setup/init.ts"
export { uninstall } from "./programs/setup/uninstall.ts"
export { lintSpecs } from "./programs/specs/lint.ts"
export { listSpecs, readSpec, type SpecNode, specOwners } from "./programs/specs/list.ts"
export * from "./services/index.ts"

/**
 * Every live service, for the repository around `cwd`. Those that `swap` provides replace spex's own, also for the
 * services that depend on them. Hooks and launches run this package's own binary, which has none of the swaps.
 */
export const SpexLive = <E = never, R = never>(cwd: string, swap?: Layer.Layer<never, E, R>) =>
  liveAt({ cwd, entry: fileURLToPath(new URL("../spex.cjs", import.meta.url)) }, swap)
