import { Effect, Struct } from "effect"
import { CalledOff } from "../../../domain/errors/index.ts"
import type { Message } from "../../../domain/record/outbox.ts"
import { firstPrompt, wasHandedOver } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import { endStep, placeAt } from "../../../domain/record/steps.ts"
import type { StartError, Step, Ticket } from "../../../services/index.ts"
import { Git, HookPlane, logFailure, Project, Reporter, SessionStore } from "../../../services/index.ts"
import { harnessOf } from "../../harness/registry.ts"
import { change } from "../../records/change.ts"
import type { StepOwner } from "../../records/steps.ts"
import { unlessCalledOff } from "../../records/steps.ts"
import { discardWorktree, isPrepared, prepareWorktree, refitWorktree } from "../worktree/prepare.ts"
import { reservePorts } from "./options.ts"

/** Starting a session's first turn, for a person's `new` and for the supervisor. The caller holds the ticket. */

/** A task that has waited starts from where its base stands now, so it has any work that it was waiting for. */
const placeAfterWaiting = (waiting: Session) =>
  Effect.gen(function* () {
    const { id, base } = waiting
    const launcher = yield* (yield* harnessOf(waiting)).driver.preflight(waiting.launcher)
    yield* (yield* HookPlane).install
    if (wasHandedOver(waiting))
      return yield* change(id, placeAt({ ...Struct.pick(waiting, "baseCommit", "ports"), launcher }))
    // An earlier attempt may have been killed.
    yield* discardWorktree(waiting)
    const { baseCommit } =
      base === null || waiting.stack?.adopted ? waiting : yield* (yield* Git).resolveBase((yield* Project).root, base)
    return yield* change(id, placeAt({ launcher, baseCommit, ports: waiting.ports ?? (yield* reservePorts(id)) }))
  })

interface FirstTurn {
  /** It has the owner's step `preparing`. */
  readonly session: Session
  readonly owner: StepOwner
  readonly ticket: Ticket
  readonly prompt: Message
  /** From a driver that has been standing by, in place of its `start`. */
  readonly start?: Step<void, StartError> | null
}

/** If it fails before the agent has the prompt, it leaves no worktree. */
export const startFirstTurn = ({ session: taken, owner, ticket, prompt, start }: FirstTurn) =>
  Effect.gen(function* () {
    const { id } = taken
    const prepare = Effect.gen(function* () {
      const session = owner.by === "spex" ? yield* placeAfterWaiting(taken) : taken
      if (wasHandedOver(session) && (yield* isPrepared(session))) return yield* refitWorktree(session)
      yield* prepareWorktree(
        session,
        wasHandedOver(session) ? "again" : owner.by === "spex" ? "waited" : "new",
        owner.by
      )
    })
    yield* unlessCalledOff([id], owner, "preparing")(prepare)
    const session = yield* change(id, endStep(owner))
    if (session.state.stopped) return yield* new CalledOff({ sessionId: id, step: "preparing" })
    yield* (yield* Reporter).progress("Sending the prompt")
    yield* start ?? (yield* harnessOf(session)).driver.start({ session, ticket, prompt })
  }).pipe(
    Effect.onError(() =>
      Effect.gen(function* () {
        const session = yield* (yield* SessionStore).read(taken.id)
        if (firstPrompt(session)?.state === "queued" && !wasHandedOver(session)) yield* discardWorktree(session)
      }).pipe(logFailure("Removing a half-made worktree"))
    )
  )
