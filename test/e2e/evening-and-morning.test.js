// A backlog is imported and lands, and the user reads it, takes some back and tidies up, with real git and real agents.

import { expect, it } from "vitest"
import { describeWith } from "../support/needs.js"
import { commit, done, entry, hold, testProject } from "../support/project.js"

it("imports a list, shows what landed whether open or closed, and takes it back", async () => {
  const project = await testProject({ sandbox: false })
  const { model, repo, write, sh, json, spex, fails } = project
  const text = async (...args) => (await spex(["session", ...args])).stdout
  write(`${repo}/spex.json`, JSON.stringify({ check: "true", maxActive: 2 }))
  await sh("echo main > .gitignore; git add -A && git commit -qm 'Set up'")
  const gate = hold(commit("limits.txt", "down"))
  model.on("Limit uploads", [{ run: "cp /bin/true main" }, commit("limits.txt", "up"), done("Limited.", "merge")])
  model.on("Limit downloads", [gate.step, done("Done, but not tried over HTTP/2.", "merge")])
  model.on("it conflicts with", [
    { run: "git merge main" },
    commit("limits.txt", "both"),
    done("Resolved the conflict.", "merge")
  ])
  model.on("Document them", [commit("one.md"), commit("two.md"), done("Documented.", "merge")])
  const list =
    "\ufeff- [ ] Limit uploads\r\n- [ ] Limit downloads\r\n  To 50 MB.\r\n- [ ] Document them\r\n  after: downloads\r\n"
  const importing = (...flags) => json(["session", "import", "-", "--finish", "land", ...flags], { input: list })
  expect([await importing("--dry-run"), await json(["session", "ls"])]).toMatchObject([
    [{}, { prompt: "Limit downloads\nTo 50 MB." }, {}],
    []
  ])
  const [uploads, downloads, documents] = await importing()
  await Promise.all([project.wait(uploads), gate.reached])
  gate.release()
  await project.wait(documents)

  expect(await sh("git log --format=%B")).toMatch(/not tried over HTTP\/2\.\n\nResolved the conflict\./)
  expect(await text("report")).toMatch(
    /Limit downloads +\(on main as \w{7}, 1 file, \+1 -1\)\n +Done, but not tried over HTTP\/2\. Then: Resolved.*\n +Sent back once/
  )
  expect(await text("log", downloads.id)).toMatch(/spex\n +Your work did not land/)
  expect(await text("review", downloads.id, "--diff")).toMatch(/-up\n\+both.*spex session revert/s)
  expect((await fails(["session", "revert", uploads.id])).message).toContain('"Limit downloads"')

  expect(await json(["session", "close", "--landed"])).toHaveLength(3)
  expect((await json(["session", "review", "document", "--diff"])).files).toMatchObject([
    { path: "one.md" },
    { path: "two.md" }
  ])
  expect(await json(["session", "revert", downloads.id])).toMatchObject({
    checked: true,
    dependents: [{ title: "Document them" }]
  })
  expect([
    await sh("cat limits.txt; git status --short"),
    (await fails(["session", "revert", downloads.id])).tag
  ]).toEqual(["up", "AlreadyReverted"])
  const states = async () => (await json(["session", "ls", "--closed"])).map(({ phase }) => phase.name)
  await sh("git revert --no-edit HEAD~1")
  expect(await states()).toEqual(["landed", "reverted", "reverted"])
  await sh("git revert --no-edit HEAD")
  expect(await states()).toEqual(["landed", "reverted", "landed"])
  expect(await text("report")).toMatch(/Reverted by \w{7}/)
  expect([(await json(["session", "prune", "--all"])).spared, await importing()]).toEqual([[], []])
})

