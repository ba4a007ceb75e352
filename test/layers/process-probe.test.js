import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Effect, FastCheck as fc } from "effect"
import { onTestFinished, vi } from "vitest"
import { parsePs } from "../../src/layers/process/darwin.ts"
import { linuxTable, parseStat } from "../../src/layers/process/linux.ts"
import { ProcessProbeLive } from "../../src/layers/process/probe.ts"
import { makeProbe } from "../../src/layers/process/table.ts"
import { ProcessProbe } from "../../src/services/index.ts"
import { makeFakes } from "../../src/testing.ts"
import { scratchFolder } from "../support/store.js"

/** Runs a script that prints the PID of a child of its own, in a process group that ends with the test. */
const startReal = async (script = "sleep 60 & echo $!; wait") => {
  const leader = spawn("sh", ["-c", script], { detached: true, stdio: ["ignore", "pipe", "ignore"] })
  const ended = once(leader, "exit")
  const end = () => {
    if (leader.signalCode === null) process.kill(-leader.pid, "SIGKILL")
    return ended
  }
  onTestFinished(end)
  return { pid: leader.pid, child: Number(await once(leader.stdout, "data")), end }
}

const fake = () => {
  const { world, layer } = makeFakes()
  const start = async () => {
    const { pid } = world.processes.start("sh")
    return { pid, child: world.processes.start("sleep", pid).pid, end: async () => world.processes.table.delete(pid) }
  }
  return { layer, start }
}

describe.each([
  ["fake", fake],
  ["live", () => ({ layer: ProcessProbeLive, start: startReal })]
])("ProcessProbe, %s", (_, open) => {
  const contract = (name, body) =>
    it.live(name, () => {
      const { layer, start } = open()
      const started = start()
      return Effect.gen(function* () {
        const [probe, subject] = [yield* ProcessProbe, yield* Effect.promise(() => started)]
        const { identity } = yield* probe.inspect(subject.pid)
        yield* Effect.gen(() => body(probe, identity, subject))
      }).pipe(Effect.provide(layer))
    })

  contract("proves a process alive, and then dead", function* (probe, identity, { end }) {
    expect(identity.group).toBe(identity.pid)
    expect([yield* probe.verify(identity), yield* probe.verify((yield* probe.self).identity)]).toEqual([
      "alive",
      "alive"
    ])
    yield* Effect.promise(end)
    expect([yield* probe.verify(identity), yield* probe.inspect(identity.pid)]).toEqual(["dead", null])
  })

  contract(
    "takes a reused PID or another boot as dead, and another group or session as unproven",
    function* (probe, identity) {
      const changes = [{ start: "1" }, { boot: "earlier" }, { group: 1 }, { session: 1 }]
      expect(yield* Effect.forEach(changes, (change) => probe.verify({ ...identity, ...change }))).toEqual([
        "dead",
        "dead",
        "unproven",
        "unproven"
      ])
    }
  )

  contract("lists the family of a proven process, and of no other", function* (probe, identity, { child }) {
    expect((yield* probe.family(identity)).map(({ pid }) => pid)).toEqual([child])
    expect(yield* probe.family({ ...identity, start: "1" })).toEqual([])
  })
})

const stat = (name, state = "S") =>
  `42 (${name}) ${state} 7 40 39 0 -1 4194560 1 0 0 0 0 0 0 0 20 0 1 0 987654 1000 10\n`

describe("/proc", () => {
  it.runIf(process.platform === "linux")("shows a zombie as gone", async () => {
    const { child } = await startReal("sleep 0.2 & echo $!; exec sleep 60")
    await vi.waitFor(() => expect(readFileSync(`/proc/${child}/stat`, "utf8")).toContain(") Z "), { timeout: 30_000 })
    expect(await Effect.runPromise(makeProbe(linuxTable()).inspect(child))).toBeNull()
  })

  it("is parsed whatever a process calls itself", () => {
    const name = fc.string({ unit: fc.constantFrom(..."() \nZ1a") })
    const identity = { pid: 42, start: "987654", boot: "b", group: 40, session: 39 }
    fc.assert(
      fc.property(name, (one) => void expect(parseStat(stat(one), "b")).toEqual({ identity, parent: 7, name: one })),
      { seed: 1 }
    )
  })

  it.scopedLive("proves nothing when it can't be read", () =>
    Effect.gen(function* () {
      const proc = yield* scratchFolder
      const verdict = () => makeProbe(linuxTable(proc)).verify({ ...parseStat(stat("x"), "b").identity })
      expect(yield* verdict()).toBe("unproven")
      for (const folder of ["sys/kernel/random", "42"]) mkdirSync(`${proc}/${folder}`, { recursive: true })
      writeFileSync(`${proc}/sys/kernel/random/boot_id`, "b\n")
      writeFileSync(`${proc}/42/stat`, "42 (x")
      expect(yield* verdict()).toBe("unproven")
      writeFileSync(`${proc}/42/stat`, stat("x"))
      expect(yield* verdict()).toBe("alive")
    })
  )
})

describe("macOS ps", () => {
  it("is parsed from padded columns, leaving zombies out and the session unknown", () => {
    const sample = [
      "    1     0     1 Ss   Mon Mar  3 08:01:59 2025     launchd         ",
      "48211     1 48211 S    Fri Nov 14 23:40:07 2025     Code Helper (Plu",
      "48212 48211 48211 Z    Fri Nov 14 23:40:08 2025     codex           ",
      ""
    ].join("\n")
    expect(parsePs(sample, "b")).toEqual([
      {
        identity: { pid: 1, start: "2025-Mar-3-080159", boot: "b", group: 1, session: null },
        parent: 0,
        name: "launchd"
      },
      {
        identity: { pid: 48211, start: "2025-Nov-14-234007", boot: "b", group: 48211, session: null },
        parent: 1,
        name: "Code Helper (Plu"
      }
    ])
  })

  it("fails on a line that it doesn't understand, instead of reading the process as gone", () => {
    expect(() => parsePs("48211 1 48211 S ven. 14 nov. 23:40:07 2025 node", "b")).toThrow("ps printed")
  })
})
