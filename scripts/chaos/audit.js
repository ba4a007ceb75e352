/** What must hold after a chaos run. Each check gives the faults that it finds. */
import { readdirSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { textOf } from "../../src/layers/demo/scripted-model.ts"
import { auditWaiting, settledRecords } from "./audit-queue.js"
import { auditRepeats, conversationOf, savedConversations } from "./conversations.js"

const isPaused = async (world) => (await world.json("session", "report")).paused !== null

/** A record keeps its last landing. A session that has committed since then has not landed, and may be waited for. */
const auditQueue = async (world, records) => {
  const tips = (await world.sh("git for-each-ref --format='%(refname:short) %(objectname)' refs/heads")).split("\n")
  const asLanded = (one) => (tips.includes(`${one.branch} ${one.landed?.head}`) ? one : { ...one, landed: null })
  return auditWaiting(records.map(asLanded), await isPaused(world))
}

/** One command is run, which replaces a killed supervisor. With no more help, all that can go on must come to its end. */
export const auditStatus = async (world) => {
  const listed = await world.spex(["session", "ls", "--json"])
  const faults = listed.stderr.includes("can't be read") ? [`a record doesn't decode: ${listed.stderr}`] : []
  const records = await settledRecords(world)
  for (const { id } of records) {
    const log = await world.spex(["session", "log", id])
    if (log.exitCode !== 0) faults.push(`the timeline of ${id} doesn't decode: ${log.stderr}`)
  }
  return [...faults, ...(await auditQueue(world, records))]
}

/** OpenCode keeps its conversations in a database, so it is given one more turn, in which it sends all that it has. */
const recalled = async (world, { id, nativeId }) => {
  const cue = `What has ${id} been told?`
  await world.spex(["session", "send", id, cue, "--wait", "--timeout", "120"])
  const said = world.model.requests.map(({ input }) => input.filter(({ role }) => role === "user").map(textOf))
  return conversationOf(nativeId, said.findLast((texts) => texts.join().includes(cue)) ?? [])
}

/** Every session comes back, and its conversation then holds each accepted message. No message is saved twice. */
export const auditMessages = async (world, accepted) => {
  const faults = []
  // A close that was killed after removing the worktree can only be finished.
  const isClosing = (id) => accepted.closing.has(id)
  for (const { id } of await world.json("session", "ls")) {
    const resume = () => world.spex(["session", "resume", id, "--json"])
    const first = await resume()
    const resumed = first.stdout.includes('"StalePending"') ? await resume() : first
    if (resumed.exitCode !== 0 && !isClosing(id)) faults.push(`${id} does not resume: ${resumed.stdout}`)
  }
  await settledRecords(world)
  await world.json("session", "retry", "--all")
  const records = await settledRecords(world)
  faults.push(...(await auditQueue(world, records)))
  const conversations = savedConversations(world.home)
  const open = records.filter((one) => !isClosing(one.id))
  for (const one of open.filter(({ launcher, nativeId }) => launcher.harness === "opencode" && nativeId !== null))
    conversations.push(await recalled(world, one))
  await settledRecords(world)
  for (const { id, status, nativeId, wasQueued, outbox } of open) {
    // It was to follow work that has not landed, and still has its prompt.
    if (wasQueued && nativeId === null && outbox[0]?.state === "queued" && status !== "error") continue
    const saved = conversations.flatMap((one) =>
      one.file.includes(nativeId) ? [...one.messages, ...one.repeated] : []
    )
    const [prompt] = await world.json("session", "log", id)
    const lost = [prompt.text, ...(accepted.messages.get(id) ?? [])].filter((text) => !saved.includes(text))
    if (lost.length > 0) faults.push(`${id} lost ${lost.join(", ")}`)
  }
  return [...faults, ...auditRepeats(conversations)]
}

/** With every session closed, nothing is left. */
export const auditRemains = async (world) => {
  const faults = []
  for (const { id } of await world.json("session", "ls")) {
    const closed = await world.spex(["session", "close", id, "--force"])
    if (closed.exitCode !== 0) faults.push(`${id} does not close: ${closed.stderr}`)
  }
  await world.json("server", "stop")
  const doctor = JSON.parse((await world.spex(["doctor", "--fix", "--json"])).stdout)
  await pause(2000)

  const left = (what, names) => names.map((name) => `${what} is left: ${name}`)
  const lines = async (script) => (await world.sh(script)).split("\n").filter(Boolean)
  return [
    ...faults,
    ...doctor.findings.filter(({ level }) => level !== "ok").map(({ detail }) => `doctor: ${detail}`),
    ...left(
      "a process",
      world.processes().map(({ command }) => JSON.stringify(command.slice(0, 200)))
    ),
    ...left(
      "a ticket",
      readdirSync(`${world.stateDir}/locks`).filter((name) => readdirSync(`${world.stateDir}/locks/${name}`).length > 0)
    ),
    ...left("a worktree", [
      ...(await lines("git worktree list")).slice(1),
      ...readdirSync(`${world.stateDir}/worktrees`)
    ]),
    ...left("a git folder", await lines("find .git/spex .git/spex-ledgers -mindepth 1 -maxdepth 1")),
    ...left("a branch", await lines("git for-each-ref refs/heads/spex")),
    ...left("a change in the main checkout", await lines("git status --porcelain"))
  ]
}
