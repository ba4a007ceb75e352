import { Context, type Effect, type Scope } from "effect"
import type { FileFailed, NoCheckSandbox } from "../domain/errors/index.ts"
import type { Launcher } from "../domain/record/launcher.ts"
import type { PortRange } from "../domain/record/session.ts"
import type { Registries, SandboxPolicy, SandboxSettings } from "../domain/sandbox/policy.ts"

/** A tree that a session's code runs in. */
export interface Workplace {
  readonly worktree: string
  /** Where commands run, at or below `worktree`. */
  readonly cwd: string
  /** Null where no agent works. */
  readonly launcher: Launcher | null
  readonly isReviewers: boolean
}

/** How one use of the sandbox differs from another. None of it widens the policy, except `network`. */
export interface SandboxUse {
  /** Writes to the home folder succeed, and go to a folder of the tree's own. Only one such use may run at a time. */
  readonly ownHome?: boolean
  /** The cache starts as the warm one, and is thrown away afterwards. The caller holds the landing lock. */
  readonly borrowsWarmCache?: boolean
  /** The user's whole network, which only they can ask for. */
  readonly network?: boolean
  /** Once a command listens on one of these, the same port of the machine's loopback leads to it. */
  readonly ports?: {
    readonly range: PortRange
    readonly onPort: (port: number, problem: string | null) => Effect.Effect<void>
  }
}

/** What an agent that has no sandbox of its own gets beyond the policy, as it runs whole inside spex's. */
export interface AgentRights {
  /** A folder of the session's that it can write. */
  readonly state: string
  /** By path below `state`, the user's files that it finds there. A link opens nothing that is hidden. */
  readonly links: Readonly<Record<string, string>>
  /** What it reads, even if that is hidden. */
  readonly readable: ReadonlyArray<string>
  readonly variables: Readonly<Record<string, string>>
  /** The variables that hold its login. */
  readonly keptVariables: ReadonlyArray<string>
  /** Answers one request on the channel, a socket that `channelVariable` leads to. */
  readonly answer: (request: string) => Effect.Effect<string>
  /**
   * Puts each of its commands in a second sandbox, which has none of these rights. Null for an agent whose commands
   * can't be told from itself, and which keeps the user's network.
   */
  readonly commands: {
    /** Gets a `bash` and a `git` that enter that sandbox, and is put first on the agent's `PATH`. */
    readonly programs: string
    readonly variables: Readonly<Record<string, string>>
    /** The agent alone reaches these. */
    readonly modelHosts: ReadonlyArray<string>
  } | null
}

export interface OpenSandbox {
  /**
   * Has `start` run the shell script that runs `command` inside, in the folder `cwd`. The script's arguments are
   * `command`'s. `start` is called again if the sandbox ends before the command has begun. One that returns
   * while its process runs needs `ended`, which waits for that process.
   */
  readonly confine: <A, E, R>(
    command: string,
    cwd: string,
    start: (script: string) => Effect.Effect<A, E, R>,
    ended?: (started: A) => Effect.Effect<unknown>
  ) => Effect.Effect<A, E, R>
  /** What to change, if the sandbox may be why a command failed with this output. */
  readonly advise: (output: string) => string | null
}

/** In place of a sandbox, for a command that the user lets run with their own rights. */
export const withUsersRights: OpenSandbox = { confine: (command, _, start) => start(command), advise: () => null }

/**
 * Opens a sandbox in which one of the user's git hooks can write only `folder`. Null if the hook is to run with the
 * user's rights.
 */
export type ConfineHook = (
  name: string,
  folder: string
) => Effect.Effect<OpenSandbox | null, NoCheckSandbox | FileFailed, Scope.Scope>

/** What the warm cache was filled for. */
export interface WarmCache {
  /** Changes with the base's lock files. */
  readonly dependencies: string
  /** The `setup` and `check` that have both run with it, if any have. */
  readonly checkedWith: string | null
}

/** The one policy for whatever may run a worker's code, and spex's own sandbox for it. */
export class Sandbox extends Context.Tag("spex/Sandbox")<
  Sandbox,
  {
    /**
     * Keeps the user's settings in the store, with the registries that their package managers use, and gives what a
     * session can then reach. The policy is never read from the checkout, which an agent may be able to write.
     */
    readonly pin: (
      settings: SandboxSettings,
      how?: { readonly askAgain: boolean }
    ) => Effect.Effect<Registries, FileFailed>
    /** Works out the policy, and makes the folders that it names. */
    readonly policyFor: (place: Workplace) => Effect.Effect<SandboxPolicy, FileFailed>
    /**
     * The hidden paths, for rules that have no exceptions: none holds anything that the session needs. The other
     * sessions' trees and caches are not among them, since there may be hundreds, and each would slow every command.
     */
    readonly hiddenOneByOne: (policy: SandboxPolicy) => Effect.Effect<ReadonlyArray<string>, FileFailed>
    /** The variables of this process, and of `others`, that the policy hides. */
    readonly hiddenVariables: (
      policy: SandboxPolicy,
      others?: Readonly<Record<string, unknown>>
    ) => ReadonlyArray<string>
    /** The values of the variables that the policy keeps although they look secret. */
    readonly keptValues: (policy: SandboxPolicy) => Readonly<Record<string, string>>
    /** The hosts, and the address and port of each that is this machine under another name. */
    readonly withLocalAddresses: (hosts: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<string>>
    /** A script for bash and zsh to read before each of a worker's commands, and the variables that have them do so. */
    readonly shellStart: { readonly file: string; readonly variables: Readonly<Record<string, string>> }
    /** Stores the policy, and gives the start of a command that runs the rest of its words under it. */
    readonly wrapperFor: (policy: SandboxPolicy) => Effect.Effect<ReadonlyArray<string>, FileFailed>
    /** Reads what `wrapperFor` stored. */
    readonly stored: (file: string) => Effect.Effect<SandboxPolicy, FileFailed>
    /** Names the program that makes a sandbox here, once a write outside it has been seen to fail. */
    readonly prove: Effect.Effect<string, NoCheckSandbox>
    /**
     * Readies one of `agentSettings` where an agent may be working, with a folder if it is missing. False while the
     * agent's sandbox has its placeholder there, since the seal would end when that sandbox removed it.
     */
    readonly reserve: (path: string) => Effect.Effect<boolean, FileFailed>
    /** Proves the sandbox afresh, and serves its network until the scope ends. */
    readonly open: (
      policy: SandboxPolicy,
      use?: SandboxUse
    ) => Effect.Effect<OpenSandbox, NoCheckSandbox | FileFailed, Scope.Scope>
    readonly openForAgent: (
      policy: SandboxPolicy,
      rights: AgentRights
    ) => Effect.Effect<OpenSandbox, NoCheckSandbox | FileFailed, Scope.Scope>
  }
>() {}

/** Each tree's own folders for tools' caches and state, and the warm cache that they start from. */
export class ToolCaches extends Context.Tag("spex/ToolCaches")<
  ToolCaches,
  {
    /** Null until a run on the base has filled it. */
    readonly warm: Effect.Effect<WarmCache | null, FileFailed>
    /** Replaces a tree's caches with a copy of the warm ones. */
    readonly fill: (tree: string) => Effect.Effect<void, FileFailed>
    /** Makes a copy of a tree's caches the warm ones. Only the base's code may have run there. The caller holds the landing lock. */
    readonly keep: (tree: string, filledFor: WarmCache) => Effect.Effect<void, FileFailed>
    readonly remove: (tree: string) => Effect.Effect<void, FileFailed>
  }
>() {}
