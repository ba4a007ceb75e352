import {
  BaseIsRemote,
  BranchDiverged,
  InheritedCommits,
  MergeConflict,
  NothingToMerge,
  ParentNotLanded,
  SessionQueued,
  SessionWorking,
  UncommittedWork
} from "./errors/index.ts"
import { count } from "./naming.ts"
import type { SendBackCause } from "./record/landing-state.ts"
import { inTurn, isUnstarted, isWaiting } from "./record/pending-work.ts"
import { named } from "./record/phase-text.ts"
import type { Session } from "./record/session.ts"
import type { Work } from "./work.ts"
import { listPaths } from "./work.ts"

/** What keeps a session's work from landing. The Stop gate, `review`, `merge`, the supervisor and the page all ask here. */

export interface CommitSubject {
  readonly id: string
  readonly subject: string
}

export type Obstacle =
  | { readonly kind: "queued" }
  | { readonly kind: "working" }
  /** Such as "a rebase in progress". */
  | { readonly kind: "unfinished"; readonly what: ReadonlyArray<string> }
  | { readonly kind: "uncommitted"; readonly paths: ReadonlyArray<string> }
  | { readonly kind: "stray"; readonly commits: number; readonly on: string | null }
  /** The user has committed on the session's branch too. */
  | { readonly kind: "diverged"; readonly commit: string }
  | { readonly kind: "conflict"; readonly branch: string; readonly onto: string; readonly paths: ReadonlyArray<string> }
  | { readonly kind: "markers"; readonly paths: ReadonlyArray<string> }
  /** It was sent back for this cause, and nothing has changed since. */
  | { readonly kind: "unchanged"; readonly cause: SendBackCause }
  | { readonly kind: "empty" }
  | { readonly kind: "remoteBase"; readonly branch: string }
  /** Its target is the branch of the open session that it is stacked on. */
  | { readonly kind: "parent"; readonly id: string; readonly title: string }
  | { readonly kind: "inherited"; readonly branch: string; readonly commits: ReadonlyArray<CommitSubject> }

/** What the target would get. */
export interface Merging {
  readonly branch: string
  readonly onto: string
  readonly conflicts: ReadonlyArray<string>
  readonly isRemote?: boolean
  readonly commits?: ReadonlyArray<CommitSubject>
  readonly inherited?: ReadonlyArray<CommitSubject>
  /** Files that were committed with a conflict's markers. */
  readonly marked?: ReadonlyArray<string>
  readonly unchangedSince?: SendBackCause | null
}

/** A caller gives what it knows, and gets no obstacle about the rest. */
export interface LandingFacts {
  readonly session?: Session
  readonly work?: Work
  readonly merging?: Merging | null
  /** The open session that it is stacked on. */
  readonly parent?: Pick<Session, "id" | "title" | "branch"> | null
  /** The caller has said whether inherited commits land or are left out. */
  readonly settlesInherited?: boolean
}

const only = (holds: unknown, obstacle: Obstacle) => (holds ? [obstacle] : [])

const inSession = (session: Session) => [
  ...only(isWaiting(session) || isUnstarted(session), { kind: "queued" }),
  ...only(inTurn(session), { kind: "working" })
]

const inWorktree = ({ unfinished, uncommitted, stray, elsewhere, diverged }: Work) => [
  ...only(unfinished.length, { kind: "unfinished", what: unfinished }),
  ...only(uncommitted.length, { kind: "uncommitted", paths: uncommitted }),
  ...only(stray, { kind: "stray", commits: stray, on: elsewhere }),
  ...only(diverged, { kind: "diverged", commit: diverged ?? "" })
]

const inMerging = (merging: Merging, settlesInherited: boolean) => {
  const { branch, onto, conflicts, commits = [], inherited = [], marked = [] } = merging
  return [
    ...only(merging.isRemote && commits.length + inherited.length > 0, { kind: "remoteBase", branch }),
    ...only(inherited.length > 0 && !settlesInherited, { kind: "inherited", branch, commits: inherited }),
    ...only(inherited.length > 0 && commits.length === 0, { kind: "empty" }),
    ...only(conflicts.length, { kind: "conflict", branch, onto, paths: conflicts }),
    ...only(marked.length, { kind: "markers", paths: marked }),
    ...(merging.unchangedSince ? [{ kind: "unchanged", cause: merging.unchangedSince } as const] : [])
  ]
}

