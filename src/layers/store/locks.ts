import { Clock, type Context, Duration, Effect } from "effect"
import { StoreFailed, TicketHeld } from "../../domain/errors/index.ts"
import type { ProcessIdentity } from "../../domain/process.ts"
import type { ProcessProbe } from "../../services/index.ts"
import { logFailure } from "../../services/index.ts"

/** Named sets of holders. Only `take` has to be atomic. */
export interface LockTable {
  /** Becomes the holder if there is none. */
  readonly take: (name: string, holder: string) => Effect.Effect<boolean, StoreFailed>
  readonly names: Effect.Effect<ReadonlyArray<string>, StoreFailed>
  readonly holders: (name: string) => Effect.Effect<ReadonlyArray<string>, StoreFailed>
  /** Becomes one more holder, if the lock exists. */
  readonly add: (name: string, holder: string) => Effect.Effect<void, StoreFailed>
  readonly drop: (name: string, holder: string) => Effect.Effect<void, StoreFailed>
}

let holdersSoFar = 0

const holderName = ({ pid, start, boot, group, session }: ProcessIdentity) =>
  [pid, start, boot, group, session ?? "", ++holdersSoFar].join("~")

const identityOf = (holder: string): ProcessIdentity => {
  const [pid, start = "", boot = "", group, session] = holder.split("~")
  return { pid: Number(pid), start, boot, group: Number(group), session: session ? Number(session) : null }
}

export const makeLocks = (table: LockTable, probe: Context.Tag.Service<ProcessProbe>) => {
  const newHolder = probe.self.pipe(
    Effect.map(({ identity }) => holderName(identity)),
    Effect.mapError(({ detail }) => new StoreFailed({ path: "a lock", detail }))
  )

  const isDead = (holder: string) => Effect.map(probe.verify(identityOf(holder)), (verdict) => verdict === "dead")

  /** A holder's name is never used again, so dropping a dead one can't remove its successor. */
  const sweep = (name: string) =>
    Effect.flatMap(table.holders(name), (holders) =>
      Effect.filter(holders, (holder) =>
        Effect.flatMap(isDead(holder), (dead) =>
          dead ? Effect.as(table.drop(name, holder), false) : Effect.succeed(true)
        )
      )
    )

  /** If the release fails, the lock passes on when this process ends. */
  const releaseWithScope = (name: string, holder: string) =>
    Effect.addFinalizer(() => table.drop(name, holder).pipe(logFailure(`Releasing the lock ${name}`)))

  const acquire = (name: string, subject: string, patience: Duration.DurationInput) =>
    Effect.gen(function* () {
      const holder = yield* newHolder
      yield* releaseWithScope(name, holder)
      const deadline = (yield* Clock.currentTimeMillis) + Duration.toMillis(patience)
      for (let pause = 2; !(yield* table.take(name, holder)); pause = Math.min(pause * 2, 50)) {
        const [rival] = yield* sweep(name)
        if (rival === undefined) continue
        if ((yield* Clock.currentTimeMillis) >= deadline) {
          return yield* new TicketHeld({ subject, pid: identityOf(rival).pid })
        }
        yield* Effect.sleep(pause)
      }
      return holder
    })

  const holds = (name: string, holder: string) => Effect.map(table.holders(name), (all) => all.includes(holder))

  /** Becomes one more holder of a lock. Null if `parent` no longer holds the lock. */
  const join = (name: string, parent: string) =>
    Effect.gen(function* () {
      const holder = yield* newHolder
      yield* releaseWithScope(name, holder)
      yield* table.add(name, holder)
      return (yield* holds(name, parent)) ? holder : null
    })

  const isHeld = (name: string) =>
    Effect.flatMap(table.holders(name), (holders) => Effect.exists(holders, (holder) => Effect.negate(isDead(holder))))

  /** A lock with no holder at all is one that is being released, and is free. */
  const stale = Effect.flatMap(table.names, (names) =>
    Effect.filter(names, (name) =>
      Effect.flatMap(table.holders(name), (holders) =>
        holders.length === 0 ? Effect.succeed(false) : Effect.every(holders, isDead)
      )
    )
  )

  return { acquire, join, holds, isHeld, stale, sweep }
}
