import { readFileSync, writeFileSync } from "node:fs"
import { expect, it } from "vitest"
import { done, hold, testProject } from "../support/project.js"

it.each([
  ["after its text and before its id", 1],
  ["before its text", 0]
])("gives Codex a message once when the server was killed %s", async (_, linesKept) => {
  const project = await testProject({ sandbox: false })
  const session = await project.start("The first task", [done("first")], "--wait")
  const gate = hold()
  await project.send(session, "The second task", [gate.step])
  await gate.reached
  await project.killServer()

  // Codex's index of items is made again from the file.
  const home = project.env.CODEX_HOME
  const file = await project.sh(`rm thread_history*; find "$PWD" -name '*${session.nativeId}.jsonl'`, home)
  const lines = readFileSync(file, "utf8").split(/(?<=\n)/)
  const text = lines.findIndex((line) => line.includes("The second task"))
  expect(lines[text + 1]).toContain("client_id")
  writeFileSync(file, lines.slice(0, text + linesKept).join(""))

  project.model.on("The second task", [done("second")])
  await project.json(["session", "resume", session.id])
  expect(await project.send(session, "The third task", [done("third")], "--wait")).toMatchObject({ note: "third" })
  expect(project.heard("The third task").filter((one) => /^The \w+ task$/.test(one))).toEqual(
    ["first", "second", "third"].map((place) => `The ${place} task`)
  )
})
