/** These agents let two processes write one conversation, and then lose a turn. So spex allows only one. */
import { Effect } from "effect"
import { ProcessUnproven, ThreadLocked } from "../../../domain/errors/index.ts"
import type { Session } from "../../../domain/record/session.ts"
import { runVariable } from "../../../domain/variables.ts"
import { Locks, Processes, ProcessProbe, Strays } from "../../../services/index.ts"
import type { KeptAgent } from "./protocol.ts"
import { type Owner, type Place, stored, turnOf } from "./stored.ts"

export interface Kept {
  readonly agent: KeptAgent
  readonly session: Session
}

export const isAlive = ({ process }: Owner) =>
  Effect.flatMap(ProcessProbe, (probe) => Effect.map(probe.verify(process), (verdict) => verdict !== "dead"))

/** The conversation's owner, or null unless that process may still be running. */
export const liveOwner = (place: Place) =>
  Effect.gen(function* () {
    const owner = yield* stored.owner.read(place)
    return owner !== null && (yield* isAlive(owner)) ? owner : null
  })

/** Ends and removes what a run has left. */
export const clearRun = (kept: Place & { agent: Pick<KeptAgent, "clearUp">; session: Session }, run: string) =>
  Effect.gen(function* () {
    const [{ terminate }, { carrying }, child] = yield* Effect.all([Processes, Strays, stored.child.read(kept)])
    yield* terminate([...(child?.run === run ? [child.process] : []), ...(yield* carrying(runVariable, run))])
    yield* kept.agent.clearUp?.(kept.session) ?? Effect.void
  })

/** Readers clear up too, and hold no ticket. This lock keeps them from removing the files of a run that has just begun. */
const lockOwner = ({ session }: Place) =>
  Effect.flatMap(Locks, (locks) => locks.lock(`owner-${session.id}`, "30 seconds")).pipe(
    Effect.catchTag(
      "TicketHeld",
      (cause) => new ProcessUnproven({ what: "the last turn", detail: cause.summary, cause })
    )
  )

/** Clears up after an owner that was killed, and keeps readers away until the scope ends. */
export const clearDeadOwner = (kept: Kept) =>
  Effect.gen(function* () {
    yield* lockOwner(kept)
    const owner = yield* stored.owner.read(kept)
    if (owner === null || (yield* isAlive(owner)) || (yield* turnOf(kept, owner.run))?.outcome) return
    yield* clearRun(kept, owner.run)
  })

export const heldBy = ({ id, agent: { nativeId } }: Session, holder: string) =>
  new ThreadLocked({ sessionId: id, threadId: nativeId ?? "", holder })

export const attachedBy = (session: Session, { process }: Owner) =>
  heldBy(session, `"spex session attach" (process ${process.pid})`)

export const requireNobodyElse = ({ agent, session }: Kept, owner: Owner | null) =>
  agent.elsewhere?.requireNobody(session, owner) ?? Effect.void

/** Proves that nothing holds the conversation, and keeps readers away until the scope ends. */
export const requireFree = (kept: Kept) =>
  Effect.gen(function* () {
    yield* clearDeadOwner(kept)
    const owner = yield* liveOwner(kept)
    if (owner?.kind === "attach") return yield* attachedBy(kept.session, owner)
    if (owner !== null) return yield* heldBy(kept.session, `Its last turn (process ${owner.process.pid})`)
    yield* requireNobodyElse(kept, null)
  })

/** The keeper is ended first, or it would report the agent's end as a failure. `attach` ends with its agent. */
export const release = Effect.fn("release")(function* (kept: Kept) {
  const owner = yield* stored.owner.read(kept)
  if (owner !== null) {
    if (owner.kind === "keeper") yield* (yield* Processes).terminate([owner.process])
    yield* clearRun(kept, owner.run)
  }
  yield* requireNobodyElse(kept, null)
})
