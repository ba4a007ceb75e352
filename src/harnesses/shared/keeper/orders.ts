/** A command's side of the keeper's orders. The caller holds the session's ticket. */
import { Effect, Schedule } from "effect"
import { AgentSilent } from "../../../domain/errors/index.ts"
import { Processes } from "../../../services/index.ts"
import { isAlive } from "./owner.ts"
import { type Instruction, type Owner, type Place, stored, turnOf } from "./stored.ts"

const pauses = Schedule.spaced(15)

/** A keeper's first order waits for the agent to start, with the user's own hooks and tool servers. */
const patience = "2 minutes"

/** Writes an order for the keeper, and gives the order's id. */
export const post = (place: Place, run: string, instruction: Instruction) =>
  Effect.tap(
    Effect.flatMap(Processes, ({ newId }) => newId),
    (order) => stored.order.write(place, { version: 1, id: order, run, instruction })
  )

/** True once the keeper has carried the order out, and false once the keeper has exited without doing so. */
export const wasObeyed = (place: Place, keeper: Owner, order: string) =>
  Effect.gen(function* () {
    const lived = yield* isAlive(keeper)
    return (yield* turnOf(place, keeper.run))?.obeyed === order || (lived ? null : false)
  }).pipe(
    Effect.repeat({ until: (answer) => answer !== null, schedule: Schedule.passthrough(pauses) }),
    Effect.map((answer) => answer === true),
    Effect.timeoutFail({
      duration: patience,
      onTimeout: () => new AgentSilent({ sessionId: place.session.id, about: "what spex sent it" })
    })
  )

export const order = (place: Place, keeper: Owner, instruction: Instruction) =>
  Effect.flatMap(post(place, keeper.run, instruction), (posted) => wasObeyed(place, keeper, posted))

/** Whether the keeper exits within this time. */
export const exitsWithin = (keeper: Owner, patienceMs: number) =>
  Effect.repeat(isAlive(keeper), { while: Boolean, schedule: Schedule.upTo(pauses, patienceMs) }).pipe(
    Effect.zipRight(Effect.negate(isAlive(keeper)))
  )
