// The samples were written by real runs, with only the machine's paths and boot id replaced. Every later release has
// to open them, so add a sample for a new version and never edit an old one. The z-code run is the stand-in's.
import * as fs from "node:fs"
import { basename, dirname } from "node:path"
import { fileURLToPath } from "node:url"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer } from "effect"
import { jobRecords } from "../src/dashboard/job-record.ts"
import { fingerprint } from "../src/domain/naming.ts"
import { withText } from "../src/domain/record/timeline.ts"
import { amend, remark } from "../src/domain/record/transition.ts"
import { pulse as acpPulse } from "../src/harnesses/acp/activity.ts"
import { runFiles } from "../src/harnesses/claude/run-files.ts"
import { keptFolder, stored } from "../src/harnesses/shared/keeper/stored.ts"
import { pulse } from "../src/harnesses/zcode/activity.ts"
import { registeredCommand, unregister } from "../src/harnesses/zcode/plugin.ts"
import { decodeInstalled } from "../src/layers/git/ignored.ts"
import { readLedger } from "../src/layers/git/own-folder/ledger.ts"
import { pinnedSettings } from "../src/layers/sandbox/pinned.ts"
import { decodeEvent } from "../src/layers/store/record-file.ts"
import { liveAt } from "../src/live.ts"
import { importedBefore } from "../src/programs/backlog/imported.ts"
import { readManifest } from "../src/programs/config/manifest.ts"
import { specGate } from "../src/programs/hooks/gates/spec.ts"
import { closedConversation, closedHistory, closedSession } from "../src/programs/observe/closed.ts"
import { usagesOf } from "../src/programs/observe/pulse.ts"
import { baseResults } from "../src/programs/records/base-results.ts"
import { queuePause, queueSettings } from "../src/programs/records/queue-files.ts"
import {
  AppServer,
  HookPlane,
  Installation,
  Landing,
  Notifier,
  Project,
  Sandbox,
  SessionStore,
  StoreRepair,
  Supervisor,
  ToolCaches
} from "../src/services/index.ts"
import { flat } from "./support/record.js"
import { scratchFolder } from "./support/store.js"

const samples = fileURLToPath(new URL("fixtures/stored", import.meta.url))
const key = "project-3s4l38kseiadj"
const [codexId, zcodeId] = ["22b348fc-3b03-49c8-a77c-b804e6c54c5e", "190e34cd-ac23-469c-947f-80674d279107"]

const put = (path, text) => {
  fs.mkdirSync(dirname(path), { recursive: true })
  fs.writeFileSync(path, text)
}

/** Runs a generator with the live services, in the Codex session's worktree within a copy of the samples. */
const opens = (what, body) =>
  it.scopedLive(what, () =>
    Effect.gen(function* () {
      const home = yield* scratchFolder
      for (const name of fs.readdirSync(samples, { recursive: true })) {
        if (fs.statSync(`${samples}/${name}`).isDirectory()) continue
        put(`${home}/${name}`, fs.readFileSync(`${samples}/${name}`, "utf8").replaceAll("/home/user", home))
      }
      const cwd = `${home}/state/projects/${key}/worktrees/${codexId.slice(0, 6)}`
      for (const folder of [cwd, `${home}/project`]) fs.mkdirSync(folder, { recursive: true })
      const settings = Layer.setConfigProvider(ConfigProvider.fromMap(new Map([["SPEX_HOME", `${home}/state`]])))
      yield* Effect.gen(function* () {
        return yield* body({ home, store: yield* SessionStore })
      }).pipe(
        Effect.updateService(Installation, (installation) => ({ ...installation, userHome: home })),
        Effect.provide(Layer.provide(liveAt({ cwd, entry: `${home}/spex.cjs` }), settings))
      )
    })
  )

