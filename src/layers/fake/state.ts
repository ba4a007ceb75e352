import type { Archived } from "../../domain/closing.ts"
import type { Check, Comment, Issue, MergeAnswer } from "../../domain/pull-request.ts"
import type { Identity } from "../../domain/record/identity.ts"
import type { StoredEvent } from "../../domain/record/timeline.ts"
import type { Arrival, ForgePull, Transcript } from "../../services/index.ts"
import type { Entry } from "../store/backing.ts"

/** The parts of the world that each fake works on. */

export const fakeArchiveState = () => new Map<string, Transcript & { readonly archived: Archived }>()

export interface FakePull {
  pull: ForgePull
  readonly branch: string
  readonly checks: Array<Check>
  readonly comments: Array<Comment>
}

/** One remote, `origin`, on GitHub. */
export const fakeRemoteState = () => ({
  /** Each branch's commit. */
  branches: new Map([["main", "0".repeat(40)]]),
  pulls: [] as Array<FakePull>,
  issues: [] as Array<Issue & { readonly label: string }>,
  /** By commit, the checks that are on no pull request's head. */
  checks: new Map<string, ReadonlyArray<Check>>(),
  /** What the forge says when it is asked to merge. Null has it merge. */
  mergeAnswer: null as MergeAnswer | null,
  loggedIn: true,
  isDown: false,
  /** The work that a fetch has brought onto a base. */
  arrivals: [] as Array<Arrival>
})

export const fakeStoreState = () => ({
  entries: new Map<string, Entry>(),
  timelines: new Map<string, ReadonlyArray<StoredEvent>>(),
  locks: new Map<string, Set<string>>(),
  identities: new Map<string, Identity>(),
  corrupt: new Set<string>(),
  /** The sessions whose timelines have lost events. */
  corruptTimelines: new Set<string>(),
  /** This many commits from now on fail. */
  failingWrites: 0
})

export const fakeSupervisorState = () => ({
  state: "absent" as "absent" | "dormant" | "halted" | "killed" | "running",
  holdsOffSleep: false,
  /** No process starts. A test that wants a supervisor runs the program `supervise` each time that this is called. */
  onStart: () => {}
})
