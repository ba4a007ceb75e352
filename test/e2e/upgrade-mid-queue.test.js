import { cpSync, mkdtempSync, rmSync } from "node:fs"
import { dirname } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { buildRelease } from "../../scripts/lib/install.js"
import { configure } from "../support/landing.js"
import { commit, done, entry, hold, openProject } from "../support/project.js"

it("lands every task of a queue that 0.2.0 was in the middle of, each once, with no command after the upgrade", async () => {
  const folder = mkdtempSync("/var/tmp/spex-")
  const old = buildRelease(folder, 0.2)
  const project = await openProject({ entry: old, harness: "codex,claude" })
  onTestFinished(() => project.close().finally(() => rmSync(folder, { recursive: true })))
  await project.sh("git add -A && git commit -qm 'Set spex up'")
  const check = `until [ -e ${project.root}/go ]; do sleep 0.2; done`
  configure(project, { check, finish: "land", maxActive: 2, retry: { attempts: 2, delaySeconds: 20 } })

  const work = (name) => [commit(`${name}.txt`), done(`Wrote ${name}.`, "merge")]
  const start = (name, script, ...flags) => project.start(`Task ${name}.`, script, ...flags)
  const reaches = (session, fields) => expect.poll(() => project.show(session)).toMatchObject(fields)
  const checking = await start("checking", work("checking"))
  await reaches(checking, { next: "finish" })
  project.model.on("was cut short", work("limited"))
  await reaches(await start("limited", [{ fail: true }]), { waitingFor: { kind: "retry" } })
  const [inCodex, inClaude] = [hold(), hold()]
  const running = await start("codex", [inCodex.step, ...work("codex")])
  await start("claude", [inClaude.step, ...work("claude")], "--launcher", "claude-headless")
  await Promise.all([inCodex.reached, inClaude.reached])
  await project.send(running, "A message for later.", work("later"), "--queue")
  await start("queued", work("queued"))
  await start("follower", work("follower"), "--after", checking.id)

  // The upgrade replaces the files in place, as npm does.
  cpSync(dirname(entry), dirname(old), { recursive: true })
  project.write(`${project.root}/go`, "")
  for (const gate of [inCodex, inClaude]) gate.release()

  const subjects = ["checking", "claude", "codex", "follower", "later", "limited", "queued"].map(
    (one) => `Add ${one}.txt`
  )
  await expect
    .poll(() => project.sh("git log --no-merges --format=%s -- '*.txt' | sort"), { timeout: 180_000, interval: 1000 })
    .toBe(subjects.join("\n"))
  const ended = await project.json(["session", "wait", ...(await project.json(["session", "ls"])).map(({ id }) => id)])
  expect(ended.map(({ phase }) => phase.name)).toEqual(Array(6).fill("landed"))
  expect((await project.json(["session", "report"])).landed).toHaveLength(6)
})
