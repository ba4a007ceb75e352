// `npm run bench [-- --only hooks,ls --rounds 15]`: what governance costs, as ratios of medians within one run.
import { cpus } from "node:os"
import { setTimeout as pause } from "node:timers/promises"
import { parseArgs } from "node:util"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { buildRelease, install, pack, scratch } from "../lib/install.js"
import { bareClient, openWorld } from "../lib/world.js"
import { timeEvening, timeMorning } from "./backlog.js"
import { installs, timeCheck } from "./check.js"

import { timeBoard } from "./dashboard.js"
import { interleave } from "./measure.js"
import { timeNotify } from "./notify.js"
import { compareBuilds } from "./release.js"
import { declare, subjectsOf } from "./subjects.js"
import { timeHandover, timeQueuing, weighSupervisor, weighThroughQueue } from "./supervisor.js"
import { timeTrain } from "./train.js"
import { withTurns } from "./turns.js"

const { values: flags } = parseArgs({
  options: { only: { type: "string" }, rounds: { type: "string", default: "15" }, binary: { type: "string" } }
})
const rounds = Number(flags.rounds)
const folder = scratch()
const world = await openWorld(
  flags.binary ?? install(`${folder}/user`, pack(folder)),
  "thread_unload_delay_secs = 3600"
)
const timed = subjectsOf(world)
const { json, model } = world

let missed = 0
const report = (work, value, unit, target, detail) => {
  const verdict = target === null ? "" : `at most ${target} ${unit}: ${value <= target ? "met" : "MISSED"}`
  if (target !== null && value > target) missed++
  console.log(`| ${work} | ${Number(value.toFixed(2))} ${unit} | ${verdict} | ${detail} |`)
}

const reportInN = (work, target, { spex, N }) =>
  report(work, spex / N, "N", target, `${spex.toFixed(0)} ms; N = ${N.toFixed(0)} ms`)

/** Times each `[work, target, subject]` beside `node -e 0`. */
const againstNode = async (...rows) => {
  const ms = await interleave(rounds, {
    N: timed.node,
    ...Object.fromEntries(rows.map(([work, , subject]) => [work, subject]))
  })
  for (const [work, target] of rows) reportInN(work, target, { N: ms.N, spex: ms[work] })
}

const againstBare = async (harness, name) => {
  const work = `The same turn in ${name}`
  if (harness !== "claude" && !findOnPath(harness))
    return console.log(`| ${work} | | | Not timed, as it is not on PATH |`)
  const ms = await withTurns(world.entry, harness, (turns) => interleave(Math.ceil(rounds / 2), turns))
  report(work, ms.spex / ms.bare, "x", 1.3, `${ms.spex.toFixed(0)} ms; bare ${name} ${ms.bare.toFixed(0)} ms`)
}

const lastRelease = () => buildRelease(scratch(), 0.2)

const finishedSession = async (prompt, ...steps) => {
  model.on(prompt, [...steps, declare])
  return json("session", "new", prompt, "--wait")
}

const session = await finishedSession("The timed session", { run: "echo a > a.txt && git add . && git commit -qm a" })
const client = await bareClient(world.socket)
const noHooks = { "features.hooks": false }

/** A sandboxed thread on the same server, in a worktree of the same repository, with hooks switched off. */
const bareThread = async () => (await client.call("thread/start", { cwd: session.worktree, config: noHooks })).thread.id
const startTurn = (threadId) => (text) => client.call("turn/start", { threadId, input: [{ type: "text", text }] })
const age = async (threadId, turns) => {
  for (let turn = 0; turn < turns; turn++) await timed.turn(client, threadId, [], startTurn(threadId))
}

const hookRows = (suffix, one = session) => [
  [`A tool hook with nothing to do${suffix}`, 0.25, () => timed.idleToolHook(one, 1000)],
  [`A Stop hook${suffix}`, 2.5, () => timed.stopHook(one, null)],
  [`A Stop hook that checks a merge proposal${suffix}`, 4, () => timed.stopHook(one, "merge")]
]

/** Packed, as a clone is. Each ref has a commit of its own. */
const largeRepository = `awk 'BEGIN {
    print "commit refs/heads/main\\nmark :1\\ncommitter A <a@b> 0 +0000\\ndata 0\\nfrom refs/heads/main^0"
    for (n = 0; n < 50000; n++) printf "M 644 inline part%d/file%d\\ndata <<.\\n%d\\n.\\n", n % 500, n, n
    for (n = 0; n < 10000; n++) printf "commit refs/tags/v%d\\ncommitter A <a@b> %d +0000\\ndata 0\\nfrom :1\\n", n, n
  }' | git fast-import --quiet; git pack-refs --all; git reset -q --hard`

