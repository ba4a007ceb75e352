/** What must hold after a chaos run. Each check gives the faults that it finds. */
import { readdirSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { bareClient } from "../lib/world.js"

const savedTexts = async (client, threadId) => {
  const texts = []
  let cursor = null
  do {
    const page = await client.call("thread/items/list", { threadId, cursor, limit: 100 })
    texts.push(...page.data.flatMap(({ item }) => (item.type === "userMessage" ? [item.content[0].text] : [])))
    cursor = page.nextCursor
  } while (cursor)
  return texts
}

/** Before anything is mended: what a reader sees must already be true. */
export const auditStatus = async (world) => {
  const listed = await world.spex(["session", "ls", "--json"])
  const faults = listed.stderr.includes("can't be read") ? [`a record doesn't decode: ${listed.stderr}`] : []
  for (const { id } of JSON.parse(listed.stdout)) {
    // Scripted turns are short, so a session that stays active has no turn.
    const { stdout } = await world.spex(["session", "wait", id, "--timeout", "90", "--json"])
    if (JSON.parse(stdout).error?.tag === "WaitTimeout") faults.push(`${id} reads active with no turn`)
    const log = await world.spex(["session", "log", id])
    if (log.exitCode !== 0) faults.push(`the timeline of ${id} doesn't decode: ${log.stderr}`)
  }
  return faults
}

/** Every session comes back, and its conversation then holds each accepted message once and no message twice. */
export const auditMessages = async (world, accepted) => {
  const faults = []
  for (const { id } of await world.json("session", "ls")) {
    const resume = () => world.spex(["session", "resume", id, "--json"])
    const first = await resume()
    const resumed = first.stdout.includes('"StalePending"') ? await resume() : first
    if (resumed.exitCode !== 0) {
      // A close that was killed after removing the worktree can only be finished.
      if (!accepted.closing.has(id)) faults.push(`${id} does not resume: ${resumed.stdout}`)
      continue
    }
    await world.spex(["session", "wait", id, "--timeout", "90"])
    const client = await bareClient(world.socket)
    const saved = await savedTexts(client, JSON.parse(resumed.stdout).nativeId)
    client.close()
    const [prompt] = await world.json("session", "log", id)
    const lost = [prompt.text, ...(accepted.messages.get(id) ?? [])].filter((text) => !saved.includes(text))
    if (lost.length > 0) faults.push(`${id} lost ${lost.join(", ")}`)
    if (new Set(saved).size < saved.length) faults.push(`${id} got a message twice: ${saved.join(", ")}`)
  }
  return faults
}

/** With every session closed, each commit that a worker made is reachable and nothing else is left. */
export const auditRemains = async (world, commits) => {
  const faults = []
  for (const { id } of await world.json("session", "ls")) {
    const closed = await world.spex(["session", "close", id, "--force"])
    if (closed.exitCode !== 0) faults.push(`${id} does not close: ${closed.stderr}`)
  }
  await world.json("server", "stop")
  const doctor = JSON.parse((await world.spex(["doctor", "--fix", "--json"])).stdout)
  await pause(2000)

  const reachable = new Set(
    (await world.sh("git fsck --connectivity-only >/dev/null && git rev-list --all")).split("\n")
  )
  const left = (what, names) => names.map((name) => `${what} is left: ${name}`)
  const lines = async (script) => (await world.sh(script)).split("\n").filter(Boolean)
  return [
    ...faults,
    ...[...commits].filter((commit) => !reachable.has(commit)).map((commit) => `commit ${commit} is unreachable`),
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
