/** What the server and the page say to each other. It holds only types, so the page loads none of the server. */
import type { Effect } from "effect"
import type { Activity, Usage } from "../domain/observation.ts"
import type { SessionView } from "../domain/view.ts"
import type { requestsOf } from "../programs/session/approvals.ts"
import type { readSpec } from "../programs/specs/list.ts"
import type { conversationOf, launchOptions, reviewOf, specTree } from "./reads.ts"

export type { Activity, Children } from "../domain/observation.ts"
export type { TimelineEvent } from "../domain/session.ts"
export type { Merged } from "../programs/landing/merge.ts"
export type { Closed } from "../programs/session/close.ts"
export type { SpecNode } from "../programs/specs/list.ts"
export type { SessionView }

type Read<F extends (...given: never) => Effect.Effect<unknown, unknown, unknown>> = Effect.Effect.Success<
  ReturnType<F>
>

export type Conversation = Read<typeof conversationOf>
export type Review = Read<typeof reviewOf>
export type SpecTree = Effect.Effect.Success<typeof specTree>
export type SpecText = Read<typeof readSpec>
export type PendingRequest = Read<typeof requestsOf>[number]
export type LaunchOptions = Effect.Effect.Success<typeof launchOptions>
export type LauncherChoice = LaunchOptions["launchers"][number]
export type NodeChoice = LaunchOptions["nodes"][number]

export interface Problem {
  readonly tag: string
  readonly message: string
}

export type Outcome<A> =
  { readonly result: A; readonly error?: undefined } | { readonly result?: undefined; readonly error: Problem }

export interface Board {
  readonly project: string
  readonly sessions: ReadonlyArray<SessionView>
  readonly corrupt: ReadonlyArray<Problem>
  /** Set while the sessions can't be read. They are then the last that could be. */
  readonly failure: Problem | null
}

export interface Feed {
  readonly entries: ReadonlyArray<Activity>
  readonly usage: Usage | null
  readonly failure: Problem | null
}

/** A command that is running, or has ended with its `outcome`. */
export interface Job<A = unknown> {
  readonly id: string
  readonly progress: string | null
  readonly notices: ReadonlyArray<string>
  /** The end of what `setup` or `check` printed. */
  readonly output: string
  readonly outputCut: boolean
  readonly outcome: Outcome<A> | null
}

export type JobReport =
  | { readonly progress: string }
  | { readonly notice: string }
  | { readonly output: string }
  | { readonly outcome: Outcome<unknown> }
