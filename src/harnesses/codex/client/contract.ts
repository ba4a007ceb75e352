/** What can be asked of a Codex server over one connection. */
import type { Effect, Redacted, Scope } from "effect"
import type { AgentRequest } from "../../../domain/approval.ts"
import type { FileFailed, RpcError, ThreadLocked, ThreadMissing, ThreadUnloaded } from "../../../domain/errors/index.ts"
import type { NativeId, TurnId } from "../../../domain/ids.ts"
import type { Activity, Usage } from "../../../domain/observation.ts"
import type { Message } from "../../../domain/record/outbox.ts"
import type { PendingRequest } from "../../../services/pending-request.ts"

export interface ThreadSettings {
  readonly cwd: string
  readonly model: string | null
  /** A sandbox mode or a permission profile, never both. */
  readonly sandbox: string | null
  readonly permissions: string | null
  readonly approvalPolicy: string | null
  readonly developerInstructions: string
  readonly config: Readonly<Record<string, unknown>>
}

/** `waiting` is a running turn that is paused for a person. */
export type ThreadState = "notLoaded" | "idle" | "running" | "waiting"

export interface Turn {
  readonly id: string
  /** `open` has no recorded end: it is running, is just starting, or was cut off with its server. */
  readonly status: "open" | "completed" | "interrupted" | "failed"
  readonly error: string | null
  /** Codex's own name for the error. `endedAt` is in Unix milliseconds. */
  readonly failure?: { readonly code: string; readonly httpStatus: number | null; readonly endedAt: number }
}

/** Something that Codex has told a connection of. `usage` is a new token count, and `state` is all else that matters. */
export interface ThreadEvent {
  readonly threadId: NativeId
  readonly kind: "state" | "usage"
}

export interface HookListing {
  readonly hooks: ReadonlyArray<{
    readonly key: string
    readonly atStop: boolean
    readonly command: string | null
    readonly hash: string
    readonly enabled: boolean
    readonly trusted: boolean
    /** Whose it is. An organisation's hooks can't be switched off, and a plugin's need variables that only Codex sets. */
    readonly owner: "user" | "plugin" | "organisation"
  }>
  readonly problems: ReadonlyArray<string>
}

/** One of the user's MCP servers, as far as it decides what runs. */
export interface McpServer {
  readonly command?: string | null | undefined
  readonly url?: string | null | undefined
  readonly args?: ReadonlyArray<string> | null | undefined
  readonly cwd?: string | null | undefined
  readonly http_headers_helper?: string | null | undefined
  readonly enabled?: boolean | null | undefined
}

/** The parts of the user's configuration that spex adds to, and so must not replace. */
export interface UserConfig {
  readonly sandboxMode: string | null
  readonly neverAsks: boolean
  readonly workspaceWrite: {
    readonly roots: ReadonlyArray<string>
    /** Null unless the user has said. */
    readonly network: boolean | null
  }
  readonly defaultProfile: string | null
  readonly profiles: Readonly<
    Record<
      string,
      {
        readonly extends: string | null
        readonly grantsWrite: boolean
        readonly deniesReading: boolean
        readonly network: boolean | null
        /** `allow` or `deny`, by a host's pattern. */
        readonly domains: Readonly<Record<string, string>>
      }
    >
  >
  /** The patterns of variables that the user keeps from the shell, in whichever of Codex's two forms they wrote them. */
  readonly hiddenVariables: { readonly patterns: ReadonlyArray<string>; readonly asFilters: boolean }
  readonly mcpServers: Readonly<Record<string, McpServer & { readonly isProjects: boolean }>>
  readonly notify: ReadonlyArray<string>
  readonly developerInstructions: string | null
  readonly projectTrust: Readonly<Record<string, string | null>>
  readonly hookKeys: ReadonlyArray<string>
}

/** The credentials that a server holds. It reads them once, when it starts. */
export interface Login {
  readonly kind: "notNeeded" | "missing" | "apiKey" | "account"
  /** The API key, or what names the account. */
  readonly identity: Redacted.Redacted<string>
  /**
   * True proves that these credentials are still the stored ones. False proves nothing, as Codex can store them in a
   * keyring.
   */
  readonly isInFile: boolean
}

type Call<A, E = never> = Effect.Effect<A, RpcError | E>

/** A thread and its last turn. Times are Unix milliseconds. */
export interface ThreadSummary {
  readonly state: ThreadState
  readonly role: string | null
  /** The thread's first prompt, or the name of its task where the prompt can't be read. */
  readonly task: string
  readonly startedAt: number
  readonly turn: Turn | null
  readonly endedAt: number | null
  readonly lastMessage: string | null
}

export interface ActivityPage {
  /** In the order that they ended, each with the threads of any sub-agents that it started. */
  readonly entries: ReadonlyArray<{ readonly activity: Activity; readonly spawned: ReadonlyArray<string> }>
  readonly next: string | null
}

