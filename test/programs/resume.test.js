import { describe, expect, it } from "@effect/vitest"
import { Clock, Effect, Exit, Fiber, Scope } from "effect"
import { withFields } from "../../src/domain/record/session.ts"
import { listSessions, showSession } from "../../src/programs/observe/sessions.ts"
import { deliver } from "../../src/programs/session/deliver.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { resume, resumeAll } from "../../src/programs/session/resume.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { Locks } from "../../src/services/index.ts"
import { awaitingSession, finished, hurry, withFakes } from "../support/fakes.js"

const stoppedSession = (agent) => Effect.flatMap(awaitingSession(agent), ({ id }) => stop(id))

const stored = ({ store }, id) => structuredClone({ entry: store.entries.get(id), timeline: store.timelines.get(id) })

const edit = ({ store }, id, fields) => {
  const entry = store.entries.get(id)
  store.entries.set(id, { ...entry, session: withFields(entry.session, fields) })
}

/** A record under the interactive harness, which shares the server, that names the same thread. */
const addRival = ({ store }, { id }) => {
  const { session, ...rest } = store.entries.get(id)
  const launcher = { ...session.launcher, harness: "codex" }
  store.entries.set("rival", { ...rest, pending: null, session: { ...session, id: "rival", launcher } })
}

/** Each fault, the tag that it must give, and any change that it makes to the record by itself. */
const faults = {
  "a refused socket": {
    tag: "SocketRefused",
    cause: ({ server }) => Object.assign(server, { refusesConnections: true })
  },
  "a dead server": { tag: "SocketRefused", cause: ({ server }) => server.kill() },
  "an unloaded thread": {
    tag: "ThreadUnloaded",
    cause: ({ server }, s) => server.unload(server.threads.get(s.nativeId))
  },
  "a restart with the same inode": {
    tag: "ServerRestarted",
    cause: ({ server }, s) => {
      server.kill()
      server.spawn(server.receipt.command)
      server.threads.get(s.nativeId).loaded = true
    }
  },
  "a new socket under the same process": { tag: "ServerRestarted", cause: ({ server }) => server.run++ },
  "an unreadable server process": {
    tag: "ProcessUnproven",
    cause: ({ processes, server }) => processes.unreadable.add(server.receipt.pid)
  },
  "a duplicate owner in another harness's record": { tag: "OwnerDuplicated", cause: addRival },
  "a reassigned owner": {
    tag: "OwnerReassigned",
    ownEdit: { nativeId: "another-thread" },
    cause: (world, s) => {
      addRival(world, s)
      edit(world, s.id, { agent: { nativeId: "another-thread" } })
    }
  },
  "a corrupt record that had the same thread": {
    tag: "RecordCorrupt",
    cause: (world, s) => {
      addRival(world, s)
      world.store.corrupt.add("rival")
    }
  },
  "a lost ticket": { tag: "TicketLost", cause: ({ store }, s) => store.locks.delete(`ticket.${s.id}`) },
  "a silent server": {
    tag: "FenceTimeout",
    waits: true,
    cause: ({ server }) => Object.assign(server, { silent: true })
  },
  "a failing write": { tag: "StoreFailed", cause: ({ store }) => Object.assign(store, { failingWrites: 1 }) }
}

/** `ensure` proves the server once itself, so the fence's own proofs are the second and the third. */
const moments = { "at the first proof": 2, "between the proofs": 3 }

const at = (world, moment, effect) => world.before("server.prove", (call) => (call === moment ? effect : Effect.void))

