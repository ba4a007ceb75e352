/** What the server and the page say to each other. It holds only types, so the page loads none of the server. */
import type { Effect } from "effect"
import type { Activity, Usage } from "../domain/observation.ts"
import type { SessionView } from "../domain/record/view.ts"
import type { readSpec } from "../programs/specs/list.ts"
import type { closedInFull } from "./closed.ts"
import type { Problem } from "./problem.ts"
import type { conversationOf, launchOptions, requestsShown, reviewOf, specTree, trainOf } from "./reads.ts"

export type { ClosedView } from "../domain/closing.ts"
export type { Field, Form } from "../domain/form.ts"
export type { Activity, Children } from "../domain/observation.ts"
export type { TimelineEvent } from "../domain/record/timeline.ts"
export type { Imported, PlannedTask } from "../programs/backlog/import.ts"
export type { PullRequestReport } from "../programs/landing/feedback.ts"
export type { Merged } from "../programs/landing/merge.ts"
export type { Published } from "../programs/landing/pull-request.ts"
export type { Reverted } from "../programs/landing/revert.ts"
export type { Report, ReportEntry } from "../programs/schedule/report.ts"
export type { Closed } from "../programs/session/close.ts"
export type { SpecNode } from "../programs/specs/list.ts"
export type { CommandName } from "./commands.ts"
export type { Problem, Rejection } from "./problem.ts"
export type { SessionView }

type Read<F extends (...given: never) => Effect.Effect<unknown, unknown, unknown>> = Effect.Effect.Success<
  ReturnType<F>
>

export type ClosedSession = Read<typeof closedInFull>
export type Conversation = Read<typeof conversationOf>
export type Review = Read<typeof reviewOf>
export type SpecTree = Effect.Effect.Success<typeof specTree>
export type Train = Effect.Effect.Success<typeof trainOf>
export type SpecText = Read<typeof readSpec>
export type PendingRequest = Read<typeof requestsShown>[number]
export type LaunchOptions = Effect.Effect.Success<typeof launchOptions>
export type LauncherChoice = LaunchOptions["launchers"][number]
export type NodeChoice = LaunchOptions["nodes"][number]

export type Outcome<A> =
  { readonly result: A; readonly error?: undefined } | { readonly result?: undefined; readonly error: Problem }

export type BoardSession = SessionView & { readonly repository: string }

/** A session whose record can't be read, and what can be done about that. */
export type Damage = Problem & { readonly session: string; readonly cure: "mend" | "close" | null }

export interface BoardRepository {
  readonly key: string
  readonly name: string
  readonly root: string
  readonly corrupt: ReadonlyArray<Damage>
  /** Set while its sessions can't be read. They are then the last that could be. */
  readonly failure: Problem | null
}

export interface Board {
  /** The repository that the dashboard was started in comes first. `project` and `failure` are its own. */
  readonly repositories: ReadonlyArray<BoardRepository>
  readonly project: string
  readonly failure: Problem | null
  readonly sessions: ReadonlyArray<BoardSession>
  readonly jobs: ReadonlyArray<BoardJob>
  readonly corrupt: ReadonlyArray<Problem>
}

export interface Feed {
  readonly entries: ReadonlyArray<Activity>
  readonly usage: Usage | null
  readonly failure: Problem | null
}

/** The fields of a command's body that say what it was about. */
export interface JobRequest {
  readonly prompt?: string
  readonly title?: string
  readonly request?: string
  readonly expect?: string
  readonly [field: string]: unknown
}

/** A command that is running, or has ended with its `outcome`. */
export interface Job<A = unknown> {
  readonly id: string
  readonly command: string
  readonly session: string | null
  readonly title: string | null
  readonly request: JobRequest
  readonly startedAt: string
  readonly progress: string | null
  readonly notices: ReadonlyArray<string>
  /** The end of what `setup` or `check` printed. */
  readonly output: string
  readonly outputCut: boolean
  readonly outcome: Outcome<A> | null
}

/** A job as the board has it, without its long texts. */
export type BoardJob<A = unknown> = Omit<Job<A>, "output" | "outputCut"> & {
  readonly repository: string
  readonly dismissed: boolean
}