const groups = {
  turn: async () => {
    const calls = Array(20).fill({ run: "echo work" })
    const [bare, governed] = [await bareThread(), await finishedSession("The busy session")]
    await client.call("thread/resume", { threadId: governed.nativeId, excludeTurns: true })
    const ms = await interleave(Math.ceil(rounds / 2), {
      bare: () => timed.turn(client, bare, calls, startTurn(bare)),
      spex: () =>
        timed.turn(client, governed.nativeId, [...calls, declare], (cue) => json("session", "send", governed.id, cue))
    })
    report(
      "A turn of 20 tool calls, with its declaration and gate",
      ms.spex / ms.bare,
      "x",
      1.35,
      `${ms.spex.toFixed(0)} ms; bare Codex ${ms.bare.toFixed(0)} ms`
    )
    await json("session", "close", governed.id)
  },

  claude: () => againstBare("claude", "Claude Code"),
  opencode: () => againstBare("opencode", "OpenCode"),
  gemini: () => againstBare("gemini", "Gemini CLI"),

  release: async () => {
    for (const [work, { now, before }] of Object.entries(await compareBuilds(world.entry, lastRelease(), rounds)))
      report(`${work}, against 0.2`, now / before, "x", 1.1, `${now.toFixed(0)} ms; in 0.2, ${before.toFixed(0)} ms`)
  },

  hooks: async () => {
    await againstNode(...hookRows(""), ["A hook that only reads its input", null, timed.emptyHook])
    await againstNode(["A tool hook with nothing to do, 10 MB payload", null, () => timed.idleToolHook(session, 1e7)])
  },

  timeline: async () => {
    const long = await finishedSession("The talkative session", {
      run: "echo c > c.txt && git add . && git commit -qm c"
    })
    timed.addEvents(long, 100_000)
    await againstNode(...hookRows(", 100,000 timeline events", long))
    await json("session", "close", long.id, "--force")
  },

  ls: async () => {
    for (const [count, target] of [
      [10, 3],
      [1000, 6]
    ]) {
      const remove = timed.addRecords(session, count - (await json("session", "ls")).length)
      await againstNode([`\`ls\`, ${count.toLocaleString("en")} sessions`, target, timed.ls])
      if (count === 1000) report("Peak memory of that `ls`", await timed.peakMemory("session", "ls"), "MB", 100, "")
      remove()
    }

    const closed = await finishedSession("The closed session")
    await json("session", "close", closed.id)
    const removals = [timed.addArchives(closed, 9999), timed.addRecords(session, 9)]
    await againstNode(
      ["`ls`, 10 sessions and 10,000 closed ones", 3, timed.ls],
      ["`ls --closed`, 10,000 sessions", null, timed.lsClosed]
    )
    const removeMore = timed.addRecords(session, 990)
    await againstNode(["`ls`, 1,000 sessions and 10,000 closed ones", 6, timed.ls])
    removeMore()
    await world.sh("git remote add origin . && git fetch -q origin main")
    await againstNode(["`ls`, 10 sessions in a repository with a remote", 4, timed.ls])
    await world.sh("git remote remove origin && rm -rf .git/refs/remotes")
    for (const remove of removals) remove()
  },

  dashboard: async () => {
    const remove = timed.addRecords(session, 1000 - (await json("session", "ls")).length)
    for (const [page, ms] of Object.entries(await timeBoard(world, timed, session, 1000, rounds)))
      report(`The ${page} shows a change, 1,000 sessions`, ms, "ms", 1000, "")
    remove()
  },

  commands: async () => {
    const bare = await bareThread()
    await againstNode(
      ["Idle `send`, until the model has it", 6, () => timed.send(session)],
      ["A bare script doing the same", null, () => timed.bareSend(bare, client)],
      ["`new` with a warm server, until the model has it", 12, timed.launch]
    )
    await againstNode(["`resume` with a warm server", 10, () => timed.resume(session)])
    const peaks = [
      await timed.peakMemory("session", "new", "Peak", "--wait"),
      await timed.peakMemory("session", "send", session.id, "Peak", "--wait")
    ]
    report("Peak memory of `new` and `send`", Math.max(...peaks), "MB", 100, "")
    const resident = () => world.processes().filter(({ command }) => !command.includes("app-server"))
    // The supervisor exits a moment after the last turn has ended.
    await pause(3000)
    report("Resident processes beside Codex's server", resident().length, "processes", 0, "")
  },

  slot: async () =>
    reportInN("A slot frees, until the model has the next task", 15, await timeHandover(world.entry, rounds)),

  queue: async () => reportInN("Queuing a task behind 1,000 others", 5, await timeQueuing(world.entry, rounds, 1000)),

  backlog: async () => {
    for (const size of [100, 1000]) {
      const targets = size === 1000 ? { import: 60, report: 15 } : {}
      for (const time of [timeEvening, timeMorning]) {
        const { N, ...commands } = await time(world.entry, Math.ceil(rounds / 2), size)
        for (const [name, spex] of Object.entries(commands))
          reportInN(`\`${name}\`, ${size.toLocaleString("en")} tasks`, targets[name] ?? null, { N, spex })
      }
    }
  },

  notify: async () => {
    for (const [what, ms] of Object.entries(await timeNotify(world.entry, rounds)))
      report(`\`notify\` hears of ${what}`, ms, "ms", 1000, "")
  },

  supervisor: async () => {
    const { megabytes, percent, calls } = await weighSupervisor(world.entry, rounds, 10)
    report("The supervisor's resident memory, 10 turns running", megabytes, "MB", 80, "")
    report("Its share of one core", percent, "%", 1, `${calls} tool calls in ${rounds} s`)
  },

  night: async () =>
    report(
      "The supervisor's peak memory through a queue of 100",
      await weighThroughQueue(world.entry, 100),
      "MB",
      100,
      ""
    ),

  large: async () => {
    const large = await openWorld(world.entry)
    try {
      await large.sh(largeRepository)
      const timedThere = subjectsOf(large)
      const ms = await interleave(Math.ceil(rounds / 3), {
        N: timed.node,
        git: timedThere.addWorktree,
        spex: timedThere.launch
      })
      report(
        "`new` with 50,000 files and 10,000 refs, against `git worktree add` plus 12.1 N",
        ms.spex / (ms.git + 12.1 * ms.N),
        "x",
        1.5,
        `${ms.spex.toFixed(0)} ms; git ${ms.git.toFixed(0)} ms; N = ${ms.N.toFixed(0)} ms`
      )
    } finally {
      await large.close()
    }
  },

  history: async () => {
    const [long, bare] = [await finishedSession("The long session"), await bareThread()]
    // Its history is made with the hooks off, and `send` then loads it with them on.
    for (const method of ["thread/archive", "thread/unarchive"]) await client.call(method, { threadId: long.nativeId })
    await client.call("thread/resume", {
      threadId: long.nativeId,
      excludeTurns: true,
      sandbox: "workspace-write",
      config: noHooks
    })
    await Promise.all([age(long.nativeId, 1000), age(bare, 1000)])
    for (const verb of ["stop", "resume"]) await json("session", verb, long.id)
    await againstNode(
      ["Idle `send`, 1,000 turns of history", 11, () => timed.send(long)],
      ["A bare script, 1,000 turns of history", null, () => timed.bareSend(bare, client)]
    )
  },

  check: async () => {
    for (const manager of Object.keys(installs)) {
      for (const [packages, tests] of [
        [30, 20],
        [200, 60]
      ]) {
        const ms = await timeCheck(world.entry, Math.min(rounds, 5), { manager, packages, tests })
        const work = `\`spex check\` with ${manager}, ${packages} packages and ${tests} test files`
        if (ms === null) console.log(`| ${work} | | | Not timed, as there is no ${manager} on PATH |`)
        else
          report(work, ms.spex / ms.shell, "x", 1.2, `${ms.spex.toFixed(0)} ms; in the shell ${ms.shell.toFixed(0)} ms`)
      }
    }
  },

  train: async () => {
    const [now, before] = await Promise.all([timeTrain(world.entry, 10), timeTrain(lastRelease(), 10)])
    const detail = `${now.toFixed(0)} s; in 0.2, ${before.toFixed(0)} s`
    report("100 tasks land with a 10-second check, against 0.2", now / before, "x", 0.4, detail)
  },

  scale: async () => {
    for (let n = 0; n < 2000; n++)
      world.write(
        `${world.repo}/.spec/area-${n % 40}/node-${n}/spec.md`,
        `---\ntitle: Node ${n}\ncode: src/part-${n}/**\n---\nIt does part ${n}.\n`
      )
    await world.sh("git add .spec && git commit -qm specs")
    const large = await finishedSession("The session with specs", {
      run: "echo b > b.txt && git add . && git commit -qm b"
    })
    await againstNode(
      ["An edit's hook, 2,000 spec nodes", null, () => timed.editHook(large, "src/other.ts")],
      hookRows(", 2,000 spec nodes", large)[2]
    )
    await world.sh("git rm -rq .spec && git commit -qm 'no specs'")

    model.on("Live session", [() => new Promise(() => {})])
    for (let n = 0; n < 100; n++) await json("session", "new", `Live session ${n}`)
    await againstNode(...hookRows(", 100 live sessions"), ["`ls`, 100 live sessions", 8, timed.ls])
  }
}

try {
  const codexVersion = await world.sh("codex --version")
  console.log(
    `Node ${process.version}, ${codexVersion}, ${cpus().length} cores of ${cpus()[0].model}; medians of ${rounds} rounds\n`
  )
  console.log("| Work | Measured | Target | Times |\n| --- | --- | --- | --- |")
  for (const name of flags.only?.split(",") ?? Object.keys(groups)) await groups[name]()
  console.log(`\n${missed === 0 ? "Every target was met." : `Targets missed: ${missed}.`}`)
} finally {
  client.close()
  await world.close()
}