/** What can be asked of any saved thread without loading or changing it. */
export interface ThreadReader {
  readonly threadState: (threadId: NativeId) => Call<ThreadState>
  /** Those that are running and wait for nothing, with one call for each hundred. It may miss some. */
  readonly runningAmong: (threadIds: ReadonlyArray<NativeId>) => Call<ReadonlySet<NativeId>>
  readonly lastTurn: (threadId: NativeId) => Call<Turn | null>
  readonly summary: (threadId: NativeId) => Call<ThreadSummary, ThreadMissing>
  /**
   * A thread's sub-agents at every depth. Releasing a thread archives its sub-agents, and they are listed apart from
   * then on.
   */
  readonly subagents: (
    threadId: NativeId,
    archived?: boolean
  ) => Call<ReadonlyArray<{ readonly id: string; readonly state: ThreadState }>>
  readonly activities: (
    threadId: NativeId,
    page: { readonly newestFirst: boolean; readonly cursor: string | null; readonly limit: number }
  ) => Call<ActivityPage>
  /** The running turn's commands that have not ended, and so are in no page yet. */
  readonly runningCommands: (threadId: NativeId) => Call<ReadonlyArray<Activity>>
  readonly usage: (threadId: NativeId) => Call<Usage | null, FileFailed>
}

export interface Connection extends ThreadReader {
  /** The version of Codex that answered. */
  readonly version: string | null
  /** The folder of Codex's configuration and credentials. */
  readonly home: string | null
  readonly loggedIn: Call<boolean>
  readonly login: Call<Login>
  /** Stores the key, and makes every thread use it. Codex fails any turn that is running. */
  readonly useApiKey: (key: Redacted.Redacted<string>) => Call<void>
  /** Submits a prompt to this one hook, in a thread that is never saved and has no model, and says what Codex heard. */
  readonly tryPromptHook: (
    cwd: string,
    hookKey: string,
    text: string
  ) => Call<{ readonly blocked: boolean; readonly said: string }>
  /** Reads the user's configuration. With `profile`, the result is as if the profile's settings were laid over it. */
  readonly readConfig: (cwd: string, profile?: Readonly<Record<string, unknown>>) => Call<UserConfig>
  /** The path of the user's `config.toml` if Codex couldn't write it, and otherwise null. */
  readonly readOnlyConfig: Effect.Effect<string | null>
  /** A null value removes the key. */
  readonly writeConfig: (edits: ReadonlyArray<readonly [path: ReadonlyArray<string>, string | null]>) => Call<string>
  /** Further folders of skills, for every thread that the server loads from now on. */
  readonly setSkillFolders: (folders: ReadonlyArray<string>) => Call<void>
  /** Whether a loaded thread has this feature switched on. */
  readonly hasFeature: (threadId: NativeId, name: string) => Call<boolean>
  readonly listHooks: (cwd: string) => Call<HookListing>
  /**
   * For as long as the scope lasts, tells of each thread's changes of state, and of what subscribed threads ask, say and
   * use. Null means that the connection has closed.
   */
  readonly listen: (listener: (event: ThreadEvent | null) => void) => Effect.Effect<void, never, Scope.Scope>
  readonly anyThreadLoaded: Call<boolean>
  readonly anyTurnRunning: Call<boolean>
  readonly startThread: (settings: ThreadSettings) => Call<string>
  /**
   * Loads a saved thread, archived or not, and subscribes to it. One that is busy or has a subscriber keeps the settings
   * that it has. Codex restarts any other with these.
   */
  readonly loadThread: (threadId: NativeId, settings: ThreadSettings) => Call<void, ThreadMissing | ThreadLocked>
  /** Ends the thread's turn and shell commands, and unloads it. */
  readonly releaseThread: (threadId: NativeId) => Call<void, ThreadLocked>
  /** Keeps a loaded thread from being unloaded while the connection lasts. False if it is not loaded. */
  readonly holdThread: (threadId: NativeId) => Call<boolean>
  /** Which of these messages are in the saved conversation. */
  readonly savedMessages: (threadId: NativeId, ids: ReadonlyArray<string>) => Call<ReadonlySet<string>>
  /** The texts of messages that the model will read, but whose ids a killed server never saved. */
  readonly halfSavedTexts: (threadId: NativeId) => Call<ReadonlyArray<string>, FileFailed>
  /** Gives the turn's id. A thread that Codex is in the middle of unloading counts as unloaded. */
  readonly startTurn: (threadId: NativeId, message: Message) => Call<string, ThreadUnloaded>
  /** False when that turn can't take the message, in which case nothing was delivered. */
  readonly steerTurn: (threadId: NativeId, turnId: TurnId, message: Message) => Call<boolean>
  readonly interruptTurn: (threadId: NativeId, turnId: TurnId) => Call<void>
  /** Ends every shell command of the thread, and leaves it loaded. */
  readonly endCommands: (threadId: NativeId) => Call<void>
  /** What the running turn has asked the user without pausing, if no message has followed. A message answers it. */
  readonly openQuestion: (threadId: NativeId) => Call<AgentRequest | null>
  /** When the account's spent limits lift, in Unix milliseconds. Null if none is spent, or the time isn't known. */
  readonly limitReset: (threadId: NativeId) => Call<number | null, FileFailed>
  /** Why the running turn can't reach its model, while Codex keeps trying. */
  readonly retryReason: (threadId: NativeId, turnId: TurnId) => Call<string | null, FileFailed>
  /**
   * Subscribes to these threads, which must be busy, and gives what they wait for. If a request is `expected` from one
   * of them, it is given that long to come.
   */
  readonly requests: (
    threadIds: ReadonlyArray<string>,
    expected?: { readonly threadId: NativeId; readonly patienceMs: number }
  ) => Call<ReadonlyArray<PendingRequest>>
}
