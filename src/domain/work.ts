import { count } from "./naming.ts"

/** What a session's tree and branch hold that its base doesn't. */
export interface Work {
  /** The branch's commit. Null when the branch is gone or has no commit. */
  readonly head: string | null
  /** Changed, staged and untracked paths. */
  readonly uncommitted: ReadonlyArray<string>
  /** Commits on the branch that have not landed. */
  readonly ahead: number
  /** Unlanded commits that the worktree has checked out, but that are not on the branch. */
  readonly stray: number
  /** What else the worker has left that no commit on the branch holds, such as "a rebase in progress". */
  readonly unfinished: ReadonlyArray<string>
  /** What the worktree has checked out instead of the session's branch, such as "the branch main". */
  readonly elsewhere: string | null
  /** The user's own commit on the branch, when the worker has committed too and lacks it. */
  readonly diverged: string | null
  /** The branch has commits of its own, and all of them have landed. */
  readonly landed: boolean
}

export const listPaths = (paths: ReadonlyArray<string>) =>
  paths.slice(0, 5).join(", ") + (paths.length > 5 ? ` and ${paths.length - 5} more` : "")

/** Null when removing the worktree and the branch would lose nothing. */
export const describeUnlanded = ({ ahead, stray, uncommitted, unfinished }: Work): string | null =>
  [
    ahead + stray > 0 && count(ahead + stray, "unlanded commit"),
    uncommitted.length > 0 && `${count(uncommitted.length, "uncommitted file")} (${listPaths(uncommitted)})`,
    ...unfinished
  ]
    .filter(Boolean)
    .join(" and ") || null

/** How a session's last landing stands now. */
export interface LandingStanding {
  /** The base's history still has it. */
  readonly isOnBase: boolean
  /** It does, and the session has committed nothing since. */
  readonly isAll: boolean
  /** The base's commit that takes it back. */
  readonly revertedBy: string | null
}

export const notLanded: LandingStanding = { isOnBase: false, isAll: false, revertedBy: null }
