/** What the keeper needs to know of an agent that runs as one process for each turn. */

import type { Either, Scope } from "effect"
import type { AgentRequest, Decision } from "../../../domain/approval.ts"
import type { FileFailed, ProcessUnproven, ThreadLocked } from "../../../domain/errors/index.ts"
import type { Message } from "../../../domain/record/outbox.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { TurnOutcome } from "../../../domain/turn-outcome.ts"
import type { AskError, Attachment, LoadError, Step, TurnState } from "../../../services/index.ts"
import type { Fields, Owner, Turn } from "./stored.ts"

export interface Assignment {
  /** The run's id, which everything that the turn starts has in its environment. */
  readonly run: string
  /** Whether there is a conversation to go on with. */
  readonly isSaved: boolean
}

export interface Keeper extends Assignment {
  /** Has the keeper look at the turn's `progress` again. */
  readonly changed: () => void
  /** Records the agent's process, which would outlive a keeper that is killed. */
  readonly started: (pid: number) => Step<void, FileFailed | ProcessUnproven>
}

export interface KeptTurn {
  /** The first message begins the turn. False if it is too late for another. */
  readonly send: (message: Message) => Step<boolean, LoadError, Scope.Scope>
  readonly answer: (key: string, response: Fields) => Step<void>
  readonly interrupt: Step<void>
  readonly progress: () => Pick<Turn, "requests" | "retrying" | "finished"> & { readonly isOver: boolean }
  /** Asks the agent to exit. */
  readonly close: Step<void, never, Scope.Scope>
  /** Waits until it has. The record takes this outcome only if the Stop gate has published none. */
  readonly ended: Step<TurnOutcome, LoadError>
}

/** For an agent whose conversation can go on in a later process. */
export interface Conversation {
  /** spex chooses the id of a new one. Otherwise the agent does, and its turn tells the record. */
  readonly takesId: boolean
  readonly isSaved: (session: Session) => Step<boolean, FileFailed>
  /** Those of these messages that it has. */
  readonly savedAmong: (session: Session, ids: ReadonlyArray<string>) => Step<ReadonlyArray<string>, AskError>
  /** One of a turn's `requests`, in spex's words, with the `response` that a decision makes. Null if it can't be read. */
  readonly understand: (
    session: Session,
    request: Fields
  ) => (AgentRequest & { readonly replyTo: (decision: Decision) => Either.Either<Fields, string> }) | null
  /** The command that opens it in the agent's own interface, if spex can. */
  readonly inTerminal: ((session: Session, assignment: Assignment) => Step<Attachment, LoadError>) | null
}

/** For an agent that a person can open on the session's conversation. */
export interface Elsewhere {
  /** Fails if a process that `owner` did not start has it open. */
  readonly requireNobody: (
    session: Session,
    owner: Owner | null
  ) => Step<void, AskError | ProcessUnproven | ThreadLocked>
  /** How the turn stands in such a process, or in that of `attach`. Null if there is none. */
  readonly turnState: (session: Session, owner: Owner | null, isAttached: boolean) => Step<TurnState | null, AskError>
}

export interface KeptAgent {
  /** The id of its surface. The keeper's command and folder are named after it. */
  readonly id: string
  /** As people know it. */
  readonly name: string
  /** Gets the agent ready for its first message. It is ended with the scope. */
  readonly begin: (session: Session, keeper: Keeper) => Step<KeptTurn, LoadError, Scope.Scope>
  /** Null for an agent that gets one prompt, which is never sent again. */
  readonly conversation: Conversation | null
  readonly elsewhere?: Elsewhere
  /** Removes what its processes leave behind, once they have ended. */
  readonly clearUp?: (session: Session) => Step<void, FileFailed>
}
