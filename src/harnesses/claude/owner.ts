/** Claude Code lets two processes write one conversation, and then loses a turn. So spex allows only one. */
import { Effect } from "effect"
import { ProcessUnproven, ThreadLocked } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import { runVariable } from "../../domain/variables.ts"
import { AgentHost, foldersDownTo, Locks, Processes, ProcessProbe, Strays } from "../../services/index.ts"
import { holdersOf } from "./home.ts"
import { settingsFolder } from "./hooks.ts"
import { type Owner, stored, turnOf } from "./stored.ts"

export const isAlive = ({ process }: Owner) =>
  Effect.flatMap(ProcessProbe, (probe) => Effect.map(probe.verify(process), (verdict) => verdict !== "dead"))

/** The conversation's owner, or null unless that process may still be running. */
export const liveOwner = (id: SessionId) =>
  Effect.gen(function* () {
    const owner = yield* stored.owner.read(id)
    return owner !== null && (yield* isAlive(owner)) ? owner : null
  })

/** Where the sandbox puts placeholder files: each folder from the working one up to the tree's root, and its settings. */
export const protectedFolders = ({ worktree, cwd }: Session) =>
  foldersDownTo(worktree, cwd).flatMap((folder) => [folder, `${folder}/${settingsFolder}`])

/** Ends what a run has left, and removes its sandbox's placeholder files. */
export const clearRun = (session: Session, run: string) =>
  Effect.gen(function* () {
    const [host, { terminate }, { carrying }] = yield* Effect.all([AgentHost, Processes, Strays])
    const child = yield* stored.child.read(session.id)
    yield* terminate([...(child?.run === run ? [child.process] : []), ...(yield* carrying(runVariable, run))])
    yield* Effect.forEach(protectedFolders(session), host.removeMountPoints)
  })

/**
 * Readers clear up too, and hold no ticket. This lock keeps them from removing the placeholders of a run that has just
 * begun.
 */
export const lockOwner = (id: SessionId) =>
  Effect.flatMap(Locks, (locks) => locks.lock(`owner-${id}`, "30 seconds")).pipe(
    Effect.catchTag(
      "TicketHeld",
      (cause) => new ProcessUnproven({ what: "the last turn", detail: cause.summary, cause })
    )
  )

/** Clears up after an owner that was killed. The caller holds the lock. */
export const clearDeadOwner = (session: Session) =>
  Effect.gen(function* () {
    const owner = yield* stored.owner.read(session.id)
    if (owner === null || (yield* isAlive(owner)) || (yield* turnOf(session.id, owner.run))?.outcome) return
    yield* clearRun(session, owner.run)
  })

export const heldBy = ({ id, agent: { nativeId } }: Session, holder: string) =>
  new ThreadLocked({ sessionId: id, threadId: nativeId ?? "", holder })

export const attachedBy = (session: Session, { process }: Owner) =>
  heldBy(session, `"spex session attach" (process ${process.pid})`)

/** Fails if any Claude Code has the conversation open, apart from one that `owner` started. */
export const requireNoOtherHolder = (session: Session, owner: Owner | null) =>
  Effect.gen(function* () {
    const holders = yield* holdersOf(session)
    const ours = owner === null || holders.length === 0 ? [] : yield* (yield* ProcessProbe).family(owner.process)
    const other = holders.find(({ pid }) => !ours.some((one) => one.pid === pid))
    // A process that has ended in the meantime is no longer in the owner's family, so the holders are read again.
    if (other === undefined || !(yield* holdersOf(session)).some(({ pid }) => pid === other.pid)) return
    yield* heldBy(session, `A Claude Code that spex did not start (process ${other.pid})`)
  })

/** Proves that nothing holds the conversation, and keeps readers away until the scope ends. */
export const requireFree = (session: Session) =>
  Effect.gen(function* () {
    yield* lockOwner(session.id)
    const owner = yield* liveOwner(session.id)
    if (owner?.kind === "attach") return yield* attachedBy(session, owner)
    if (owner !== null) return yield* heldBy(session, `Its last turn (process ${owner.process.pid})`)
    yield* clearDeadOwner(session)
    yield* requireNoOtherHolder(session, null)
  })

/** The keeper is ended first, or it would report the agent's end as a failure. `attach` ends with its agent. */
export const release = Effect.fn("release")(function* (session: Session) {
  const owner = yield* stored.owner.read(session.id)
  if (owner !== null) {
    if (owner.kind === "keeper") yield* (yield* Processes).terminate([owner.process])
    yield* clearRun(session, owner.run)
  }
  yield* requireNoOtherHolder(session, null)
})
