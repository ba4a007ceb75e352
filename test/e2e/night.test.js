// Twenty tasks on real Codex and real Claude Code, with every trouble at once. After they are queued, the test runs no
// spex command, and only does what a user might in their own checkout.

import { readFileSync } from "node:fs"
import { createServer } from "node:http"
import { expect, it, onTestFinished } from "vitest"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { done, hold, testProject } from "../support/project.js"
import { listenForNotifications, storedRecord } from "../support/supervisor.js"

const night = { timeout: 400_000, interval: 250 }

const writes = (file, text = file) => [
  { run: `echo '${text}' >> ${file} && git add -A && git commit -qm 'Write ${file}'` },
  done(`Wrote ${file}.`, "merge")
]

describeWith(claudeNeeds, "a night with every trouble", () => {
  it("lands each task that can land, says truly why the others can't, and blames no worker wrongly", async () => {
    const project = await testProject({ harness: "codex,claude" })
    const { repo, model } = project
    // The check can keep nothing between runs, so the flake asks a server that fails it once.
    let flakes = 0
    const flaky = createServer((_, response) => response.writeHead(flakes++ === 0 ? 500 : 200).end())
    await new Promise((listening) => flaky.listen(0, "127.0.0.1", listening))
    onTestFinished(() => flaky.close())
    const host = `127.0.0.1:${flaky.address().port}`
    project.write(
      `${repo}/test.sh`,
      `[ ! -e hang.txt ] || sleep 1000
[ -e mended.txt ] || { echo 'the base is red'; exit 1; }
[ ! -e flaky.txt ] || node -e 'http.get("http://${host}", (reply) => process.exit(reply.statusCode === 200 ? 0 : 1))'\n`
    )
    const config = {
      setup: "[ ! -e hang-setup ] || sleep 1000",
      check: "sh test.sh",
      maxActive: 3
    }
    // A session keeps the limits that were set as it was queued, so a busy machine cuts no other task short.
    const limits = { setup: { checkMinutes: 0.1 }, hang: { checkMinutes: 0.1 }, silent: { stallMinutes: 0.15 } }
    const configure = (more) => project.write(`${repo}/spex.json`, JSON.stringify({ ...config, ...more }))
    configure()
    const notified = listenForNotifications(project, { hosts: [host] })
    await project.sh(
      "touch list.txt; git add -A; git commit -qm 'Set spex up'; git checkout -qb slow; touch hang-setup; git add -A; git commit -qm Slow; git checkout -q main"
    )

    const tasks = {}
    onTestFinished(async () => {
      for (const task of Object.values(tasks).filter((one) => storedRecord(project, one).approval))
        await project.json(["session", "stop", task.id])
    })
    const queue = async (name, script, ...flags) => {
      const launcher = Object.keys(tasks).length % 2 === 0 ? "codex-headless" : "claude-headless"
      configure(limits[name])
      tasks[name] = await project.start(`Task ${name}.`, script, "--finish", "land", "--launcher", launcher, ...flags)
    }
    const [dusk, mending, silence] = [hold(), hold(), hold()]
    const keepBoth = "git merge main; sed -i '/^[<=>]\\{7\\}/d' list.txt; git commit -qam Merge"
    model.on("it conflicts with", [{ run: keepBoth }, done("Resolved.", "merge")])
    model.on("was cut off at the limit", [{ spex: "session ask --note 'My test hangs. May I drop it?'" }])
    model.on("showed no sign of life", [silence.step])
    const appending = ["a1", "a2", "a3", "a4", "a5", "a6"]
    const [plain, asking] = [
      ["p1", "p2", "p3", "p4", "p5", "p6"],
      ["q1", "q2", "q3"]
    ]

    for (const name of appending.slice(0, 3)) await queue(name, [dusk.step, ...writes("list.txt", name)])
    for (const name of asking) await queue(name, [{ run: "touch /etc/x", escalate: "It is outside." }])
    await queue("mend", [mending.step, ...writes("mended.txt")])
    await queue("setup", [], "--base", "slow")
    await queue("silent", [silence.step])
    await queue("hang", writes("hang.txt"), "--after", tasks.mend.id)
    await queue("flaky", writes("flaky.txt"), "--after", tasks.mend.id)
    for (const name of appending.slice(3)) await queue(name, writes("list.txt", name))
    for (const name of plain) await queue(name, writes(`${name}.txt`))
    expect(Object.keys(tasks)).toHaveLength(20)

    const record = (name) => storedRecord(project, tasks[name])
    dusk.release()
    await expect.poll(() => notified().filter(({ waitingFor }) => waitingFor?.kind === "base").length, night).toBe(1)
    mending.release()
    await expect.poll(() => record("mend").phase.name, night).toBe("landed")

    // The user commits, and then rewrites all of the night's history so far in a rebase that stops for a while.
    const asUser = (script) =>
      expect.poll(async () => (await project.exec(["sh", "-ec", script])).exitCode, night).toBe(0)
    await asUser("echo mine > mine.txt; git add mine.txt; git commit -qm Mine")
    await asUser("GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi --force-rebase slow~")
    await new Promise((paused) => setTimeout(paused, 4000))
    await asUser("git rebase --continue")

    const landing = ["mend", "flaky", ...appending, ...plain]
    const isOver = ({ status, phase }) => status === "asking" || status === "error" || phase.name === "landed"
    await expect.poll(() => Object.keys(tasks).filter((name) => !isOver(record(name))), night).toEqual([])
    silence.release()

    const { landed, needsYou, working } = await project.json(["session", "report"])
    const named = (entries) => Object.fromEntries(entries.map((entry) => [entry.title.slice(5, -1), entry]))
    expect([Object.keys(named(landed)).sort(), working], JSON.stringify(needsYou.map(({ reason }) => reason))).toEqual([
      landing.sort(),
      []
    ])
    expect(named(needsYou)).toMatchObject({
      ...Object.fromEntries(asking.map((name) => [name, { phase: { cause: "approval" } }])),
      setup: { status: "error", reason: expect.stringContaining("cut off at the limit of 0.1 minutes") },
      silent: { phase: { cause: "stalled" } },
      hang: { reason: "My test hangs. May I drop it?" }
    })
    expect(readFileSync(`${repo}/list.txt`, "utf8").split("\n").slice(0, -1).sort()).toEqual(appending)
    expect(await project.sh("git status --porcelain; cat mine.txt; ls hang.txt 2>/dev/null || true")).toBe("mine")
    for (const [name, { id }] of Object.entries(tasks)) {
      const events = readFileSync(`${project.stateDir()}/runs/${id}/timeline.jsonl`, "utf8")
        .trim()
        .split("\n")
        .map(JSON.parse)
      const blamed = events.filter(({ type, conflicts }) => type === "sentBack" && conflicts.length === 0)
      expect(blamed, name).toHaveLength(name === "hang" ? 1 : 0)
    }
    expect([flakes > 1, notified().filter(({ waitingFor }) => waitingFor?.kind === "base").length]).toEqual([true, 1])
  })
})
