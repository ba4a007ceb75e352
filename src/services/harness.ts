import { Context, type Effect, type Either, type Stream } from "effect"
import type { SpexError } from "../domain/errors/index.ts"
import type { Finding } from "../domain/finding.ts"
import type { HookEvent, HookEventName, HookReply } from "../domain/hook.ts"
import type { TurnOutcome } from "../domain/lifecycle.ts"
import type { Activity, Children, Pulse } from "../domain/observation.ts"
import type { ProcessIdentity } from "../domain/process.ts"
import type { Launcher, Liveness, Session } from "../domain/session.ts"
import type { SharedLimits } from "../domain/shared-limits.ts"
import type { AppServer } from "./app-server.ts"
import type { Connection, ThreadSettings } from "./connection.ts"
import type { EventPlane } from "./event-plane.ts"
import type { Files } from "./files.ts"
import type { Git } from "./git.ts"
import type { HookPlane } from "./hook-plane.ts"
import type { Panes } from "./panes.ts"
import type { ProcessProbe } from "./process-probe.ts"
import type { Processes } from "./processes.ts"
import type { Installation, Project } from "./project.ts"
import type { SessionStore, Ticket } from "./session-store.ts"
import type { Strays } from "./strays.ts"

export type HarnessServices =
  | AppServer
  | EventPlane
  | Strays
  | Files
  | Git
  | HookPlane
  | Installation
  | Panes
  | ProcessProbe
  | Processes
  | Project
  | SessionStore

/** Which errors a step raises depends on the row, so the contract allows any from the taxonomy. */
export type Step<A> = Effect.Effect<A, SpexError, HarnessServices>

export interface HookBinding {
  readonly event: HookEventName
  /** Extra keys beside the list of hooks, such as `matcher`. */
  readonly group?: Readonly<Record<string, unknown>>
  /** Extra keys beside the command, such as `timeout`. */
  readonly hook?: Readonly<Record<string, unknown>>
}

/** A change that a harness made to the user's own configuration. */
export interface UserChange {
  readonly path: string
  readonly reason: string
}

/** What a harness reads from a project. Paths are relative to a checkout. */
export interface Surface {
  /** The id that its hooks dispatch, and that a self-started session is recorded under. */
  readonly id: string
  readonly hooksFile: string
  readonly hooks: ReadonlyArray<HookBinding>
  /** A folder that a linked worktree must have for the main checkout's hooks to run there. */
  readonly anchor: string | null
  readonly contractFile: string
  readonly skillsFolder: string
  /** Null when the harness reads no slash commands from a project. */
  readonly commandsFolder: string | null
  /** Holds the harness's session id in the agent's shell. */
  readonly sessionVariable: string
  /** What process 1 is called inside the agent's sandbox, if that has processes of its own. */
  readonly sandboxProgram?: string
  /** Whether a hook's inherited `SPEX_SESSION_ID` can be believed. It can't where one process serves many sessions. */
  readonly ownsItsEnvironment: boolean
  readonly parseHook: (payload: string) => Either.Either<HookEvent, string>
  readonly renderReply: (event: HookEventName, reply: HookReply) => string
  /**
   * The harness runs hooks through the user's shell, and ignores a reply that follows anything that the shell prints.
   * So a block or a denial is also given as exit code 2, with its reason on standard error.
   */
  readonly refusesByExitCode?: boolean
  /** Whether the harness settles this request for approval by itself, with nobody asked. */
  readonly isReviewedByAgent?: (event: HookEvent) => Effect.Effect<boolean, never, HookPlane>
  /** Has the real harness pass a prompt to spex's hook, with no call to a model, and says what it made of the reply. */
  readonly tryPrompt?: (
    command: ReadonlyArray<string>,
    text: string
  ) => Step<{ readonly blocked: boolean; readonly said: string }>
  /** Refuses a version of the harness that can't run a session. */
  readonly requireSupported?: (command: ReadonlyArray<string>) => Step<void>
  /** Makes the harness run the hooks, once the files are in place. */
  readonly trust: (command: ReadonlyArray<string>) => Step<ReadonlyArray<UserChange>>
  /** Whatever else `doctor` should check: that the harness can run, and would run the hooks. */
  readonly diagnose: (command: ReadonlyArray<string>) => Step<ReadonlyArray<Finding>>
  /** The inverse of `trust`, while the files are still in place. */
  readonly distrust: (command: ReadonlyArray<string>) => Step<ReadonlyArray<UserChange>>
}

