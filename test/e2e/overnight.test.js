// A night's backlog on real Codex and real Claude Code. After the tasks are queued, the test runs no spex command.

import { readFileSync } from "node:fs"
import { expect, it } from "vitest"
import { textOf } from "../../src/layers/demo/scripted-model.ts"
import { describeWith } from "../support/needs.js"
import { done, hold, testProject } from "../support/project.js"
import { killSupervisor, listenForNotifications, storedRecord } from "../support/supervisor.js"

const night = { timeout: 500_000, interval: 250 }

/** A turn that was cut short plays a step again, so each can be repeated. */
const writes = (file, text = file) => [
  { run: `echo '${text}' > ${file} && git add -A && git commit -q --allow-empty -m 'Write ${file}'` },
  done(`Wrote ${file}.`, "merge")
]

describeWith(["bwrap", "socat"], "a backlog left overnight", () => {
  it("lands eleven of twelve tasks through a rate limit, a failed check, a conflict and two kills", {
    timeout: 600_000
  }, async () => {
    const project = await testProject({ harness: "codex,claude" })
    const config = { check: "! grep -l BROKEN *.txt", maxActive: 3, retry: { attempts: 3, delaySeconds: 0.2 } }
    project.write(`${project.repo}/spex.json`, JSON.stringify(config))
    const notified = listenForNotifications(project)
    await project.sh("git add -A && git commit -qm 'Set spex up'")

    const [first, second, third, later] = [1, 2, 3, 4].map(() => hold())
    let wasLimited = false
    const limitOnce = () => {
      if (wasLimited) return { run: "true" }
      wasLimited = true
      return { fail: { status: 429, type: "rate_limit_error" } }
    }
    project.model.on("it conflicts with", [{ run: "git merge main" }, ...writes("shared.txt", "one and two")])
    project.model.on("ended with exit code", writes("five.txt", "mended"))
    const claude = ["--launcher", "claude-headless"]
    const ids = []
    const queue = async (script, ...flags) => {
      const session = await project.start(`Task number ${ids.length + 1}.`, script, "--finish", "land", ...flags)
      ids.push(session.id)
      return session
    }

    await queue([first.step, ...writes("shared.txt", "one")])
    await queue([second.step, ...writes("shared.txt", "two")], ...claude)
    await queue([third.step, ...writes("three.txt")], ...claude)
    const fourth = await queue([limitOnce, ...writes("four.txt")])
    expect(fourth).toMatchObject({ status: "queued", waitingFor: { kind: "slot" } })
    await queue(writes("five.txt", "BROKEN"), ...claude)
    const sixth = await queue([{ run: "cp four.txt six.txt" }, ...writes("six-ran.txt")], "--after", ids[3])
    expect(sixth.waitingFor).toMatchObject({ kind: "session", sessions: [ids[3]] })
    await queue(
      [{ run: "cat six.txt five.txt > seven.txt" }, ...writes("seven-ran.txt")],
      "--after",
      ids[5],
      "--after",
      ids[4],
      ...claude
    )
    await queue([later.step, ...writes("eight.txt")])
    for (const name of ["nine", "ten", "eleven"]) await queue(writes(`${name}.txt`), "--after", ids[7])
    await queue([{ spex: "session ask --note 'Which database?'" }])
    expect(await project.sh(`ls ${project.stateDir()}/worktrees | wc -l`)).toBe("3")

    const records = () => ids.map((id) => storedRecord(project, { id }))
    let mostAtOnce = 0
    const sampler = setInterval(() => {
      const active = records().filter(({ status }) => status === "active")
      // Records are read one after another, so only those that are still active afterwards were so all at once.
      const together = active.filter(({ id, revision }) => storedRecord(project, { id }).revision === revision)
      mostAtOnce = Math.max(mostAtOnce, together.length)
    }, 100)
    try {
      await Promise.all([first.reached, second.reached, third.reached])
      await killSupervisor(project)
      for (const gate of [first, second, third]) gate.release()
      await later.reached
      // The scripted model doesn't run a command again that a kill has cut short, so Codex's other turns end first.
      const othersEnded = (all) => [0, 3, 5].every((index) => all[index].landed) && all[11].status === "asking"
      await expect.poll(() => othersEnded(records()), night).toBe(true)
      expect(project.heard("was cut short").join()).toMatch(/was cut short.*429/)
      process.kill(-JSON.parse(readFileSync(`${project.stateDir()}/server/receipt.json`, "utf8")).pid, "SIGKILL")
      later.release()

      const standing = () => records().map(({ landed, status, note }) => (landed ? "landed" : `${status}: ${note}`))
      const ownProcesses = () => project.processes().filter(({ command }) => command.includes("spex.cjs"))
      await expect
        .poll(() => records().every(({ status }) => status !== "active") && ownProcesses().length === 0, night)
        .toBe(true)
      expect(standing()).toEqual([...Array(11).fill("landed"), "asking: Which database?"])
    } finally {
      clearInterval(sampler)
    }

    expect(mostAtOnce).toBe(3)
    expect(await project.sh("cat shared.txt seven.txt; git status --porcelain")).toBe("one and two\nfour.txt\nmended")
    expect(notified().filter(({ status }) => status === "asking" || status === "error")).toMatchObject([
      { id: ids[11], note: "Which database?" }
    ])
    for (const { input } of project.model.requests) {
      const prompts = input
        .filter(({ role }) => role === "user")
        .flatMap((item) => textOf(item).match(/^Task number/gm) ?? [])
      expect(prompts.length).toBeLessThanOrEqual(1)
    }
    const said = project.model.requests.flatMap(({ input }) => input.map(textOf))
    for (const cause of ["429", "The Codex server ended"]) {
      expect(
        said.some((text) => text.includes("was cut short") && text.includes(cause)),
        cause
      ).toBe(true)
    }

    const report = await project.json(["session", "report", "--since", "1h"])
    expect(report.landed.map(({ check, usage }) => [check.passed, usage.totalTokens > 0])).toEqual(
      Array(11).fill([true, true])
    )
    expect(report).toMatchObject({ needsYou: [{ id: ids[11], reason: "Which database?" }], working: [], paused: null })
  })
})
