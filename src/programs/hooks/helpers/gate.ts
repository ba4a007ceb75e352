/** What every gate is, and the few steps that they share. */
import { Effect } from "effect"
import type { GitFailed } from "../../../domain/errors/index.ts"
import type { HookEvent, HookReply } from "../../../domain/hook.ts"
import { limits } from "../../../domain/limits.ts"
import { clip } from "../../../domain/naming.ts"
import type { Session } from "../../../domain/session.ts"
import { type Transition, together } from "../../../domain/transition.ts"
import type {
  Files,
  Git,
  Harness,
  Harnesses,
  HookPlane,
  Notifier,
  Processes,
  ProcessProbe,
  Project,
  SessionStore,
  StateError,
  Supervisor
} from "../../../services/index.ts"
import { change } from "../../helpers/record.ts"
import { driverIn } from "../../helpers/registry.ts"

/** All that a gate may use. No server and no event stream is among them, so a gate works with nothing else running. */
export type GateServices =
  Files | Git | Harnesses | HookPlane | Notifier | Processes | ProcessProbe | Project | SessionStore | Supervisor

export type Gate = (
  session: Session,
  event: HookEvent,
  row: Harness
) => Effect.Effect<HookReply, StateError | GitFailed, GateServices>

export const write = (session: Session, ...steps: ReadonlyArray<Transition>) =>
  Effect.as(change(session.id, together(...steps)), null)

export const short = (text: string) => clip(text, limits.noteCharacters)

export const can = (session: Session, row: Harness) => driverIn(row, session).capabilities
