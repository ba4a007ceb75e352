/** All that differs between the agents that speak the Agent Client Protocol. Each is one value of this type. */

import type { ConfigInvalid, FileFailed, LoginUnusable, NotLoggedIn } from "../../domain/errors/index.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import type { AgentRights, Step, Surface } from "../../services/index.ts"

export interface Places {
  /** The session's worktree. */
  readonly tree: string
  /** The agent's own folder for this session, which its commands can't see. */
  readonly state: string
  /** Another, which it can only read, and which gets the setup's `files`. */
  readonly given: string
  /** A `bash` that runs a command in the second sandbox. It is also first on the agent's `PATH`. */
  readonly shell: string
}

export interface Setup extends Pick<AgentRights, "links" | "readable" | "variables" | "keptVariables"> {
  readonly args: ReadonlyArray<string>
  readonly modelHosts: ReadonlyArray<string>
  /** By name. */
  readonly files: Readonly<Record<string, string>>
}

export type SetupFailure = NotLoggedIn | LoginUnusable | ConfigInvalid | FileFailed

export interface AcpAgent extends Pick<Surface, "id" | "login" | "userFolder"> {
  readonly name: string
  /** The oldest that spex has been run with. */
  readonly minimumVersion: string
  /** Where it finds a project's settings and code. It is read-only in a session. */
  readonly projectFolder: string
  readonly otherSettings: ReadonlyArray<string>
  /** A second prompt joins the running one. Otherwise it would cancel that one. */
  readonly steers: boolean
  /** The kinds of tool call that it asks about as a matter of course. Any other request is by a rule of the user's. */
  readonly routineRequests: ReadonlyArray<string>
  /** Its own reports of tokens cover every call to the model. Otherwise its setup has it send `_spex/report`. */
  readonly countsTokens: boolean
  /** Reads the user's settings and login, and refuses a login that can't work. `duties` are for its system prompt. */
  readonly setUp: (settings: Launcher["settings"], places: Places, duties: string) => Step<Setup, SetupFailure>
  /** The user's files that it needs and can't make in the sandbox, with the text for each. */
  readonly neededFiles?: Step<Readonly<Record<string, string>>>
}
