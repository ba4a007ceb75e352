// `npm run chaos [-- --seed 1 --operations 3000 --sessions 20]`: random commands on real Codex while spex's processes and
// the server are killed and writes fail. The seed fixes the choices; how they interleave is up to the machine.
import { appendFileSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { parseArgs } from "node:util"
import { FastCheck as fc } from "effect"
import { killAll } from "../../test/support/processes.js"
import { scratch } from "../lib/install.js"
import { openWorld } from "../lib/world.js"
import { auditMessages, auditRemains, auditStatus } from "./audit.js"

const number = (value) => ({ type: "string", default: String(value) })
const { values } = parseArgs({ options: { seed: number(1), operations: number(3000), sessions: number(20) } })
const [seed, operations, population] = [values.seed, values.operations, values.sessions].map(Number)

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([value, weight]) => ({ arbitrary: fc.constant(value), weight })))
const draw = (record, numRuns) => fc.sample(fc.noBias(fc.record(record)), { seed, numRuns })

const binaries = scratch()
cpSync("dist", binaries, { recursive: true })
cpSync("scripts/chaos/faults.cjs", `${binaries}/faults.cjs`)
const entry = `${binaries}/spex.cjs`
writeFileSync(entry, readFileSync(entry, "utf8").replace("\n", '\nrequire("./faults.cjs");'))

const world = await openWorld(entry, "thread_unload_delay_secs = 2")
await world.sh("git add -A && git commit -qm 'Add spex'")

const accepted = { messages: new Map(), closing: new Set() }
const commits = new Set()
const outcomes = new Map()
const crashes = []
const log = (line) => appendFileSync(`${world.root}/operations.log`, `${new Date().toISOString()} ${line}\n`)
const tally = (what) => outcomes.set(what, (outcomes.get(what) ?? 0) + 1)

const noteCommits = (conversation) => {
  for (const [, commit] of conversation.matchAll(/^made ([0-9a-f]{40})$/gm)) commits.add(commit)
}

/** Gives a message whose turn commits and declares, dawdles, forgets to declare or fails. */
const message = ({ turn }, n) => {
  const commit = { run: `echo ${n} > ${n}.txt && git add -A && git commit -qm ${n} && echo made $(git rev-parse HEAD)` }
  const declare = (conversation) => {
    noteCommits(conversation)
    return { spex: `session done --propose merge --note ${n}` }
  }
  const scripts = {
    commits: [commit, declare],
    dawdles: [() => pause(1500, commit), declare],
    forgets: [],
    fails: [{ fail: true }]
  }
  world.model.on(`Message ${n}.`, scripts[turn])
  return `Message ${n}.`
}

const spex = async (...args) => {
  const began = new Date().toISOString()
  const { exitCode, stdout, stderr } = await world.spex(["session", ...args, "--json"])
  const result = exitCode > 128 ? null : JSON.parse(stdout)
  log(`${args.join(" ")}, begun at ${began}: exit ${exitCode} ${result?.error?.message ?? result?.id ?? ""}`)
  tally(`${args[0]} ${exitCode === 0 ? "ok" : (result?.error?.tag ?? "killed")}`)
  if (result?.error?.tag === "Unexpected") crashes.push(`${args.join(" ")}: ${result.error.message} ${stderr}`)
  return exitCode === 0 ? result : null
}

let sessions = []
const perform = async (choice, n) => {
  const id = sessions[choice.target % sessions.length]
  const command =
    sessions.length < population && choice.command !== "ls" && (id === undefined || n % 3 === 0)
      ? "new"
      : choice.command
  if (command === "new") {
    const started = await spex("new", message(choice, n))
    if (started) sessions = [...new Set([...sessions, started.id])]
  } else if (command === "ls") {
    sessions = (await spex("ls"))?.map((one) => one.id) ?? sessions
  } else if (command === "send") {
    const text = message(choice, n)
    if (await spex("send", id, text)) accepted.messages.set(id, [...(accepted.messages.get(id) ?? []), text])
  } else if (command === "close") {
    accepted.closing.add(id)
    if (await spex("close", id, "--force")) sessions = sessions.filter((one) => one !== id)
  } else if (command === "kill") {
    killAll(world.processes().filter((one) => one.command.includes("app-server --listen")))
    tally("server killed")
    log("server killed")
  } else {
    await spex(command, id)
  }
  world.model.requests.length = 0
}

try {
  const choices = draw(
    {
      command: weighted({ send: 34, resume: 22, ls: 12, show: 8, stop: 7, merge: 7, interrupt: 4, close: 4, kill: 1 }),
      turn: weighted({ commits: 5, dawdles: 3, forgets: 1, fails: 1 }),
      target: fc.nat()
    },
    operations
  )
  const faults = draw({ fault: weighted({ none: 7, kill: 2, write: 1 }), at: fc.integer({ min: 1, max: 28 }) }, 10_007)
  writeFileSync(`${binaries}/plan`, JSON.stringify(faults))

  const queue = choices.entries()
  await Promise.all(
    [1, 2, 3].map(async () => {
      for (const [n, choice] of queue) await perform(choice, n)
    })
  )
  rmSync(`${binaries}/plan`)
  for (const line of readFileSync(`${binaries}/plan.log`, "utf8").trim().split("\n")) tally(`injected: ${line}`)

  const found = [
    ...crashes,
    ...(await auditStatus(world)),
    ...(await auditMessages(world, accepted)),
    ...(await auditRemains(world, commits))
  ]
  const needed = [
    "send ok",
    "server killed",
    "injected: kill command",
    "injected: kill hook",
    "injected: write command"
  ]
  found.push(...needed.filter((what) => !outcomes.has(what)).map((what) => `the run never had "${what}"`))
  if ((outcomes.get("new ok") ?? 0) < population) found.push(`fewer than ${population} sessions were launched`)

  for (const [what, times] of [...outcomes].sort()) console.log(`${String(times).padStart(6)}  ${what}`)
  console.log(`\nSeed ${seed}: ${operations} operations, ${commits.size} commits, ${found.length} faults`)
  for (const fault of found) console.log(`  ${fault}`)
  process.exitCode = found.length === 0 ? 0 : 1
} finally {
  rmSync(`${binaries}/plan`, { force: true })
  if (process.exitCode === 1 && process.env.SPEX_KEEP) {
    console.log(`Kept ${world.root}`)
    world.model.close()
  } else {
    await world.close()
    killAll(world.processes())
  }
}