describe("a resume that fails", () => {
  for (const [when, moment] of Object.entries(moments)) {
    for (const [name, { tag, cause, waits, ownEdit }] of Object.entries(faults)) {
      it.effect(
        `${name} ${when} is ${tag}, and leaves no trace`,
        withFakes(function* ({ world, agent }) {
          const session = yield* stoppedSession(agent)
          const original = stored(world, session.id)
          const staged = []
          at(
            world,
            moment,
            Effect.sync(() => {
              staged.push(world.store.entries.get(session.id).pending !== null)
              cause(world, session)
            })
          )

          // Without `hurry` the clock stands still, so a refusal that polled would hang.
          const error = yield* (waits ? hurry : (effect) => effect)(Effect.flip(resume(session.id)))

          expect(error._tag).toBe(tag)
          expect(staged).toEqual([moment === 3])
          Object.assign(original.entry.session.agent, ownEdit)
          expect(stored(world, session.id)).toEqual(original)
          expect([...world.store.locks.keys()]).toEqual([])
        })
      )
    }

    it.effect(
      `an interruption ${when} leaves no trace`,
      withFakes(function* ({ world, agent }) {
        const { id } = yield* stoppedSession(agent)
        const original = stored(world, id)
        const reached = yield* Effect.makeLatch()
        at(world, moment, Effect.zipRight(reached.open, Effect.never))
        const attempt = yield* Effect.fork(resume(id))
        yield* reached.await
        expect(Exit.isInterrupted(yield* Fiber.interrupt(attempt))).toBe(true)
        expect(stored(world, id)).toEqual(original)
        expect([...world.store.locks.keys()]).toEqual([])
      })
    )
  }

  const beforeLoading = {
    SpawnRefused: ({ server }) => {
      server.kill()
      server.refusesSpawn = true
    },
    ThreadLocked: ({ server }, s) => Object.assign(server.threads.get(s.nativeId), { lockedElsewhere: true }),
    ThreadMissing: ({ server }, s) => server.threads.delete(s.nativeId),
    OwnerDuplicated: addRival
  }
  for (const [tag, cause] of Object.entries(beforeLoading)) {
    it.effect(
      `${tag} before the thread is loaded leaves no trace`,
      withFakes(function* ({ world, agent }) {
        const session = yield* stoppedSession(agent)
        const original = stored(world, session.id)
        cause(world, session)
        expect((yield* Effect.flip(resume(session.id)))._tag).toBe(tag)
        expect(stored(world, session.id)).toEqual(original)
        expect([...world.server.threads.values()].filter(({ loaded }) => loaded)).toEqual([])
        expect([...world.store.locks.keys()]).toEqual([])
      })
    )
  }

  it.effect(
    "a fence that hangs is given up after 30 seconds",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* stoppedSession(agent)
      at(world, 3, Effect.never)
      expect((yield* hurry(Effect.flip(resume(id)), 1000))._tag).toBe("FenceTimeout")
      expect(yield* Clock.currentTimeMillis).toBeGreaterThanOrEqual(30_000)
      expect(world.store.entries.get(id).pending).toBeNull()
    })
  )

  it.effect(
    "a candidate that could not be rolled back stays hidden; the next resume clears it and fails, and the third succeeds",
    withFakes(function* ({ world, agent }) {
      const session = yield* stoppedSession(agent)
      const original = stored(world, session.id)
      at(
        world,
        3,
        Effect.sync(() => Object.assign(world.store, { failingWrites: 2 }))
      )
      expect((yield* Effect.flip(resume(session.id)))._tag).toBe("StoreFailed")
      expect(world.store.entries.get(session.id).pending).not.toBeNull()
      expect(yield* showSession(session.id)).toEqual(session)

      expect((yield* Effect.flip(resume(session.id)))._tag).toBe("StalePending")
      expect(stored(world, session.id)).toEqual(original)
      expect([...world.store.locks.keys()]).toEqual([])
      expect((yield* resume(session.id)).liveness).toBe("online")
    })
  )

  it.effect(
    "a ticket is never taken from a live holder, however old, and is taken at once from a dead one",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* stoppedSession(agent)
      const { ownPid } = world.processes
      world.processes.ownPid = world.processes.start("other spex").pid
      const other = world.processes.ownPid
      yield* Scope.extend((yield* Locks).acquireTicket(id), yield* Scope.make())
      world.processes.ownPid = ownPid

      expect(yield* hurry(Effect.flip(resume(id)), 1000)).toMatchObject({ _tag: "TicketHeld", pid: other })
      world.processes.table.delete(other)
      world.processes.unreadable.add(other)
      expect((yield* hurry(Effect.flip(resume(id)), 1000))._tag).toBe("TicketHeld")
      world.processes.unreadable.clear()
      expect((yield* resume(id)).stopped).toBe(false)
    })
  )
})