/** The one to deal with first comes first. */
export const obstaclesTo = ({
  session,
  work,
  merging,
  parent,
  settlesInherited = false
}: LandingFacts): ReadonlyArray<Obstacle> => [
  ...(session ? inSession(session) : []),
  ...(work ? inWorktree(work) : []),
  ...(parent && parent.branch === merging?.branch
    ? [{ kind: "parent", id: parent.id, title: parent.title } as const]
    : []),
  ...(merging ? inMerging(merging, settlesInherited) : []),
  // A close that was killed may have removed the branch of work that has landed.
  ...only(work?.ahead === 0 && !work.landed && !(work.head === null && session?.landing.landed), { kind: "empty" })
]

/** A clause that says what is in the way. */
export const obstacleText = (obstacle: Obstacle) => {
  switch (obstacle.kind) {
    case "queued":
      return "it is waiting for a turn"
    case "working":
      return "the agent is still working"
    case "unfinished":
      return `the worktree has ${obstacle.what.join(" and ")}`
    case "uncommitted":
      return `these files are not committed: ${listPaths(obstacle.paths)}`
    case "stray":
      return `the worktree has ${count(obstacle.commits, "commit")} outside the session's branch${obstacle.on ? `, on ${obstacle.on}` : ""}`
    case "diverged":
      return `the developer has committed on this branch too, so it needs "git merge ${obstacle.commit}"`
    case "conflict":
      return `it conflicts with ${obstacle.branch} in ${listPaths(obstacle.paths)}, so it needs "git merge ${obstacle.onto}"`
    case "markers":
      return `these files still have conflict markers: ${listPaths(obstacle.paths)}`
    case "unchanged":
      return `nothing has been committed since ${obstacle.cause === "review" ? "the reviewer asked for changes" : "its check failed"}`
    case "empty":
      return "the branch has no commits ahead of its base"
    case "remoteBase":
      return `${obstacle.branch} is a remote's branch, so the work lands through a pull request`
    case "parent":
      return `it is stacked on ${named(obstacle.id, obstacle.title)}, so land the parent first`
    case "inherited":
      return `it holds commits that it did not make and ${obstacle.branch} lacks: ${listPaths(obstacle.commits.map(({ subject }) => subject))}`
  }
}

/** The error by which `merge` refuses. */
export const refusalFor = (obstacle: Obstacle, { id: sessionId, branch }: Session) => {
  const loose = (work: string) => new UncommittedWork({ sessionId, work })
  switch (obstacle.kind) {
    case "queued":
      return new SessionQueued({ sessionId })
    case "working":
      return new SessionWorking({ sessionId })
    case "unfinished":
      return loose(obstacle.what.join(" and "))
    case "uncommitted":
      return loose(`${count(obstacle.paths.length, "uncommitted file")} (${listPaths(obstacle.paths)})`)
    case "stray":
      return loose(`${count(obstacle.commits, "commit")} outside its branch`)
    case "markers":
      return loose(`conflict markers in ${listPaths(obstacle.paths)}`)
    case "diverged":
      return new BranchDiverged({ sessionId, branch: branch ?? "" })
    case "conflict":
      return new MergeConflict({ branch: obstacle.branch, onto: obstacle.onto, paths: obstacle.paths })
    case "unchanged":
    case "empty":
      return new NothingToMerge({ sessionId })
    case "remoteBase":
      return new BaseIsRemote({ sessionId, branch: obstacle.branch })
    case "parent":
      return new ParentNotLanded({ sessionId, parent: named(obstacle.id, obstacle.title) })
    case "inherited":
      return new InheritedCommits({ sessionId, branch: obstacle.branch, commits: obstacle.commits })
  }
}
