import { execFileSync, spawnSync } from "node:child_process"
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { refusalExitCode } from "../../src/domain/hook.ts"
import { hookCommand } from "../../src/domain/hook-command.ts"
import { toolFailed } from "../../src/domain/record/gate-state.ts"
import { accepted, intend } from "../../src/domain/record/outbox.ts"
import { together } from "../../src/domain/record/transition.ts"
import { hintsFolder } from "../../src/domain/state-paths.ts"
import { HookPlane, Installation, Project, SessionStore } from "../../src/services/index.ts"
import { makeFakes } from "../../src/testing.ts"
import { ScratchLive, sampleSession } from "../support/store.js"

const declaration = { version: 1, kind: "done", proposal: "merge", note: 'a "note"\n\u2028' }

const using = (layer) => (name, body) =>
  it.live(name, () =>
    Effect.gen(function* () {
      const { root } = yield* Project
      const plane = yield* HookPlane
      yield* Effect.gen(() =>
        body(plane, { worktree: root, cwd: root, agent: { nativeId: "thread/1" }, origin: "dispatched" })
      )
    }).pipe(Effect.provide(layer()))
  )

describe.each([
  ["fake", () => makeFakes().layer],
  ["live", () => ScratchLive]
])("HookPlane, %s", (_, layer) => {
  const contract = using(layer)

  contract("keeps an agent's latest declaration until it is retracted", function* (plane, me) {
    expect(yield* plane.declaration(me)).toBeNull()
    yield* plane.declare(me, { ...declaration, note: "earlier" })
    yield* plane.declare(me, declaration)
    expect([yield* plane.declaration(me), yield* plane.declaration(me)]).toEqual([declaration, declaration])
    yield* Effect.repeatN(plane.retract(me), 1)
    expect(yield* plane.declaration(me)).toBeNull()
  })

  contract("keeps two agents in one tree apart", function* (plane, me) {
    const other = { ...me, agent: { nativeId: "thread/2" } }
    yield* plane.declare(me, declaration)
    yield* plane.retract(other)
    expect([yield* plane.declaration(other), yield* plane.declaration(me)]).toEqual([null, declaration])
  })

  contract("gives an unsigned declaration only to the session that owns the tree", function* (plane, me) {
    yield* plane.declare({ ...me, agent: { nativeId: null } }, declaration)
    expect(yield* plane.declaration({ ...me, origin: "self-started" })).toBeNull()
    expect(yield* plane.declaration(me)).toEqual(declaration)
  })

  contract("installs once, and logs failures a line each", function* (plane) {
    expect([yield* plane.isCurrent, yield* plane.install, yield* plane.install, yield* plane.isCurrent]).toEqual([
      false,
      true,
      false,
      true
    ])
    yield* plane.uninstall
    expect(yield* plane.isCurrent).toBe(false)
    yield* plane.logFailure("two\nlines")
    expect(yield* plane.failures).toEqual(["two lines"])
    yield* plane.clearFailures
    expect(yield* plane.failures).toEqual([])
  })
})

describe("declarations on disk", () => {
  const onDisk = using(() => ScratchLive)

  onDisk("are hidden from git, and count only as small regular files", function* (plane, me) {
    yield* plane.declare(me, declaration)
    expect(execFileSync("sh", ["-c", "git init -q && git status --porcelain"], { cwd: me.cwd, encoding: "utf8" })).toBe(
      ""
    )

    const file = `${me.cwd}/.spex/declared.thread%2F1.json`
    writeFileSync(`${me.cwd}/elsewhere`, readFileSync(file))
    const forgeries = [
      () => symlinkSync(`${me.cwd}/elsewhere`, file),
      () => execFileSync("mkfifo", [file]),
      () => mkdirSync(file),
      () => writeFileSync(file, JSON.stringify({ ...declaration, note: "x".repeat(1e6) })),
      () => writeFileSync(file, '{"version":1,"kind":"landed"}')
    ]
    for (const forge of forgeries) {
      rmSync(file, { recursive: true })
      forge()
      expect(yield* plane.declaration(me)).toBeNull()
    }
  })

  onDisk("are neither read nor deleted through a linked folder", function* (plane, me) {
    const outside = { ...me, worktree: `${me.cwd}/outside`, cwd: `${me.cwd}/outside` }
    mkdirSync(outside.cwd)
    yield* plane.declare(outside, declaration)
    symlinkSync(`${outside.cwd}/.spex`, `${me.cwd}/.spex`)
    expect(yield* plane.declaration(me)).toBeNull()
    yield* plane.retract(me)
    expect(yield* plane.declaration(outside)).toEqual(declaration)
  })
})

