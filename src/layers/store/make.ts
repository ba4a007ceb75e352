import { Clock, Effect, Either } from "effect"
import { type RecordCorrupt, StoreFailed, TicketLost, UnknownSession } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { shortId } from "../../domain/naming.ts"
import { comparePlaces } from "../../domain/record/place.ts"
import { advance, type Change, type Transition } from "../../domain/record/transition.ts"
import { Locks, ProcessProbe, SessionStore, StoreRepair, type Ticket } from "../../services/index.ts"
import type { Backing, Entry } from "./backing.ts"
import { makeLocks } from "./locks.ts"
import { makeMending } from "./mending.ts"

const patience = "30 seconds"
const ticketName = (id: SessionId) => `ticket.${id}`
const untouched = ({ session }: Entry): Change => ({ session, events: [] })

/** The three services that share one backing. */
export const makeStore = (backing: Backing) =>
  Effect.map(ProcessProbe, (probe) => {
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

    const { salvage, ...mending } = makeMending(backing, writing)
    const tickets = Locks.of({
      acquireTicket: (sessionId) =>
        locks
          .acquire(ticketName(sessionId), `session ${shortId(sessionId)}`, patience)
          .pipe(Effect.map((holder) => ({ sessionId, holder }))),
      joinTicket: ({ sessionId, holder: parent }) =>
        Effect.flatMap(locks.join(ticketName(sessionId), parent), (holder) =>
          holder === null ? new TicketLost({ sessionId }) : Effect.succeed({ sessionId, holder })
        ),
      heldTickets: Effect.flatMap(backing.locks.names, (names) =>
        Effect.filter(
          names.flatMap((name) => (name.startsWith(ticketName("")) ? [name.slice(ticketName("").length)] : [])),
          (id) => locks.isHeld(ticketName(id))
        )
      ),
      ticketIsHeld: (id) => locks.isHeld(ticketName(id)),
      lock: (name, wait) => Effect.asVoid(locks.acquire(`project.${name}`, `this project's ${name}`, wait))
    })
    const repairs = StoreRepair.of({
      ...mending,
      identity: backing.identity,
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
      destroy: backing.destroy
    })
    const store = SessionStore.of({
      salvage,
      create: (change) => writing(change.session.id, backing.commit(null, change, null)),
      createAll: (changes) => backing.createAll(changes),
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

        return {
          sessions: loaded
            .flatMap((one) => (one && Either.isRight(one) ? [one.right.session] : []))
            .sort((a, b) => comparePlaces(a.queue.place, b.queue.place) || (a.id < b.id ? -1 : 1)),
          corrupt: damaged.map(({ error }) => error),
          damaged
        }
      }),
      findNative: (nativeId) =>
        Effect.gen(function* () {
          const id = yield* backing.idOfNative(nativeId)
          const found = id === null ? null : yield* find(id)
          return found?.session.agent.nativeId === nativeId ? found.session : null
        }),
      update: (id, transition) => editing(id, (current) => apply(current, transition, current.pending)),
      timeline: (id) =>
        entry(id).pipe(
          Effect.flatMap(({ timelineLength }) => backing.events(id, timelineLength)),
          Effect.flatMap(({ events, damage }) => damage ?? Effect.succeed(events))
        ),
      remove: (id) => writing(id, backing.erase(id)),
      changes: backing.changes,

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
    })
    return { store, locks: tickets, repairs }
  })
