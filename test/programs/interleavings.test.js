import { Effect, Either, FastCheck as fc, TestContext } from "effect"
import { expect, it } from "vitest"
import { listSessions } from "../../src/programs/observe/sessions.ts"
import { close } from "../../src/programs/session/close.ts"
import { deliver } from "../../src/programs/session/deliver.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { resume } from "../../src/programs/session/resume.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { makeFakes } from "../../src/testing.ts"
import { finished, hurry } from "../support/fakes.js"
import { flat } from "../support/record.js"

const commands = ["launch", "send", "send", "declare", "stop", "resume", "resume", "close", "list", "unload", "kill"]

const action = fc.record({ command: fc.constantFrom(...commands), target: fc.nat(2) })

/** Up to three actions at once, while the server may die or unload its threads at one of the calls that they make. */
const round = fc.record({
  actions: fc.array(action, { minLength: 1, maxLength: 3 }),
  fault: fc.option(fc.record({ kind: fc.constantFrom("kill", "unload"), atCall: fc.nat(12) }), { freq: 2 }),
  yields: fc.array(fc.nat(3), { minLength: 8, maxLength: 8 })
})

const operations = [
  "server.prove",
  "server.connect",
  "store.commit",
  "thread/start",
  "thread/read",
  "thread/resume"
].concat(["thread/archive", "thread/turns/list", "thread/items/list", "turn/start", "turn/steer"])

const play = (rounds, seen) => {
  const { world, layer, agent } = makeFakes()
  const { server, store } = world
  /** The model: every message that spex said it had taken, by session. */
  const accepted = new Map()
  const closed = new Set()
  let messages = 0

  const disturb = {
    kill: () => server.kill(),
    unload: () => [...server.threads.values()].filter(({ running }) => !running).map(server.unload)
  }
  const visible = (id) => {
    const { status, proposal, note, stopped, nativeId } = store.entries.has(id)
      ? flat(store.entries.get(id).session)
      : {}
    return structuredClone({ status, proposal, note, stopped, nativeId, timeline: store.timelines.get(id) })
  }
  const resumes = (id) => (store.timelines.get(id) ?? []).filter(({ type }) => type === "resumed").length

  const perform = ({ command, target }, alone) =>
    Effect.gen(function* () {
      const ids = [...store.entries.keys()]
      const id = ids[target % ids.length]
      const text = `message ${++messages}`
      if (command in disturb) return disturb[command]()
      if (command === "list") return yield* listSessions()
      if (command === "launch" || id === undefined) return yield* Effect.either(launch({ prompt: text }))

      const before = {
        visible: visible(id),
        resumes: resumes(id),
        loaded: (yield* Effect.option(agent(id).thread)).value?.loaded
      }
      const result = yield* Effect.either(
        {
          send: () => Effect.tap(deliver(id, text), () => accepted.set(id, [...(accepted.get(id) ?? []), text])),
          declare: () =>
            Effect.flatMap(agent(id).thread, (thread) =>
              thread?.running ? agent(id).finish(finished(text)) : Effect.void
            ),
          stop: () => stop(id),
          resume: () => resume(id),
          close: () => Effect.tap(close(id, true), () => closed.add(id))
        }[command]()
      )
      seen.add(`${command} ${Either.isLeft(result) ? result.left._tag : "ok"}`)
      if (command === "resume" && alone && Either.isLeft(result)) expect(visible(id)).toEqual(before.visible)
    })

  const checkInvariants = () => {
    const owners = [...store.entries.values()].flatMap(({ session }) => session.agent.nativeId ?? [])
    expect(new Set(owners).size, "one owner for each thread").toBe(owners.length)
    const everywhere = [...server.threads.values()].flatMap(({ saved, unread }) =>
      [...saved, ...unread].map(({ text }) => text)
    )
    expect(new Set(everywhere).size, "no message doubled").toBe(everywhere.length)
    expect([...store.locks.keys()], "no ticket left").toEqual([])
    for (const { session, pending } of store.entries.values()) {
      expect(pending).toBeNull()
      if (session.state.stopped)
        expect(server.threads.get(session.agent.nativeId)?.running, "a stopped session runs nothing").toBeFalsy()
    }
  }

  return Effect.gen(function* () {
    for (const { actions, fault, yields } of rounds) {
      let calls = 0
      for (const operation of operations) {
        world.before(operation, () => {
          if (fault?.atCall === calls) disturb[fault.kind]()
          return Effect.repeatN(Effect.yieldNow(), yields[calls++ % yields.length])
        })
      }
      yield* hurry(
        Effect.forEach(actions, (one) => perform(one, actions.length === 1), { concurrency: "unbounded" }),
        500
      )
      checkInvariants()
    }

    // Whatever happened, every session resumes, and its agent then has each message exactly once.
    for (const operation of operations) world.before(operation, () => Effect.void)
    for (const id of store.entries.keys()) {
      for (let pass = 0; pass < 2; pass++) {
        yield* hurry(resume(id), 500)
        if ((yield* agent(id).thread).running) yield* agent(id).finish(finished("the end"))
      }
      const heard = (yield* agent(id).thread).saved.map(({ text }) => text)
      expect(heard).toEqual(expect.arrayContaining([store.timelines.get(id)[0].text, ...(accepted.get(id) ?? [])]))
    }
    checkInvariants()
    expect([...accepted.keys()].filter((id) => !store.entries.has(id) && !closed.has(id))).toEqual([])
  }).pipe(Effect.provide(layer), Effect.provide(TestContext.TestContext), Effect.runPromise)
}

it("keeps its invariants over random interleavings of commands, unloads and server deaths", async () => {
  const seen = new Set()
  await fc.assert(
    fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 14 }), (rounds) => play(rounds, seen)),
    { seed: Number(process.env.SPEX_SEED ?? 1), numRuns: Number(process.env.SPEX_RUNS ?? 60) }
  )
  // The runs have to reach the failures that the invariants are about.
  expect([...seen]).toEqual(
    expect.arrayContaining(["send ok", "send SocketRefused", "resume ok", "resume SocketRefused", "close ok"])
  )
})