describeWith(["bwrap", "socat"], "with both agents", () => {
  it("hands a session from each to the other, and lands a failed one's work from a new session", async () => {
    const project = await testProject({ harness: "codex,claude" })
    const { model, sh, json, heard } = project
    const refusal = { fail: { status: 400, type: "invalid_request_error" } }
    const first = await project.start(
      "Write the three files.",
      [commit("a.txt"), { run: "echo loose > b.txt" }, { spex: "session ask --note 'Stuck on b.'" }],
      "--wait"
    )
    const handOver = async (launcher, script) => {
      model.on("You are taking this task over from another agent", script)
      await json(["session", "retry", first.id, "--launcher", launcher])
      await project.spex(["session", "wait", first.id])
      return project.show(first)
    }
    const second = await handOver("claude-headless", [{ run: "git add b.txt && git commit -qm b" }, done("Did b.")])
    expect(second).toMatchObject({ launcher: "claude-headless", note: "Did b.", worktree: first.worktree })
    expect(await handOver("codex-headless", [commit("c.txt"), refusal])).toMatchObject({ status: "error" })
    expect(heard("taking this task over").join("\n")).toMatch(/Write the three files\..*> Stuck on b\.\n>\s+> Did b\./s)
    const commands = (await json(["session", "log", first.id, "--full"])).filter(({ kind }) => kind === "command")
    expect(commands.map(({ text }) => text).join("\n")).toMatch(/a\.txt.*git add b\.txt.*c\.txt/s)

    const next = await project.start(
      "Finish it.",
      [commit("d.txt"), done("All there.", "merge")],
      "--base",
      first.id,
      "--wait"
    )
    expect(await json(["session", "merge", next.id])).toMatchObject({ base: "main" })
    expect(await sh("cat a.txt b.txt c.txt d.txt")).toBe("a.txt\nloose\nc.txt\nd.txt")
  })

  it("says which of Claude Code's commands is running, was interrupted or failed, also once it is closed", async () => {
    const project = await testProject({ harness: "claude" })
    const session = await project.start("Take a while.", [{ run: "exit 3" }, { run: "touch began; sleep 600" }])
    const states = async () =>
      (await project.json(["session", "log", session.id, "--full"])).flatMap(({ state }) => state ?? [])
    await expect.poll(states, { interval: 500 }).toEqual(["failed", "running"])
    await project.json(["session", "interrupt", session.id])
    await project.json(["session", "close", session.id, "--force"])
    expect(await states()).toEqual(["failed", "interrupted"])
  })

  it("serves tools to the user's own agent, and none to a worker", async () => {
    const project = await testProject({ harness: "codex,claude" })
    const { model, env, repo, root, json, exec, heard } = project
    // The server is the user's own, and keeps their rights in a session too.
    project.write(
      `${root}/serve`,
      `cd ${repo} && SPEX_HOME=${env.SPEX_HOME} CODEX_HOME=${env.CODEX_HOME} exec node ${entry} mcp\n`
    )
    await project.sh(`codex mcp add spex -- sh ${root}/serve; claude mcp add --scope user spex -- sh ${root}/serve`)
    project.editCodexConfig("[mcp_servers.spex]", '$&\ndefault_tools_approval_mode = "approve"')
    project.write(
      `${repo}/spex.local.json`,
      JSON.stringify({ launchers: { free: { harness: "codex-headless", sandbox: "danger-full-access" } } })
    )
    const agents = {
      codex: [["codex", "exec"], (tool, input) => ({ namespace: "mcp__spex", tool, input })],
      claude: [["claude", "--allowedTools=mcp__spex", "-p"], (tool, input) => ({ tool: `mcp__spex__${tool}`, input })]
    }
    for (const [name, [argv, call]] of Object.entries(agents)) {
      model.on(`Chore from ${name}`, [call("queue", { prompt: "From a worker" }), done("Did the chore.")])
      model.on(`Ask spex, ${name}`, [
        call("queue", { prompt: "Rash", finish: "land" }),
        call("queue", { prompt: "Rash", launcher: "free" }),
        call("queue", { prompt: `Chore from ${name}`, launcher: `${name}-headless` }),
        call("review", { session: `chore ${name}` }),
        call("report", {})
      ])
      expect((await exec([...argv, `Ask spex, ${name}`])).exitCode).toBe(0)
      expect(heard(`Ask spex, ${name}`).join("\n")).toMatch(/more rights than usual.*obstacles.*needsYou/s)
      expect(await json(["session", "wait", `chore ${name}`])).toMatchObject({ note: "Did the chore." })
    }
    const launched = (await json(["session", "ls"])).filter(({ origin }) => origin === "dispatched")
    expect(launched.map(({ title }) => title)).toEqual(["Chore from codex", "Chore from claude"])
  })
})
