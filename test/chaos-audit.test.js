// The chaos run's audits pass what is sound, and name each fault that is planted here.
import { execFile } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname } from "node:path"
import { promisify } from "node:util"
import { expect, it, onTestFinished } from "vitest"
import { auditBase, auditObjects, auditWork } from "../scripts/chaos/audit-git.js"
import { auditWaiting } from "../scripts/chaos/audit-queue.js"
import { auditRepeats, savedConversations } from "../scripts/chaos/conversations.js"

const check = `${import.meta.dirname}/../scripts/chaos/check.sh`

const scratchHome = () => {
  const home = mkdtempSync(`${tmpdir()}/spex-`)
  onTestFinished(() => rmSync(home, { recursive: true }))
  return home
}

it("finds a base that failed the check, held work that landed, a commit that no session made, lost work and a damaged object", async () => {
  const home = scratchHome()
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home } }
  const sh = async (script) => (await promisify(execFile)("sh", ["-ec", script], options)).stdout.trim()
  const commit = (change, subject) => sh(`${change}; git add -A; git commit -qm '${subject}'; git rev-parse HEAD`)
  const start = await commit(
    `git init -qb main; git config user.name A; git config user.email a@b.c; cp '${check}' .`,
    "Start"
  )
  const [merged, held] = [crypto.randomUUID(), crypto.randomUUID()]
  await commit(`echo unreviewed-${merged} > a.veto`, "work-0-0")
  await sh('for what in break mend; do git commit -q --allow-empty -m "user: $what"; done')
  const audited = () => auditBase(sh, start, new Set([merged]))
  await commit("touch 1.100.claim", "work-1-1")
  expect([await auditObjects(sh), await audited(), await auditWork(sh, ["work-1-1"])]).toEqual([[], [], []])

  const clash = await commit("touch 1.101.claim", "work-2-2")
  const broken = await commit("rm 1.101.claim; touch 3.broken", "work-3-3")
  const foreign = await commit(`rm 3.broken; echo '# unreviewed-${held}' >> check.sh`, "Not to be landed")
  expect(await audited()).toEqual([
    `the base stood at ${broken}, which fails the check`,
    `the base stood at ${clash}, which fails the check`,
    `${held} landed by itself what was held or turned down`,
    `no session made ${foreign} Not to be landed`
  ])

  await sh("git reset -q --hard HEAD~2")
  expect(await auditWork(sh, ["work-2-2", "work-3-3"])).toEqual(["the commit or stash work-3-3 is unreachable"])
  await sh(`rm -f .git/objects/${start.slice(0, 2)}/${start.slice(2)}`)
  expect((await auditObjects(sh)).join()).toContain(start)
})

it("finds a message that is saved twice, by either agent or by both", () => {
  const home = scratchHome()
  const save = (file, ...entries) => {
    mkdirSync(dirname(`${home}/${file}`), { recursive: true })
    writeFileSync(`${home}/${file}`, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""))
  }
  const toCodex = (text) => ({ type: "response_item", payload: { role: "user", content: [{ text }] } })
  const toClaude = (content) => ({ type: "user", message: { content } })
  const steer = (prompt) => ({ type: "attachment", attachment: { type: "queued_command", prompt } })
  const repeated = () => auditRepeats(savedConversations(home)).map((fault) => fault.split(":")[0])
  save(".codex/sessions/day/a.jsonl", toCodex("Message 1."), toCodex("Message 11."))
  save(".claude/projects/folder/b.jsonl", toClaude("Message 2."), steer("Message 3."))
  save(".codex/sessions/day/d.jsonl", toCodex("You are taking this task over.\n\nMessage 2."))
  expect(repeated()).toEqual([])
  save(".claude/projects/folder/c.jsonl", toClaude("Message 1."), toClaude("Message 4."), steer("Message 4."))
  expect(repeated()).toEqual(["Message 1. ran twice", "Message 4. ran twice"])
})

it("finds each way of being left waiting, and passes a session that waits for a person", () => {
  const idle = { status: "awaiting", stopped: false, phase: { name: "finished" }, forNextTurn: [], landed: null }
  const record = (id, fields) => ({ ...idle, id, nativeId: "n", after: [], ...fields })
  const unstarted = (id, ...after) => record(id, { status: "queued", nativeId: null, after })
  const records = [
    record("open"),
    record("landed", { landed: {}, phase: { name: "landed" } }),
    record("stopped", { status: "queued", stopped: true }),
    unstarted("follower", "open"),
    record("a", { status: "active" }),
    record("b", { status: "queued" }),
    record("c", { forNextTurn: ["message"] }),
    record("d", { phase: { name: "inLine" } }),
    unstarted("e", "landed"),
    unstarted("f")
  ]
  const named = (isPaused) => auditWaiting(records, isPaused).map((fault) => fault.split(" ")[0])
  expect(named(false)).toEqual([..."abcdef"])
  expect(named(true)).toEqual([..."abcd"])
})
