import { existsSync, readFileSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { commit, defaultModel, done, hold, openProject } from "../support/project.js"
import { storedRecord } from "../support/supervisor.js"

const ask = (title, options) => ({ tool: "request_user_input_async", input: { questions: [{ title, options }] } })
const sleep = { namespace: "clock", tool: "sleep", input: { duration_ms: 3_600_000 } }

describe("under the default model's name", () => {
  let project
  beforeAll(async () => {
    project = await openProject({ modelName: defaultModel() })
    project.write(`${project.repo}/spex.local.json`, JSON.stringify({ notify: `cat >> ${project.root}/notified` }))
    project.write(`${project.root}/notified`, "")
  })
  afterAll(() => project.close())

  const act = (verb, { id }, ...flags) => project.json(["session", verb, id, ...flags])
  const notified = ({ id }) =>
    readFileSync(`${project.root}/notified`, "utf8")
      .split("\n")
      .flatMap((line) => (line.includes(id) ? [JSON.parse(line).status] : []))
  const touch = (name) => ({ run: `touch ${project.home}/${name}`, escalate: "It lies outside" })

  it("a worker commits, is sent back by the Stop gate, declares and lands", async () => {
    project.model.on("You have not said", [done("added it", "merge")])
    const session = await project.start("Add a file", [commit("a.txt"), { say: "Finished." }], "--wait")
    project.model.on("You have not said", [])
    expect(session).toMatchObject({ status: "awaiting", proposal: "merge", note: "added it" })
    expect(project.model.requests.at(-1).input.map(({ type }) => type)).toContain("custom_tool_call_output")
    expect(storedRecord(project, session).outbox).toEqual([])
    await act("merge", session, "--close")
    expect(await project.sh("cat a.txt")).toBe("a.txt")
  })

  it("a question that doesn't pause the turn reads asking, and approve, deny and send each answer one", async () => {
    const session = await project.start("Pick a store", [ask("Which store?", ["Postgres", "SQLite"]), sleep])
    expect(await project.wait(session)).toMatchObject({
      status: "asking",
      note: expect.stringContaining("Answer needed: Which store?\n- Postgres\n- SQLite")
    })
    expect((await project.fails(["session", "approve", session.id])).message).toContain("--answer")

    project.model.on("DuckDB", [ask("Which port?"), { run: "true" }, sleep])
    expect((await act("approve", session, "--answer", "DuckDB")).status).toBe("active")
    expect((await project.wait(session)).note).toMatch(/^Answer needed: Which port\?\n/)

    project.model.on("your own judgement", [ask("Which host?"), sleep])
    await act("deny", session)
    expect((await project.wait(session)).note).toMatch(/^Answer needed: Which host\?\n/)

    expect(await project.send(session, "The local one", [done("set up")], "--wait")).toMatchObject({ note: "set up" })
    expect((await act("log", session)).map(({ text }) => text)).toContain("DuckDB")
    await expect.poll(() => notified(session)).toEqual(["asking", "asking", "asking", "awaiting"])
  })

  it("an answer that the busy agent hasn't read yet doesn't bring the question back", async () => {
    const gate = hold()
    const session = await project.start("Ask and work on", [ask("Tabs?"), gate.step])
    await gate.reached
    expect((await project.show(session)).status).toBe("asking")
    await project.send(session, "Spaces", [done("spaced")])
    expect(await project.show(session)).toMatchObject({ status: "active", note: null, requests: [] })
    gate.release()
    expect((await project.wait(session)).note).toBe("spaced")
  })

  it("a sub-agent is a row with its task and then its result, and shows in the log", async () => {
    const child = hold({ say: "Found three." })
    project.model.on("Count the callers", [child.step])
    const script = [{ spawn: "Count the callers", name: "count_callers" }, done("delegated")]
    const session = await project.start("Delegate counting", script, "--wait")
    await child.reached
    const rows = async () => (await act("children", session)).rows
    expect(await rows()).toMatchObject([
      { status: "running", summaryText: "count_callers", parentToolCallId: expect.any(String) }
    ])
    const { stdout } = await project.spex(["session", "log", session.id, "--full"])
    expect(stdout).toContain("sub-agent count_callers started")
    child.release()
    await expect.poll(rows).toMatchObject([{ status: "success", summaryText: "Found three." }])
    await act("stop", session)
    expect(await rows()).toHaveLength(1)
  })

  it("a sub-agent's request after its parent has declared reads asking, until interrupt ends it", async () => {
    const child = hold(touch("late"))
    project.model.on("Ask late", [child.step])
    const session = await project.start("Leave one behind", [{ spawn: "Ask late" }, done("parent over")], "--wait")
    child.release()
    await expect.poll(() => notified(session)).toEqual(["awaiting", "asking"])
    expect((await project.json(["session", "ls"])).find(({ id }) => id === session.id)).toMatchObject({
      status: "asking",
      note: `Approval needed: touch ${project.home}/late\nReason: It lies outside\nAsked by a sub-agent.`
    })
    expect(await act("interrupt", session)).toMatchObject({ status: "awaiting", note: "parent over", approval: null })
    expect((await act("children", session)).rows).toMatchObject([{ status: "cancelled" }])
    expect(existsSync(`${project.home}/late`)).toBe(false)
  })

  it("a parent that declares while its sub-agent waits goes on asking, and is ready once that is answered", async () => {
    const parent = hold(done("parent over"))
    project.model.on("Ask early", [touch("early")])
    const session = await project.start("Finish first", [{ spawn: "Ask early" }, parent.step])
    await expect.poll(() => notified(session)).toEqual(["asking"])
    parent.release()
    await expect.poll(() => project.threadState(session)).toBe("idle")
    expect((await project.wait(session)).status).toBe("asking")
    expect(await act("approve", session)).toMatchObject({ status: "awaiting", note: "parent over" })
    await expect.poll(() => existsSync(`${project.home}/early`)).toBe(true)
    expect(await project.show(session)).toMatchObject({ status: "awaiting", note: "parent over" })
  })
})
