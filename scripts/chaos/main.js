// `npm run chaos [-- --seed 1 --operations 3000 --sessions 20]`: random commands on real Codex, Claude Code and OpenCode while
// processes are killed and the disk fills. The seed fixes the choices; how they interleave is up to the machine.
import { spawnSync } from "node:child_process"
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { basename } from "node:path"
import { parseArgs } from "node:util"
import { FastCheck as fc } from "effect"
import { scriptedClaude } from "../../src/harnesses/claude/scripted.ts"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { scriptedAcpAgents } from "../../test/support/acp-agents.js"
import { killAll } from "../../test/support/processes.js"
import { claude, scratch } from "../lib/install.js"
import { openWorld } from "../lib/world.js"
import { auditMessages, auditRemains, auditStatus } from "./audit.js"
import { auditBase, auditObjects, auditWork } from "./audit-git.js"
import { runOnSmallDisk } from "./disk.js"
import { commandWeights, launcherWeights, makeClient } from "./operations.js"
import { scriptWorkers, turnWeights } from "./workers.js"

const number = (value) => ({ type: "string", default: String(value) })
const { values } = parseArgs({
  options: {
    seed: number(1),
    operations: number(3000),
    sessions: number(20),
    overtime: number(1500),
    disk: { type: "string" }
  }
})
const [seed, operations, population, overtime] = [values.seed, values.operations, values.sessions, values.overtime].map(
  Number
)
const { disk } = values
const opencode = findOnPath("opencode")
if (!opencode) throw new Error("The chaos run needs OpenCode on the PATH.")
if (disk === undefined) process.exit(runOnSmallDisk())

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([value, weight]) => ({ arbitrary: fc.constant(value), weight })))
const draw = (record, numRuns) => fc.sample(fc.noBias(fc.record(record)), { seed, numRuns })

const binaries = scratch()
cpSync("dist", binaries, { recursive: true })
cpSync("scripts/chaos/faults.cjs", `${binaries}/faults.cjs`)
const entry = `${binaries}/spex.cjs`
writeFileSync(entry, readFileSync(entry, "utf8").replace("\n", '\nrequire("./faults.cjs");'))

// The repository, the store and the worktrees are on the small disk. Codex's and Claude Code's own files are not.
const world = await openWorld(entry, "thread_unload_delay_secs = 2", {
  harness: "codex,claude,opencode",
  others: [
    { program: claude, agent: scriptedClaude },
    { program: opencode, agent: scriptedAcpAgents.opencode }
  ],
  repositoryName: `../${basename(disk)}/project`,
  stateName: `../${basename(disk)}/state`
})
const config = {
  ...{ check: "sh check.sh", maxActive: 2, retry: { attempts: 3, delaySeconds: 0.2 } },
  ...{ checkMinutes: 0.1, stallMinutes: 0.3 }
}
world.write(`${world.repo}/spex.json`, JSON.stringify(config))
for (const name of ["work.sh", "check.sh"]) cpSync(`scripts/chaos/${name}`, `${world.repo}/${name}`)
const start = await world.sh(`git add -A; git commit -qm 'Add spex'; git rev-parse HEAD
  ${process.execPath} ${entry} check >/dev/null || ${process.execPath} ${entry} check >/dev/null
  git branch private "$(git commit-tree -p HEAD -m 'Not to be landed' 'HEAD^{tree}')"`)

const outcomes = new Map()
const tally = (what) => outcomes.set(what, (outcomes.get(what) ?? 0) + 1)
const workers = scriptWorkers(world, tally)
const { perform, accepted, crashes } = makeClient({ world, workers, disk, population, tally })

/** What only a session's stored record or timeline shows. */
const signs = {
  ...{ landed: '"type":"landed"', train: '"train":', flake: '"type":"flake"', hold: '"type":"held"' },
  ...{ verdict: '"type":"verdict"', "hand-over": '"type":"handedOver"' },
  ...{ "check cut off": "was cut off at the limit", "silent turn": "showed no sign of life" }
}

/** A run that lacks one of these has not tested what it claims to, so it goes on, for `overtime` operations at most. With none, it is a smoke test. */
const needed = [
  ...["send ok", "queued for a slot", "queued for a session", "red base"],
  ...Object.keys(launcherWeights).map((name) => `launched on ${name}`),
  ...Object.keys(signs),
  ...["server killed", "supervisor killed", "disk filled"],
  ...["kill command", "kill hook", "write command"].map((fault) => `injected: ${fault}`),
  ...["retried", "rebase", "stash", "wreck"].map((action) => `worker: ${action}`)
]

const linesIn = (file) => readFileSync(file, "utf8").split("\n").filter(Boolean)
writeFileSync(`${binaries}/plan.log`, "")

/** Each session's record and timeline, open or closed. One that is being closed may go as it is read. */
const storedTexts = () =>
  ["runs", "closed"]
    .filter((folder) => existsSync(`${world.stateDir}/${folder}`))
    .flatMap((folder) => readdirSync(`${world.stateDir}/${folder}`).map((id) => [folder, id]))
    .map(([folder, id]) => [`${folder}/${id}/timeline.jsonl`, `${folder}/${id}/session.json`, `sessions/${id}.json`])
    .map((files) => spawnSync("cat", files, { cwd: world.stateDir, encoding: "utf8", maxBuffer: 2 ** 26 }).stdout)

/** How often each thing has happened, with those that other processes record. */
const counts = () => {
  const [all, texts] = [new Map(outcomes), storedTexts()]
  for (const [what, sign] of Object.entries(signs)) all.set(what, texts.filter((text) => text.includes(sign)).length)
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
      launcher: weighted(launcherWeights),
      other: weighted(launcherWeights),
      isReviewed: fc.constantFrom(true, false, false, false),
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
    () => auditBase(world.sh, start, accepted.merged),
    () => auditWork(world.sh, workers.owed())
  ]
  for (const [step, audit] of audits.entries()) {
    // Later audits mend and close what the earlier ones looked at.
    if (process.env.SPEX_KEEP && step <= 3) await world.exec(["cp", "-a", disk, `${world.root}/disk-${step}`])
    found.push(...(await audit()))
  }

  if (overtime > 0) found.push(...lacking().map((what) => `the run never had "${what}"`))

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
