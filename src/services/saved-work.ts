import type { Effect } from "effect"
import { Context } from "effect"
import type { FileFailed } from "../domain/errors/storage.ts"
import type { Checkout, GitError } from "./git.ts"

export interface Rescued {
  readonly ref: string
  /** The nested repository that the saved work came from, relative to the worktree. Null for the worktree itself. */
  readonly nested: string | null
}

/** Work that outlives its session: refs under `refs/spex/`, and folders of ignored files. */
export class SavedWork extends Context.Tag("spex/SavedWork")<
  SavedWork,
  {
    /**
     * Saves side branches, stashes and the commits of nested repositories under `refs/spex/`, and with `everything`,
     * the branch and the uncommitted files too.
     */
    readonly rescue: (checkout: Checkout, everything: boolean) => Effect.Effect<ReadonlyArray<Rescued>, GitError>
    /**
     * Moves the ignored work to a folder that only `prune --force` deletes. Gives that folder, or null if there was
     * none to move.
     */
    readonly keepIgnoredWork: (checkout: Checkout) => Effect.Effect<string | null, GitError>
    /** Moves a folder that no session owns to where ignored work is kept, and gives its new path. */
    readonly keepFolder: (path: string) => Effect.Effect<string, FileFailed>
    /** Every ref under `refs/spex/`. */
    readonly savedRefs: Effect.Effect<ReadonlyArray<string>, GitError>
    /** The size of what these refs hold, and no branch or tag does. */
    readonly savedBytes: (refs: ReadonlyArray<string>) => Effect.Effect<number, GitError>
    readonly dropSaved: (refs: ReadonlyArray<string>) => Effect.Effect<void, GitError>
  }
>() {}
