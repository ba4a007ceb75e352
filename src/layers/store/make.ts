import { Clock, type Context, Effect, Either, type Scope } from "effect"
import { type RecordCorrupt, StoreFailed, TicketLost, UnknownSession } from "../../domain/errors/index.ts"
import type { NativeId, SessionId } from "../../domain/ids.ts"
import { shortId } from "../../domain/naming.ts"
import type { Session, TimelineEvent } from "../../domain/session.ts"
import { advance, type Change, type Transition } from "../../domain/transition.ts"
import { type Damaged, ProcessProbe, type Salvaged, type SessionStore, type Ticket } from "../../services/index.ts"
import { type LockTable, makeLocks } from "./locks.ts"
import { makeMending } from "./mending.ts"

export interface Entry {
  readonly session: Session
  /** How much of the timeline is committed. Anything past it was left by a killed writer. */
  readonly timelineLength: number
  readonly pending: { readonly holder: string; readonly fence: string } | null
}

type Loaded = Either.Either<Entry, RecordCorrupt> | null

/** Where entries are kept. The rules above it are the same on disk and in memory. */
export interface Backing {
  readonly locks: LockTable
  readonly ids: Effect.Effect<ReadonlyArray<string>, StoreFailed>
  readonly load: (ids: ReadonlyArray<SessionId>) => Effect.Effect<ReadonlyArray<Loaded>, StoreFailed>
  readonly idOfNative: (nativeId: NativeId) => Effect.Effect<string | null, StoreFailed>
  /** All or nothing. */
  readonly commit: (
    previous: Entry | null,
    change: Change,
    pending: Entry["pending"]
  ) => Effect.Effect<void, StoreFailed>
  /** `committed` is null when the record can't say how much of the timeline counts. */
  readonly events: (id: SessionId, committed: number | null) => Effect.Effect<Salvaged>
  readonly identity: (id: SessionId) => Effect.Effect<Damaged["identity"]>
  readonly evidence: (id: SessionId) => Effect.Effect<Pick<Damaged, "garbled" | "nativeIds">, StoreFailed>
  /** Saves a file's bytes before mending replaces them, and says where. Null if there is no such file. */
  readonly keep: (id: SessionId, file: "record" | "timeline") => Effect.Effect<string | null, StoreFailed>
  /** Replaces a timeline, and gives the length for the commit that must follow. */
  readonly rewrite: (session: Session, events: ReadonlyArray<TimelineEvent>) => Effect.Effect<number, StoreFailed>
  readonly worktrees: Effect.Effect<ReadonlyArray<string>, StoreFailed>
  readonly destroy: Effect.Effect<boolean, StoreFailed>
  readonly erase: (id: SessionId) => Effect.Effect<void, StoreFailed>
  readonly changes: Effect.Effect<Effect.Effect<void>, never, Scope.Scope>
}

const patience = "30 seconds"
const ticketName = (id: SessionId) => `ticket.${id}`
const untouched = ({ session }: Entry): Change => ({ session, events: [] })

