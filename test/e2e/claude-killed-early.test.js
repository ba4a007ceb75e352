import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { done, entry, testProject } from "../support/project.js"

/** A copy of spex whose keeper is killed as it starts, once for each time that the file `doomed` is made. */
const doomedCopy = () => {
  const folder = mkdtempSync("/var/tmp/spex-")
  onTestFinished(() => rmSync(folder, { recursive: true }))
  cpSync(dirname(entry), folder, { recursive: true })
  const die = `if (process.argv[3] === "claude-turn" && require("fs").existsSync(__dirname + "/doomed")) {
    require("fs").rmSync(__dirname + "/doomed")
    process.kill(process.pid, "SIGKILL")
  }`
  writeFileSync(`${folder}/spex.cjs`, readFileSync(entry, "utf8").replace("\n", `\n${die}\n`))
  return folder
}

it("retries a queued turn whose keeper is killed before Claude Code has the message", async () => {
  const folder = doomedCopy()
  const project = await testProject({ harness: "claude", entry: `${folder}/spex.cjs` })
  project.write(`${project.repo}/spex.json`, JSON.stringify({ retry: { attempts: 1, delaySeconds: 0 } }))
  const doom = () => {
    writeFileSync(`${folder}/doomed`, "")
    return done("first")
  }
  let queued
  const isQueued = new Promise((resolve) => (queued = resolve))
  const session = await project.start("The first task", [() => isQueued.then(doom)])
  queued(await project.send(session, "The second task", [done("second")], "--queue"))

  expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "second" })
  const notes = (await project.json(["session", "log", session.id])).map(({ note }) => note)
  expect(notes.join()).toContain("was killed")
  expect(project.heard("The second task").join().split("The second task")).toHaveLength(2)
})