/** Control of a session as a thread on the project's shared server. */
export interface Channel {
  /** The whole configuration of a thread, for its start and for every reload. It fails if the hooks wouldn't run. */
  readonly settings: (connection: Connection, session: Session) => Step<ThreadSettings>
  /** Refuses to start a turn on a server that is too old, or whose login is no longer the user's. */
  readonly requireReady: (connection: Connection, launcher: Launcher) => Step<void>
  /** Puts a loaded thread in front of the user, if the harness does that, and gives the process that shows it. */
  readonly present: (session: Session, socket: string) => Step<ProcessIdentity | null>
  readonly dismiss: (session: Session) => Step<void>
  /** The command that takes over the caller's terminal to show the session. */
  readonly attach: (session: Session, socket: string) => Step<ReadonlyArray<string>>
}

export interface NoChannel {
  readonly refusal: string
}

/** The hidden `spex internal` command that a detached run's shell calls with the session's id once the agent exits. */
export const runEndedCommand = "run-ended"

export interface Runtime {
  /** Refuses a launch that couldn't work, before anything is made. Gives the launcher to pin. */
  readonly preflight: (launcher: Launcher) => Step<Launcher>
  /** Starts the first turn, once. A non-zero exit is a `LaunchFailed`. */
  readonly start: (session: Session, ticket: Ticket, prompt: string) => Step<void>
  readonly liveness: (session: Session) => Effect.Effect<Liveness, never, ProcessProbe>
  /** Ends whatever runs for the session. */
  readonly release: (session: Session) => Step<void>
  readonly channel: Channel | NoChannel
  /** The hidden `spex internal` command that runs the first turn, if a process of spex's does. */
  readonly firstTurnCommand: string | null
  /** How a run ended, when its process is gone and nothing has said so. */
  readonly outcome?: (session: Session) => Step<TurnOutcome>
}

/** A step gives the stream, so that a row can load the code for it on demand. */
export type Activities = Stream.Stream<Activity, SpexError, HarnessServices>

/** The rich tier: what can be seen of a session while someone asks. It never changes the session, and no gate uses it. */
export interface Observer {
  readonly children: (session: Session) => Step<Children>
  /** Everything so far, oldest first. */
  readonly history: (session: Session) => Step<Activities>
  /** The last `backlog` entries, and then each new one as it happens, until it is interrupted. */
  readonly follow: (session: Session, backlog: number) => Step<Activities>
  readonly pulse: (session: Session) => Step<Pulse>
}

/** Every fact about one harness. Product code reads rows, and never names one. */
export interface Harness {
  readonly id: string
  readonly command: ReadonlyArray<string>
  /** The launcher settings that it understands. */
  readonly settings: ReadonlyArray<"model" | "sandbox" | "approval" | "mode">
  readonly sharedLimits: SharedLimits
  /** It has no terminal interface, so a launcher picker hides it by default. */
  readonly headless: boolean
  /** Its first process is meant to exit, and the prompt is never replayed. */
  readonly launchOneShot: boolean
  readonly paneTitleIsSelfSummary: boolean
  /** The arguments that put a terminal interface back on a conversation. */
  readonly resumeArg: (nativeId: string) => ReadonlyArray<string>
  /** Paths at which the agent may ship a copy of bubblewrap, for a machine that has none of its own. */
  readonly bundledBubblewrap?: (command: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<string>, never, Files>
  readonly surface: Surface
  readonly runtime: Runtime
  readonly observer: Observer
}

export class Harnesses extends Context.Tag("spex/Harnesses")<
  Harnesses,
  {
    readonly rows: ReadonlyArray<Harness>
    readonly defaultLauncher: string
  }
>() {}