describe("a resume that succeeds", () => {
  it.effect(
    "makes one public change, and no reader sees the candidate before it",
    withFakes(function* ({ world, agent }) {
      const session = yield* stoppedSession(agent)
      const { timeline, entry } = stored(world, session.id)
      const services = yield* Effect.context()
      const seen = []
      const read = Effect.map(Effect.all([showSession(session.id), listSessions()]), ([one, all]) =>
        seen.push(one, ...all.sessions)
      )
      world.before("store.commit", () => Effect.orDie(Effect.provide(read, services)))

      const resumed = yield* resume(session.id)

      expect(seen).toEqual([session, session, session, session])
      expect(resumed).toEqual({ ...session, stopped: false, liveness: "online", server: "up" })
      expect(world.store.entries.get(session.id)).toMatchObject({
        pending: null,
        session: { revision: entry.session.revision + 1 }
      })
      expect(world.store.timelines.get(session.id)).toEqual([...timeline, expect.objectContaining({ type: "resumed" })])
    })
  )

  it.effect(
    "is not undone by an interruption that comes as it commits",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* stoppedSession(agent)
      world.before("store.commit", (call) =>
        call === 2
          ? Effect.withFiberRuntime((fiber) => Effect.sync(() => fiber.unsafeInterruptAsFork(fiber.id())))
          : Effect.void
      )
      expect(Exit.isInterrupted(yield* Fiber.await(yield* Effect.fork(resume(id))))).toBe(true)
      expect(world.store.entries.get(id)).toMatchObject({ pending: null, session: { state: { stopped: false } } })
    })
  )

  it.effect(
    "changes nothing when the session is already online",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* awaitingSession(agent)
      const original = stored(world, id)
      yield* resume(id)
      expect(stored(world, id)).toEqual(original)
    })
  )

  it.effect(
    "starts a new server, and signals nothing, when the receipt's PID has been reused",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* awaitingSession(agent)
      const { pid } = world.server.receipt
      world.server.kill()
      world.processes.start("someone else's", 1, pid)
      expect((yield* showSession(id)).server).toBe("down")
      expect((yield* resume(id)).server).toBe("up")
      expect(world.server.receipt.pid).not.toBe(pid)
      expect(world.processes.signalled).toEqual([])
    })
  )

  it.effect(
    "delivers, once, a steer that the stop made Codex drop",
    withFakes(function* ({ agent }) {
      const { id } = yield* launch({ prompt: "task" })
      yield* deliver(id, "steer")
      expect(yield* stop(id)).toMatchObject({ status: "asking", unread: 1 })
      expect(yield* resume(id)).toMatchObject({ status: "active", unread: 0 })
      yield* agent(id).finish(finished("done"))
      yield* resume(id)
      expect((yield* agent(id).thread).saved.map(({ text }) => text)).toEqual(["task", "steer"])
    })
  )

  it.effect(
    "after a reboot, --all brings back every unstopped session and reports each",
    withFakes(function* ({ world, agent }) {
      const [idle, stopped, lost] = [
        yield* awaitingSession(agent),
        yield* stoppedSession(agent),
        yield* awaitingSession(agent)
      ]
      const working = yield* launch({ prompt: "task" })
      world.server.kill()
      world.server.threads.delete(lost.nativeId)
      world.processes.boot = "boot-2"
      world.processes.ownPid = world.processes.start("node").pid

      const results = yield* hurry(resumeAll)
      expect(results.map(({ id, result }) => [id, result.right?.status ?? result.left._tag])).toEqual([
        [idle.id, "awaiting"],
        [lost.id, "ThreadMissing"],
        [working.id, "error"]
      ])
      expect((yield* showSession(stopped.id)).stopped).toBe(true)
    })
  )
})
