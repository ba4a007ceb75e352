import { existsSync, readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { done, hold, openProject } from "../support/project.js"

const callTool = (tool, input, namespace) => ({ tool, input, namespace })

describe("approvals on real Codex", () => {
  let project
  beforeAll(async () => {
    project = await openProject()
    const config = `${project.home}/.codex/config.toml`
    const features = "[features]\ndefault_mode_request_user_input = true\nrequest_permissions_tool = true"
    project.write(config, readFileSync(config, "utf8").replace("[features]", features))
    project.write(
      `${project.repo}/spex.local.json`,
      JSON.stringify({ notify: `cat >> ${project.root}/notified; exit 1` })
    )
    project.write(`${project.root}/notified`, "")
  })
  afterAll(() => project.close())

  const outside = (name) => `${project.home}/${name}`
  const touch = (name) => ({ run: `touch ${outside(name)}`, escalate: `It needs ${name}` })
  const patchFor = (name) => `*** Begin Patch\n*** Add File: ${outside(name)}\n+hello\n*** End Patch`
  const addFile = (name) => ({ run: `apply_patch <<'E'\n${patchFor(name)}\nE` })
  const answer = (verb, { id }, ...flags) => project.json(["session", verb, id, ...flags])
  const refused = (verb, { id }, ...flags) => project.fails(["session", verb, id, ...flags])
  const notified = ({ id }) =>
    readFileSync(`${project.root}/notified`, "utf8")
      .split("\n")
      .flatMap((line) => (line.includes(id) ? [JSON.parse(line)] : []))
  const heard = (cue) => project.heard(cue).join("\n")

  it("shows the exact command, answers it and no later one, and notifies once for each", async () => {
    const gate = hold(touch("second"))
    const odd = `touch ${outside("first")} # it's "$odd" \\ ! 長\necho \`true\``
    const session = await project.start("Two escalations", [{ run: odd, escalate: "Why" }, gate.step, done("both")])
    const first = await project.wait(session)
    expect(first).toMatchObject({ status: "asking", note: `Approval needed: ${odd}\nReason: Why` })
    expect((await refused("approve", session, "--answer", "yes")).tag).toBe("BadUsage")
    expect(await answer("approve", session)).toMatchObject({ status: "active", note: null, approval: null })
    await gate.reached
    expect(existsSync(outside("first"))).toBe(true)
    expect((await refused("approve", session)).tag).toBe("NoApprovalPending")

    gate.release()
    await expect.poll(() => notified(session)).toHaveLength(2)
    expect((await refused("approve", session)).message).toContain("not the one that you were shown")
    expect((await refused("approve", session, "--request", first.approval.id)).tag).toBe("NoApprovalPending")
    expect((await answer("deny", session, "--request", notified(session)[1].approval.id)).status).toBe("active")
    expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "both" })
    expect(existsSync(outside("second"))).toBe(false)
    await expect.poll(() => notified(session).map(({ status }) => status)).toEqual(["asking", "asking", "awaiting"])
    expect(notified(session)[0].approval.id).toBe(first.approval.id)
  })

  it("lets one of two simultaneous approvals through, even when the same command is asked again", async () => {
    const append = { run: `echo x >> ${outside("twice")}`, escalate: "Again" }
    const session = await project.start("Same twice", [append, append, done("over")])
    await project.wait(session)
    const runs = await Promise.all([1, 2].map(() => project.spex(["session", "approve", session.id])))
    expect(runs.map(({ exitCode }) => exitCode).sort()).toEqual([0, 6])
    expect((await project.wait(session)).status).toBe("asking")
    expect(readFileSync(outside("twice"), "utf8")).toBe("x\n")
    expect(await answer("interrupt", session)).toMatchObject({ note: "The turn was interrupted.", approval: null })
  })

  it("shows a change and a command's folder, and keeps asking through a steer", async () => {
    const elsewhere = {
      cmd: "touch here",
      workdir: project.home,
      sandbox_permissions: "require_escalated",
      justification: "Why"
    }
    project.write(`${project.home}/.codex/auth.json`, "{}")
    const session = await project.start("Patch outside", [addFile("patched")])
    expect((await project.wait(session)).note).toBe(`Approval needed: ${patchFor("patched")}`)
    const steered = await project.send(session, "Meanwhile", [callTool("exec_command", elsewhere), done("patched")])
    expect(steered.status).toBe("asking")
    await answer("approve", session)
    expect((await project.wait(session)).note).toBe(`Approval needed: touch here\nReason: Why\nIn: ${project.home}`)
    expect(readFileSync(outside("patched"), "utf8")).toBe("hello\n")
    await answer("deny", session)
    expect((await project.wait(session)).note).toBe("patched")
  })

  it("finds a sub-agent's request, also one that outlasts the parent's turn", async () => {
    const [parent, child] = [hold(done("parent over")), hold(addFile("late"))]
    project.model.on("Child needs more", [touch("child"), child.step])
    const session = await project.start("Delegate", [{ spawn: "Child needs more" }, parent.step])
    expect((await project.wait(session)).note).toBe(
      `Approval needed: touch ${outside("child")}\nReason: It needs child\nAsked by a sub-agent.`
    )
    await answer("approve", session)
    await child.reached
    expect(existsSync(outside("child"))).toBe(true)

    parent.release()
    expect((await project.wait(session)).note).toBe("parent over")
    child.release()
    await expect.poll(async () => (await project.show(session)).requests).toHaveLength(1)
    const [{ id, text }] = (await project.show(session)).requests
    expect(text).toBe(`Approval needed: ${patchFor("late")}\nAsked by a sub-agent.`)
    expect(await answer("approve", session, "--request", id)).toMatchObject({ status: "awaiting", note: "parent over" })
    await expect.poll(() => existsSync(outside("late"))).toBe(true)
  })

  it("takes an answer to a question, and grants permissions", async () => {
    const options = ["Postgres", "SQLite"].map((label) => ({ label, description: `Use ${label}` }))
    const session = await project.start("Ask me", [
      callTool("request_user_input", { questions: [{ id: "db", header: "Store", question: "Which one?", options }] }),
      callTool("request_permissions", {
        reason: "To save",
        permissions: { file_system: { write: [outside("granted")] } }
      }),
      { run: `touch ${outside("granted")}/file` },
      done("answered")
    ])
    project.write(`${outside("granted")}/.keep`, "")
    expect((await project.wait(session)).note).toContain("Answer needed: Which one?\n- Postgres: Use Postgres")
    expect((await refused("approve", session)).message).toContain("--answer")
    await answer("approve", session, "--answer", "DuckDB, please")
    expect((await project.wait(session)).note).toContain(outside("granted"))
    expect(heard("Ask me")).toContain("DuckDB, please")
    expect((await project.spex(["session", "log", session.id])).stdout).toContain("Answered: DuckDB, please")
    await answer("approve", session)
    expect((await project.wait(session)).note).toBe("answered")
    expect(existsSync(`${outside("granted")}/file`)).toBe(true)
  })

  it("allows an MCP tool and fills in its form", async () => {
    const config = `${project.home}/.codex/config.toml`
    const before = readFileSync(config, "utf8")
    const args = JSON.stringify([fileURLToPath(new URL("../support/form-server.js", import.meta.url))])
    project.write(
      config,
      `${before}\n[mcp_servers.forms]\ncommand = "${process.execPath}"\nargs = ${args}\nrequired = true\n`
    )
    const session = await project.start("Deploy it", [callTool("deploy", { app: "shop" }, "mcp__forms"), done("out")])
    project.write(config, before)
    expect((await project.wait(session)).note).toMatch(/^Approval needed: .*deploy.*shop/s)
    await expect.poll(() => notified(session)).toHaveLength(1)
    await answer("approve", session, "--request", notified(session)[0].approval.id)
    expect((await project.wait(session)).note).toMatch(
      /^Answer needed: forms: Where to\?\n.*- region \(text, required\)/s
    )
    expect((await refused("approve", session, "--answer", "{}")).message).toContain("with region")
    await answer("approve", session, "--answer", '{"region":"north"}')
    expect((await project.wait(session)).note).toBe("out")
    expect((await project.spex(["session", "log", session.id])).stdout).toContain('Answered: {"region":"north"}')
    expect(JSON.stringify(project.model.requests.at(-1).input)).toContain("form accept north")
    await expect.poll(() => notified(session).map(({ status }) => status)).toEqual(["asking", "asking", "awaiting"])
  })

  it("stops asking for an approval that died with the server", async () => {
    const session = await project.start("Doomed request", [touch("never")])
    await project.wait(session)
    await project.killServer()
    expect(await project.show(session)).toMatchObject({ status: "error", approval: null, requests: [] })
    expect((await refused("approve", session)).tag).toBe("SocketRefused")
    await expect.poll(() => notified(session).map(({ status }) => status)).toEqual(["asking", "error"])
  })
})