describe("the stored sample of", () => {
  opens("project.json, in the folder that its path still leads to", function* ({ home }) {
    const { root, commonDir, stateDir } = yield* Project
    expect([root, commonDir]).toEqual([`${home}/project`, `${home}/project/.git`])
    expect(basename(stateDir)).toBe(`project-${fingerprint("/home/user/project")}`)
  })

  opens("a record, its timeline and the index by agent id", function* ({ store }) {
    const { sessions, corrupt } = yield* store.list
    expect({ corrupt, sessions: sessions.map(flat) }).toMatchObject({
      corrupt: [],
      sessions: [
        { id: zcodeId, status: "awaiting", note: "Said it.", launcher: { settings: { mode: "guarded" } } },
        { id: codexId, proposal: "merge", node: "uploads", base: "main", specsSeen: ["uploads"] }
      ]
    })
    expect(yield* store.timeline(codexId)).toMatchObject([
      { type: "message", text: expect.stringMatching(/^Retry failed \[\[uploads\]\]\./) },
      { type: "status", status: "awaiting", proposal: "merge", note: "Retries three times." }
    ])
    expect((yield* store.findNative("01a2c29a-7ba6-7480-9042-9ffc980ddbac")).id).toBe(codexId)
  })

  opens("the journal, ticket and lock of a killed merge", function* () {
    expect(yield* (yield* Landing).unfinished).toBe(codexId)
    expect((yield* (yield* StoreRepair).leftovers).locks.toSorted()).toEqual(["project.landing", `ticket.${codexId}`])
  })

  opens("an archive, assembled around that record", function* ({ store }) {
    yield* store.remove(codexId)
    expect(yield* closedSession("uploads")).toMatchObject({
      id: codexId,
      usage: { totalTokens: 45 },
      rescued: [{ ref: "refs/spex/22b348/work-81d4e0b2" }]
    })
    expect(yield* closedConversation(codexId)).toHaveLength(2)
    expect(yield* closedHistory(codexId)).toMatchObject([{ kind: "message", text: "ok" }])
  })

  opens("a version 2 record, with what was sent back and the queue's files", function* ({ home, store }) {
    const [{ stateDir }, from] = [yield* Project, `${home}/second-release`]
    const { id } = JSON.parse(fs.readFileSync(`${from}/record.json`, "utf8")).session
    fs.cpSync(`${from}/record.json`, `${stateDir}/sessions/${id}.json`)
    for (const name of ["timeline.jsonl", "sent-back.json"])
      fs.cpSync(`${from}/${name}`, `${stateDir}/runs/${id}/${name}`)
    for (const name of ["settings.json", "pause.json"]) fs.cpSync(`${from}/${name}`, `${stateDir}/queue/${name}`)

    const session = yield* store.read(id)
    expect(flat(session)).toMatchObject({
      status: "queued",
      failure: { kind: "rateLimit", retries: 1 },
      finish: "land",
      timesSentBack: 1,
      maxTokens: 90_000,
      pinned: { check: expect.any(String), checkMinutes: 60, stallMinutes: 30 },
      check: { passed: false },
      sentBack: { into: "main", head: session.landing.check.head, conflicts: [] }
    })
    const kept = (yield* store.timeline(id)).find((event) => event.id === session.agent.forNextTurn[0])
    expect(kept).toMatchObject({ text: "Then tidy up.", by: "user" })
    // The first write stores it as today's version, and loses nothing.
    yield* store.update(id, remark("Opened."))
    expect(yield* store.read(id)).toEqual({ ...session, revision: session.revision + 1, updatedAt: expect.any(String) })
    expect(yield* queueSettings.read).toEqual({ maxActive: 1, retry: { attempts: 2, delaySeconds: 3600 } })
    expect((yield* queuePause.read).reason).toContain("3 sessions")
  })

  opens("the sandbox's settings and policy, the warm cache's stamp and the base's result", function* ({ home }) {
    const [{ stateDir }, from] = [yield* Project, `${home}/third-release`]
    fs.cpSync(`${from}/sandbox.json`, `${stateDir}/sandbox.json`)
    fs.cpSync(`${from}/filled-for.json`, `${stateDir}/warm/filled-for.json`)
    fs.cpSync(`${from}/base-results.json`, `${stateDir}/queue/base-results.json`)

    expect(yield* pinnedSettings(yield* Project).read).toMatchObject({
      settings: { hosts: ["github.com"], expose: ["SENTRY_DSN"], unconfined: ["pre-push"] },
      registries: { hosts: expect.arrayContaining(["plugins.gradle.org:443"]) }
    })
    expect((yield* (yield* Sandbox).stored(`${from}/policy.json`)).hidden).toEqual([`${home}/state`, `${home}/.codex`])
    expect((yield* (yield* ToolCaches).warm).dependencies).toBe("1fy3einuvz8ll")
    expect(yield* baseResults).toMatchObject([{ commands: { check: "true" }, failure: null }])
  })

  it("an event that only its sentence told the kind of", () => {
    const events = [
      { type: "notice", at: "t", text: "Landed on release/1 as 81d4e0b2c6f1." },
      { type: "status", at: "t", status: "asking", proposal: null, note: "Answer needed: Tabs?" },
      { type: "stopped", at: "t", text: null }
    ]
    expect(events.map((event) => withText(decodeEvent(JSON.stringify(event)).right))).toMatchObject([
      { ...events[0], type: "landed", branch: "release/1", commit: "81d4e0b2c6f1" },
      { ...events[1], cause: "answer" },
      { ...events[2], by: "user" }
    ])
  })

  opens(
    "a version 3 record, with its timeline, spare identity, usage, import and verdict",
    function* ({ home, store }) {
      const [{ stateDir }, from] = [yield* Project, `${home}/third-release`]
      const { id } = JSON.parse(fs.readFileSync(`${from}/record.json`, "utf8")).session
      fs.cpSync(`${from}/record.json`, `${stateDir}/sessions/${id}.json`)
      for (const name of ["timeline.jsonl", "identity.json"])
        fs.cpSync(`${from}/${name}`, `${stateDir}/runs/${id}/${name}`)
      const session = yield* store.read(id)
      expect(flat(session)).toMatchObject({ phase: { name: "landed" }, finish: "land", check: { passed: true } })
      expect((yield* store.timeline(id)).map(({ type }) => type)).toEqual(
        expect.arrayContaining(["sentBack", "landed"])
      )
      expect(session).toMatchObject(yield* (yield* StoreRepair).identity(id))

      fs.cpSync(`${from}/usage.json`, `${stateDir}/runs/${id}/usage.json`)
      fs.cpSync(`${from}/imported.json`, `${stateDir}/queue/imported.json`)
      fs.cpSync(`${from}/verdict.json`, `${stateDir}/verdicts/one/verdict.json`)
      expect([(yield* usagesOf([session]))(id), yield* importedBefore]).toEqual([
        { inputTokens: 600, cachedTokens: 0, outputTokens: 60, totalTokens: 660 },
        new Map([["add a", id]])
      ])
      expect(yield* (yield* HookPlane).verdict(`${stateDir}/worktrees/one`)).toEqual({
        decision: "approve",
        note: "Fine."
      })
    }
  )

  opens("the supervisor's receipt", function* ({ home }) {
    const receipt = fs.readFileSync(`${home}/second-release/supervisor.json`, "utf8")
    put(`${(yield* Project).stateDir}/queue/supervisor.json`, receipt.replace(/(?<="pid":)\d+/, process.pid))
    expect(yield* (yield* Supervisor).isSelf).toBe(true)
  })

  it("a git folder's ledger and its list of installed files", () => {
    const ledgerDir = `${samples}/second-release`
    expect(readLedger({ ledgerDir }).own).toEqual([expect.stringMatching(/^2a2afbd/)])
    const installed = decodeInstalled(fs.readFileSync(`${ledgerDir}/installed.json`, "utf8"))
    expect(installed.right.files).toEqual([["build/out", expect.any(String)]])
  })

  opens("a receipt", function* () {
    expect(yield* (yield* AppServer).status).toMatchObject({
      verdict: "dead",
      receipt: { version: 4, command: ["/usr/local/bin/codex"], members: [{ pid: expect.any(Number) }] }
    })
  })

  opens("install.json", function* ({ home }) {
    const { surfaces, files } = yield* readManifest
    expect(surfaces).toEqual(["codex", "zcode"])
    expect(files[`${home}/project/AGENTS.md`]).toEqual({ before: null, after: expect.stringContaining("spex:begin") })
  })

  opens("the notify pin", function* ({ home }) {
    yield* (yield* Notifier).notify({ id: codexId })
    const heard = async () =>
      expect.poll(() => fs.readFileSync(`${home}/project/heard.json`, "utf8")).toContain(codexId)
    yield* Effect.promise(heard)
  })

  opens("a declaration", function* ({ home, store }) {
    const session = yield* store.read(codexId)
    fs.cpSync(`${home}/declared.json`, `${session.worktree}/.spex/declared.${session.agent.nativeId}.json`)
    expect(yield* (yield* HookPlane).declaration(session)).toEqual({
      version: 1,
      kind: "done",
      proposal: "merge",
      note: "Retries three times."
    })
  })

  const gated = function* (store, frontmatter) {
    const { session } = yield* store.update(codexId, amend({ gates: { specsSeen: [] } }))
    put(`${session.worktree}/.spec/uploads/spec.md`, `---${frontmatter}---\nUploads retry.\n`)
    return (yield* specGate(session, { cwd: session.worktree, tool: { edits: ["upload.txt"] } }))?.kind
  }
  const cacheIn = (home) => `${home}/state/projects/${key}/runs/${codexId}/spec-patterns.json`

  opens("the first cache of spec patterns, whose results no longer count", function* ({ home, store }) {
    expect(yield* gated(store, "\ncode: upload.txt\n")).toBe("deny")
    const refused = "\ndesc: Uploads: tried twice\ncode: upload.txt\n"
    put(cacheIn(home), JSON.stringify({ version: 1, rows: [[refused, []]] }))
    expect(yield* gated(store, refused)).toBe("deny")
  })

  opens("the second cache of spec patterns", function* ({ home, store }) {
    fs.cpSync(`${home}/spec-patterns-2.json`, cacheIn(home))
    const { ino } = fs.statSync(cacheIn(home))
    // A cache that couldn't be read would have been replaced.
    expect([yield* gated(store, "\ncode: upload.txt\n"), fs.statSync(cacheIn(home)).ino]).toEqual(["deny", ino])
  })

  opens("a record's spare identity", function* ({ home, store }) {
    const { stateDir } = yield* Project
    const sound = yield* store.read(codexId)
    put(`${stateDir}/sessions/${codexId}.json`, "")
    expect((yield* store.list).damaged).toMatchObject([
      { id: codexId, identity: null, nativeIds: [sound.agent.nativeId] }
    ])
    fs.cpSync(`${home}/identity.json`, `${stateDir}/runs/${codexId}/identity.json`)
    const [{ identity }] = (yield* store.list).damaged
    expect(identity).toMatchObject({ node: "uploads", agent: { nativeId: sound.agent.nativeId }, branch: sound.branch })
    expect(sound).toMatchObject(identity)
  })

  opens("a dashboard's job", function* () {
    const { list, read } = yield* jobRecords
    const [{ id }] = yield* list
    expect((yield* read(id)).job).toMatchObject({ command: "close", outcome: { error: { tag: "UnlandedWork" } } })
  })

  opens("a z-code run's output", function* ({ store }) {
    const session = yield* store.read(zcodeId)
    expect(yield* pulse(session)).toMatchObject({
      usage: { inputTokens: 30, outputTokens: 15, totalTokens: 45 },
      lastActivity: { kind: "message", text: "ok" }
    })
  })

  opens("a Claude Code turn's owner, order and state", function* ({ home }) {
    const { folder } = yield* runFiles(codexId)
    fs.cpSync(`${home}/claude-turn`, folder, { recursive: true })
    const place = { agent: { id: "claude" }, session: { id: codexId } }
    const { run, kind } = yield* stored.owner.read(place)
    const order = yield* stored.order.read(place)
    expect([kind, order]).toMatchObject(["keeper", { run, instruction: { message: { text: "Tag the release" } } }])
    expect(yield* stored.turn.read(place)).toMatchObject({
      run,
      obeyed: order.id,
      requests: [{ request: { input: { command: "git push --tags" } } }]
    })
  })

  opens("what an ACP agent did", function* ({ home }) {
    const place = { agent: { id: "opencode" }, session: { ...(yield* (yield* SessionStore).read(codexId)) } }
    put(`${yield* keptFolder(place)}/activity.jsonl`, fs.readFileSync(`${home}/third-release/activity.jsonl`))
    const { conversation } = JSON.parse(
      fs.readFileSync(`${home}/third-release/activity.jsonl`, "utf8").trim().split("\n")[0]
    )
    place.session.agent = { ...place.session.agent, nativeId: conversation }
    expect(yield* acpPulse(place)).toMatchObject({
      usage: { totalTokens: 220 },
      lastActivity: { kind: "message", text: "Done." }
    })
  })

  opens("the z-code plugin's user and undo", function* ({ home }) {
    const config = `${home}/.zcode/cli/config.json`
    fs.cpSync(`${home}/zcode-config.json`, config)
    expect(yield* registeredCommand).toEqual(["zcode"])
    yield* unregister
    // Only the undo says that spex made this file.
    expect([config, `${home}/state/zcode`].map(fs.existsSync)).toEqual([false, false])
  })
})
