import { Context, type Effect, type Either, type Stream } from "effect"
import type { Settings } from "../domain/config.ts"
import type { Finding } from "../domain/finding.ts"
import type { HookEvent, HookEventName, HookReply } from "../domain/hook.ts"
import type { NativeId } from "../domain/ids.ts"
import type { Activity, Children, Pulse } from "../domain/observation.ts"
import type { Launcher } from "../domain/record/launcher.ts"
import type { Session } from "../domain/record/session.ts"
import type { SharedLimits } from "../domain/shared-limits.ts"
import type { TurnOutcome } from "../domain/turn-outcome.ts"
import type { Driver } from "./driver.ts"
import type { ObserveError, SetupError, StateError } from "./driver-errors.ts"
import type { DriverServices, Step } from "./driver-step.ts"
import type { Files } from "./files.ts"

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
  /** Null for an agent that is governed only when spex starts it, with its gates called by its driver. */
  readonly hooksFile: string | null
  readonly hooks: ReadonlyArray<HookBinding>
  /** A folder that a linked worktree must have for the main checkout's hooks to run there. */
  readonly anchor: string | null
  /** Folders that the agent's sandbox mounts in a worktree, even if it has none of them. */
  readonly mountedFolders?: ReadonlyArray<string>
  readonly contractFile: string
  /** Any other files of a project that the agent takes settings or instructions from. */
  readonly otherSettings?: ReadonlyArray<string>
  /** Those of `otherSettings` that name programs for the agent to run outside its sandbox. */
  readonly programSettings?: ReadonlyArray<string>
  /** The files of a project that can have the agent run a program, or loosen its sandbox, as it starts. */
  readonly startupSettings: ReadonlyArray<string>
  /** The command by which a user logs it in. */
  readonly login: string
  /** Where the agent keeps the user's login and conversations, which every sandbox hides. */
  readonly userFolder: {
    /** Below the user's home, unless the variable names another place. */
    readonly usual: string
    readonly variable: string | null
    /** Its path below the variable's folder, if it is not that folder itself. */
    readonly below?: string
    /** The entries to hide, where `*` stands for any text. Skills, plugins and hooks' scripts stay readable. */
    readonly secrets: ReadonlyArray<string>
    /** Further files to hide, in the user's home itself. */
    readonly filesBeside?: ReadonlyArray<string>
    /** And below the user's folder for settings. */
    readonly filesInSettings?: ReadonlyArray<string>
  }
  readonly skillsFolder: string
  /** The driver gives a session spex's skill, as the agent is slow to find one in a worktree. So git ignores the checkout's copy. */
  readonly driverGivesSkill?: boolean
  /** Null when the harness reads no slash commands from a project. */
  readonly commandsFolder: string | null
  /** Holds the harness's session id in the agent's shell, if anything does. */
  readonly sessionVariable: string | null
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
  readonly isReviewedByAgent?: (event: HookEvent) => Effect.Effect<boolean, never, Files>
  /** Whether the driver learns of this event from the agent itself, and knows more of it than the hook would. */
  readonly isLeftToDriver?: (event: HookEvent) => Effect.Effect<boolean>
  /** For an agent that a person runs: how its turn ended, where no hook has said. Null unless the end is proven. */
  readonly unreportedEnd?: (session: Session) => Step<TurnOutcome | null, StateError>
  /** Has the real harness pass a prompt to spex's hook, with no call to a model, and says what it made of the reply. */
  readonly tryPrompt?: (
    command: ReadonlyArray<string>,
    text: string
  ) => Step<{ readonly blocked: boolean; readonly said: string }, SetupError>
  /** Refuses a version of the harness that can't run a session. */
  readonly requireSupported?: (command: ReadonlyArray<string>) => Step<void, SetupError>
  /** Makes the harness run the hooks, once the files are in place. */
  readonly trust: (command: ReadonlyArray<string>) => Step<ReadonlyArray<UserChange>, SetupError>
  /** Whatever else `doctor` should check: that the harness can run, and would run the hooks. */
  readonly diagnose: (command: ReadonlyArray<string>) => Step<ReadonlyArray<Finding>, SetupError>
  /** The inverse of `trust`, while the files are still in place. */
  readonly distrust: (command: ReadonlyArray<string>) => Step<ReadonlyArray<UserChange>, SetupError>
}

/** The observer gives this stream from a step, so that a row can load the stream's code on demand. */
export type Activities = Stream.Stream<Activity, ObserveError, DriverServices>

/** The rich tier: what can be seen of a session while someone asks. It never changes the session, and no gate uses it. */
export interface Observer {
  readonly children: (session: Session) => Step<Children, ObserveError>
  /** Everything so far, oldest first. */
  readonly history: (session: Session) => Step<Activities>
  /** The last `backlog` entries, and then each new one as it happens, until it is interrupted. */
  readonly follow: (session: Session, backlog: number) => Step<Activities>
  readonly pulse: (session: Session) => Step<Pulse, ObserveError>
  /** For an agent whose `pulse` leaves its sub-agents out: the tokens that they have used. */
  readonly subagentTokens?: (session: Session) => Step<number, ObserveError>
}

/** Every fact about one harness. Product code reads rows, and never names one. */
export interface Harness {
  readonly id: string
  readonly command: ReadonlyArray<string>
  /** The launcher settings that the harness understands. */
  readonly settings: Settings
  readonly sharedLimits: SharedLimits
  /** The settings that give a worker the least. They stand in where a damaged record has lost its own. */
  readonly tightestSettings: Launcher["settings"]
  /** The harness has no terminal interface, so a launcher picker hides it by default. */
  readonly headless: boolean
  /**
   * The launch's first process is meant to exit. Otherwise a session that is offline straight after its launch has
   * failed.
   */
  readonly launchOneShot: boolean
  /** The arguments that put a terminal interface back on a conversation. Empty if a resume shows none. */
  readonly resumeArg: (nativeId: NativeId) => ReadonlyArray<string>
  /** Paths at which the agent may ship a copy of bubblewrap, for a machine that has none of its own. */
  readonly bundledBubblewrap?: (command: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<string>, never, Files>
  readonly surface: Surface
  readonly driver: Driver
  readonly observer: Observer
}

export class Harnesses extends Context.Tag("spex/Harnesses")<
  Harnesses,
  {
    readonly rows: ReadonlyArray<Harness>
    readonly defaultLauncher: string
  }
>() {}
