/** What every gate is, and the few steps that they share. */
import { Effect } from "effect"
import type { GitFailed } from "../../../domain/errors/index.ts"
import type { HookEvent, HookReply } from "../../../domain/hook.ts"
import { limits } from "../../../domain/limits.ts"
import { clip } from "../../../domain/naming.ts"
import type { Session } from "../../../domain/record/session.ts"
import { type Transition, together } from "../../../domain/record/transition.ts"
import type {
  Files,
  Git,
  Harness,
  Harnesses,
  HookPlane,
  Locks,
  Notifier,
  Processes,
  ProcessProbe,
  Project,
  SessionStore,
  SessionWork,
  StateError,
  Supervisor,
  Worktrees
} from "../../../services/index.ts"
import { driverIn } from "../../harness/registry.ts"
import { change } from "../../records/change.ts"

/** All that a gate may use. No server and no event stream is among them, so a gate works with nothing else running. */
export type GateServices =
  | Files
  | Git
  | Harnesses
  | Locks
  | SessionWork
  | Worktrees
  | HookPlane
  | Notifier
  | Processes
  | ProcessProbe
  | Project
  | SessionStore
  | Supervisor

export type Gate = (
  session: Session,
  event: HookEvent,
  row: Harness
) => Effect.Effect<HookReply, StateError | GitFailed, GateServices>

export const write = (session: Session, ...steps: ReadonlyArray<Transition>) =>
  Effect.as(change(session.id, together(...steps)), null)

export const short = (text: string) => clip(text, limits.noteCharacters)

export const can = (session: Session, row: Harness) => driverIn(row, session).capabilities
