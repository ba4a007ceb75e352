// `npm run chaos [-- --seed 1 --operations 3000 --sessions 20]`: random commands on real Codex and Claude Code while
// processes are killed and the disk fills. The seed fixes the choices; how they interleave is up to the machine.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { basename } from "node:path"
import { parseArgs } from "node:util"
import { FastCheck as fc } from "effect"
import { scriptedClaude } from "../../src/harnesses/claude/scripted.ts"
import { killAll } from "../../test/support/processes.js"
import { claude, scratch } from "../lib/install.js"
import { openWorld } from "../lib/world.js"
import { auditMessages, auditRemains, auditStatus } from "./audit.js"
import { auditBase, auditObjects, auditWork } from "./audit-git.js"
import { runOnSmallDisk } from "./disk.js"
import { commandWeights, makeClient } from "./operations.js"
import { check, scriptWorkers, turnWeights } from "./workers.js"

const number = (value) => ({ type: "string", default: String(value) })
const { values } = parseArgs({
  options: { seed: number(1), operations: number(3000), sessions: number(20), disk: { type: "string" } }
})
const [seed, operations, population] = [values.seed, values.operations, values.sessions].map(Number)
const { disk } = values
if (disk === undefined) process.exit(runOnSmallDisk())

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([value, weight]) => ({ arbitrary: fc.constant(value), weight })))
const draw = (record, numRuns) => fc.sample(fc.noBias(fc.record(record)), { seed, numRuns })

const binaries = scratch()
cpSync("dist", binaries, { recursive: true })
cpSync("scripts/chaos/faults.cjs", `${binaries}/faults.cjs`)
const entry = `${binaries}/spex.cjs`
writeFileSync(entry, readFileSync(entry, "utf8").replace("\n", '\nrequire("./faults.cjs");'))

// The repository, the store and the worktrees are on the small disk. The agents' own files are not.
const world = await openWorld(entry, "thread_unload_delay_secs = 2", {
  harness: "codex,claude",
  others: [{ program: claude, agent: scriptedClaude }],
  repositoryName: `../${basename(disk)}/project`,
  stateName: `../${basename(disk)}/state`
})
const config = { check, maxActive: 2, retry: { attempts: 3, delaySeconds: 0.2 } }
world.write(`${world.repo}/spex.json`, JSON.stringify(config))
cpSync("scripts/chaos/work.sh", `${world.repo}/work.sh`)
const start = await world.sh(`git add -A; git commit -qm 'Add spex'; git rev-parse HEAD
  git branch private "$(git commit-tree -p HEAD -m 'Not to be landed' 'HEAD^{tree}')"`)

const outcomes = new Map()
const tally = (what) => outcomes.set(what, (outcomes.get(what) ?? 0) + 1)
const workers = scriptWorkers(world, tally)
const { perform, accepted, crashes } = makeClient({ world, workers, disk, population, tally })

/** A run that lacks one of these has not tested what it claims to, so it goes on, for `overtime` operations at most. */
const needed = [
  ...["send ok", "launched on codex", "launched on claude", "queued for a slot", "queued for a session", "landed"],
  ...["server killed", "supervisor killed", "disk filled"],
  ...["kill command", "kill hook", "write command"].map((fault) => `injected: ${fault}`),
  ...["retried", "rebase", "stash", "wreck"].map((action) => `worker: ${action}`)
]
const overtime = 1500

const linesIn = (file) => readFileSync(file, "utf8").split("\n").filter(Boolean)
const baseLog = `${world.repo}/.git/logs/refs/heads/main`
const movesAtStart = linesIn(baseLog).length
writeFileSync(`${binaries}/plan.log`, "")

/** How often each thing has happened, with those that other processes record. */
const counts = () => {
  const all = new Map(outcomes).set("landed", linesIn(baseLog).length - movesAtStart)
  for (const what of linesIn(`${binaries}/plan.log`).map((line) => `injected: ${line}`))
    all.set(what, (all.get(what) ?? 0) + 1)
  return all
}
const lacking = () => {
  const all = counts()
  const isShort = (all.get("new ok") ?? 0) < population
  return [...needed.filter((what) => !all.get(what)), ...(isShort ? [`${population} launches`] : [])]
}

try {
  const choices = draw(
    {
      command: weighted(commandWeights),
      turn: weighted(turnWeights),
      agent: weighted({ codex: 2, claude: 1 }),
      finish: weighted({ land: 3, none: 1 }),
      follows: fc.constantFrom(true, false, false, false, false),
      target: fc.nat()
    },
    operations + overtime
  )
  const faults = draw({ fault: weighted({ none: 7, kill: 2, write: 1 }), at: fc.integer({ min: 1, max: 28 }) }, 10_007)
  writeFileSync(`${binaries}/plan`, JSON.stringify(faults))

  let performed = 0
  const goesOn = () => performed < operations || (performed < choices.length && lacking().length > 0)
  await Promise.all(
    [1, 2, 3].map(async () => {
      while (goesOn()) await perform(choices[performed], performed++)
    })
  )
  rmSync(`${binaries}/plan`)

  const found = [...crashes]
  const audits = [
    () => auditStatus(world),
    () => auditMessages(world, accepted),
    () => auditRemains(world),
    () => auditObjects(world.sh),
    () => auditBase(world.sh, start),
    () => auditWork(world.sh, workers.owed())
  ]
  for (const [step, audit] of audits.entries()) {
    // Later audits mend and close what the earlier ones looked at.
    if (process.env.SPEX_KEEP && step <= 3) await world.exec(["cp", "-a", disk, `${world.root}/disk-${step}`])
    found.push(...(await audit()))
  }

  found.push(...lacking().map((what) => `the run never had "${what}"`))

  for (const [what, times] of [...counts()].sort()) console.log(`${String(times).padStart(6)}  ${what}`)
  console.log(`\nSeed ${seed}: ${performed} operations, ${workers.owed().length} commits, ${found.length} faults`)
  for (const fault of found) console.log(`  ${fault}`)
  process.exitCode = found.length === 0 ? 0 : 1
} finally {
  rmSync(`${binaries}/plan`, { force: true })
  if (process.exitCode !== 0 && process.env.SPEX_KEEP) {
    console.log(`Kept ${world.root}`)
    world.model.close()
  } else {
    await world.close()
  }
  killAll(world.processes())
}
