import type { Effect } from "effect"
import { Context } from "effect"
import type { GitError } from "./git.ts"

/** Something that works in the user's checkout, and would not for a worker. */
export interface SandboxLimit {
  readonly detail: string
  readonly remedy: string
}

/** What the user's own git settings and hooks do. */
export class GitSettings extends Context.Tag("spex/GitSettings")<
  GitSettings,
  {
    /** Where the main checkout's git hooks are. */
    readonly hooksFolder: Effect.Effect<string, GitError>
    /** The commands of the user's filters, merge drivers and diff drivers. */
    readonly helperCommands: Effect.Effect<ReadonlyArray<string>, GitError>
    readonly sandboxLimits: Effect.Effect<ReadonlyArray<SandboxLimit>, GitError>
    /** Signs a throwaway commit. False if the user signs no commits. */
    readonly trySigning: Effect.Effect<boolean, GitError>
  }
>() {}