export const makeStore = (backing: Backing) =>
  Effect.map(ProcessProbe, (probe): Context.Tag.Service<SessionStore> => {
    const locks = makeLocks(backing.locks, probe)

    const find = (id: SessionId) => Effect.flatMap(backing.load([id]), ([loaded]) => loaded ?? Effect.succeed(null))

    const entry = (id: SessionId) =>
      Effect.flatMap(find(id), (found) => (found ? Effect.succeed(found) : new UnknownSession({ selector: id })))

    /** This lock is held only across one write, and is separate from the ticket, so hooks never wait for maintenance. */
    const writing = <A, E>(id: SessionId, write: Effect.Effect<A, E>) =>
      locks.acquire(`write.${id}`, `session ${shortId(id)}`, patience).pipe(
        Effect.catchTag("TicketHeld", (held) => new StoreFailed({ path: `record ${id}`, detail: held.summary })),
        Effect.zipRight(Effect.uninterruptible(write)),
        Effect.scoped
      )

    const editing = <A, E>(id: SessionId, edit: (current: Entry) => Effect.Effect<A, E>) =>
      writing(id, Effect.flatMap(entry(id), edit))

    const apply = (current: Entry, transition: Transition, pending: Entry["pending"]) =>
      Effect.gen(function* () {
        const change = advance(current.session, transition, new Date(yield* Clock.currentTimeMillis).toISOString())
        if (change !== null || pending !== current.pending) {
          yield* backing.commit(current, change ?? untouched(current), pending)
        }
        return change ?? untouched(current)
      })

    const requireTicket = ({ sessionId, holder }: Ticket) =>
      Effect.filterOrFail(locks.holds(ticketName(sessionId), holder), Boolean, () => new TicketLost({ sessionId }))

    const clearPending = (id: SessionId, matches: (holder: string) => boolean) =>
      editing(id, (current) =>
        current.pending !== null && matches(current.pending.holder)
          ? Effect.as(backing.commit(current, untouched(current), null), true)
          : Effect.succeed(false)
      )

    const damagedAs = (id: SessionId, error: RecordCorrupt) =>
      Effect.zipWith(backing.identity(id), backing.evidence(id), (identity, rest) => ({ id, error, identity, ...rest }))

    return {
      ...makeMending(backing, writing),
      identity: backing.identity,
      create: (change) => writing(change.session.id, backing.commit(null, change, null)),
      read: (id) => Effect.map(entry(id), ({ session }) => session),
      ids: backing.ids,
      list: Effect.gen(function* () {
        const ids = yield* backing.ids
        const loaded = yield* backing.load(ids)
        const damaged = yield* Effect.all(
          ids.flatMap((id, index) => {
            const one = loaded[index]
            return one && Either.isLeft(one) ? [damagedAs(id, one.left)] : []
          })
        )
        const order = (session: Session) => session.createdAt + session.id
        return {
          sessions: loaded
            .flatMap((one) => (one && Either.isRight(one) ? [one.right.session] : []))
            .sort((a, b) => (order(a) < order(b) ? -1 : 1)),
          corrupt: damaged.map(({ error }) => error),
          damaged
        }
      }),
      findNative: (nativeId) =>
        Effect.gen(function* () {
          const id = yield* backing.idOfNative(nativeId)
          const found = id === null ? null : yield* find(id)
          return found?.session.nativeId === nativeId ? found.session : null
        }),
      update: (id, transition) => editing(id, (current) => apply(current, transition, current.pending)),
      timeline: (id) =>
        entry(id).pipe(
          Effect.flatMap(({ timelineLength }) => backing.events(id, timelineLength)),
          Effect.flatMap(({ events, damage }) => damage ?? Effect.succeed(events))
        ),
      remove: (id) => writing(id, backing.erase(id)),
      changes: backing.changes,

      acquireTicket: (sessionId) =>
        locks
          .acquire(ticketName(sessionId), `session ${shortId(sessionId)}`, patience)
          .pipe(Effect.map((holder) => ({ sessionId, holder }))),
      joinTicket: ({ sessionId, holder: parent }) =>
        Effect.flatMap(locks.join(ticketName(sessionId), parent), (holder) =>
          holder === null ? new TicketLost({ sessionId }) : Effect.succeed({ sessionId, holder })
        ),
      ticketIsHeld: (id) => locks.isHeld(ticketName(id)),
      lock: (name, wait) => Effect.asVoid(locks.acquire(`project.${name}`, `this project's ${name}`, wait)),

      leftovers: Effect.gen(function* () {
        // A record is made before its worktree and removed after it, so the worktrees are listed both before and after
        // the records.
        const before = yield* backing.worktrees
        const ids = yield* backing.ids
        const named = new Set(ids.map(shortId))
        const staged = (yield* backing.load(ids)).flatMap((one) =>
          one && Either.isRight(one) && one.right.pending ? [one.right.session.id] : []
        )
        return {
          locks: yield* locks.stale,
          pending: yield* Effect.filter(staged, (id) => Effect.negate(locks.isHeld(ticketName(id)))),
          worktrees: (yield* backing.worktrees).filter(
            (path) => before.includes(path) && !named.has(path.slice(path.lastIndexOf("/") + 1))
          )
        }
      }),
      sweep: Effect.flatMap(locks.stale, (names) => Effect.forEach(names, locks.sweep, { discard: true })),
      destroy: backing.destroy,

      stage: (ticket, fence) =>
        editing(ticket.sessionId, (current) =>
          Effect.zipRight(
            requireTicket(ticket),
            backing.commit(current, untouched(current), { holder: ticket.holder, fence })
          )
        ),
      publish: (ticket, transition) =>
        editing(ticket.sessionId, (current) =>
          Effect.gen(function* () {
            yield* requireTicket(ticket)
            if (current.pending?.holder !== ticket.holder) return yield* new TicketLost({ sessionId: ticket.sessionId })
            return yield* apply(current, transition, null)
          })
        ),
      restoreIfPending: (ticket) => Effect.asVoid(clearPending(ticket.sessionId, (holder) => holder === ticket.holder)),
      clearStalePending: (ticket) => clearPending(ticket.sessionId, (holder) => holder !== ticket.holder)
    }
  })