describe("the hook command, executed", () => {
  /** Stands a program that only logs its start in for spex, and gives a way to fire a hook. */
  const wired = Effect.gen(function* () {
    const [{ home, entry }, { root }] = yield* Effect.all([Installation, Project])
    writeFileSync(
      entry,
      `require("fs").writeFileSync(__filename + ".ran", ""); process.exitCode = Number(process.env.CODE ?? 0)`
    )
    yield* (yield* HookPlane).install
    mkdirSync(hintsFolder(home, root), { recursive: true })
    writeFileSync(`${hintsFolder(home, root)}/governed`, "")
    return (event, { cwd = root, env } = {}) => {
      rmSync(`${entry}.ran`, { force: true })
      const input = "x".repeat(200_000)
      const ran = spawnSync("bash", ["--norc", "-c", hookCommand("codex", event)], {
        cwd,
        input,
        env: { PATH: "/usr/bin:/bin", SPEX_HOME: home, ...env }
      })
      expect([ran.status, String(ran.stdout), String(ran.stderr)]).toEqual([0, "", ""])
      return existsSync(`${entry}.ran`) ? "started" : "skipped"
    }
  })
  const executed = using(() => ScratchLive)

  executed("is a silent no-op without spex, and outside a repository that is set up", function* (_, { cwd }) {
    const fire = yield* wired
    mkdirSync(`${cwd}/deep/er`, { recursive: true })
    expect(fire("Stop", { cwd: `${cwd}/deep/er` })).toBe("started")
    expect(fire("Stop", { cwd: `${cwd}/..` })).toBe("skipped")
    expect(fire("Stop", { env: { SPEX_HOME: `${cwd}/none` } })).toBe("skipped")
  })

  executed("starts Node for a tool only when there is something to decide", function* (_, { cwd }) {
    const [fire, store] = [yield* wired, yield* SessionStore]
    yield* store.create({ session: sampleSession("one", { worktree: cwd }), events: [] })
    expect([fire("PreToolUse"), fire("PostToolUse")]).toEqual(["skipped", "skipped"])
    mkdirSync(`${cwd}/.spec`)
    yield* store.update("one", toolFailed(null, "boom"))
    expect([fire("PreToolUse"), fire("PostToolUse")]).toEqual(["started", "started"])
  })

  executed("skips the one prompt that spex has already recorded", function* (_, { cwd }) {
    const [fire, store] = [yield* wired, yield* SessionStore]
    const message = { id: "m", text: "more" }
    yield* store.create({ session: sampleSession("one", { worktree: cwd }), events: [] })
    yield* store.update("one", together(intend(message), accepted(message, "started", "turn")))
    expect(["SessionStart", "UserPromptSubmit", "UserPromptSubmit"].map((event) => fire(event))).toEqual([
      "skipped",
      "skipped",
      "started"
    ])
  })

  executed("turns spex's refusal into exit code 2 and a reason, also when it can keep no log", function* (_, { cwd }) {
    yield* wired
    const { home, entry } = yield* Installation
    writeFileSync(entry, `console.log("reply"); console.error("Go\\nback"); process.exitCode = ${refusalExitCode}`)
    mkdirSync(`${home}/hook-failures.log`)
    const env = { PATH: "/usr/bin:/bin", SPEX_HOME: home }
    const ran = spawnSync("sh", ["-c", hookCommand("codex", "Stop")], { cwd, env, input: "", encoding: "utf8" })
    expect(ran).toMatchObject({ status: 2, stdout: "reply\n", stderr: "Go\nback\n" })
  })

  executed("never blocks the agent when spex crashes or has moved, and logs it", function* (plane) {
    const fire = yield* wired
    expect(fire("Stop", { env: { CODE: "2" } })).toBe("started")
    rmSync((yield* Installation).entry)
    expect(fire("Stop")).toBe("skipped")
    expect((yield* plane.failures).join("\n")).toMatch(/exit code 2[\s\S]*has moved/)
  })
})
