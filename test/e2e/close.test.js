import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { commit, done, openProject, testProject } from "../support/project.js"

describe("closing", () => {
  let project
  let count = 0
  beforeAll(async () => {
    project = await openProject({ sandbox: false })
  })
  afterAll(() => project.close())

  const worked = (...steps) => project.start(`Job ${++count}.`, [...steps, done("n")], "--wait")
  const close = ({ id }, ...flags) => project.json(["session", "close", id, ...flags])
  const refused = ({ id }, ...flags) => project.fails(["session", "close", id, ...flags])
  const expectGone = async ({ id, worktree }) => {
    expect(
      await project.sh("git for-each-ref refs/heads; ls .git/spex .git/spex-ledgers .git/refs/heads/spex || true")
    ).not.toContain(id.slice(0, 6))
    expect([existsSync(worktree), (await project.show({ id })).closed]).toEqual([false, true])
  }

  it("refuses commits, also after a stop and a resume, and a lone untracked file", async () => {
    const committed = await worked(commit("a.txt"))
    for (const verb of ["stop", "resume"]) await project.json(["session", verb, committed.id])
    expect(await refused(committed)).toMatchObject({
      tag: "UnlandedWork",
      message: expect.stringContaining("1 unlanded commit")
    })
    expect((await project.show(committed)).liveness).toBe("online")

    await project.sh("git config status.showUntrackedFiles no")
    expect((await refused(await worked({ run: "touch 日本.txt" }))).message).toContain("日本.txt")
    await project.sh("git config --unset status.showUntrackedFiles")
    expect((await refused(await worked({ run: "git checkout -q --detach" }, commit("b.txt")))).tag).toBe("UnlandedWork")
  })

  it("refuses edits that git was told not to see, and saves them when forced", async () => {
    for (const flag of ["--skip-worktree", "--assume-unchanged"]) {
      const session = await worked({ run: `git update-index ${flag} README.md; echo precious > README.md` })
      expect((await refused(session)).message).toContain("README.md")
      expect(await project.sh(`git show ${(await close(session, "--force")).rescued[0].ref}:README.md`)).toBe(
        "precious"
      )
    }
    await close(await worked({ run: "git update-index --skip-worktree README.md" }))
  })

  it("says where a repository was when it has been moved from under its sessions", async () => {
    const [session, moved] = [await worked(), `${project.root}/renamed`]
    renameSync(project.repo, moved)
    try {
      for (const [args, cwd] of [
        [["session", "ls"], moved],
        [["init"], moved],
        [["session", "close", session.id], session.worktree]
      ]) {
        expect(await project.fails(args, { cwd })).toMatchObject({
          tag: "RepositoryMoved",
          message: expect.stringContaining(project.repo)
        })
      }
    } finally {
      renameSync(moved, project.repo)
    }
    await close(session)
  })

  it("with --force saves commits, staged, changed and untracked files, and prints how to get them back", async () => {
    const session = await worked(commit("c.txt"), {
      run: "echo staged > c.txt; git add c.txt; echo edited > c.txt; echo new > 'new é.txt'; rm README.md"
    })
    const { stdout } = await project.spex(["session", "close", session.id, "--force"])
    await expectGone(session)
    const rescued = await project.sh(`git gc -q --prune=now; ${stdout.trim().split("\n").at(-1)} >&2; pwd`)
    expect(await project.sh("ls; cat c.txt 'new é.txt'; git show HEAD^1:c.txt HEAD^2:c.txt", rescued)).toBe(
      "c.txt\nnew é.txt\nedited\nnew\nc.txt\nstaged"
    )
  })

  it("never removes the main checkout, by a record that names it or a link to it", async () => {
    const session = await worked()
    const file = project.recordFile(session)
    const record = readFileSync(file, "utf8")
    writeFileSync(file, record.replaceAll(session.worktree, project.repo))
    expect((await refused(session, "--force")).tag).toBe("WorktreeForeign")
    writeFileSync(file, record)

    await project.sh(`mv ${session.worktree} ${project.root}/moved; ln -s ${project.repo} ${session.worktree}`)
    expect((await refused(session, "--force")).tag).toBe("WorktreeForeign")
    await project.sh(`rm ${session.worktree}; mv ${project.root}/moved ${session.worktree}`)
    expect([existsSync(`${project.repo}/README.md`), existsSync(`${session.worktree}/README.md`)]).toEqual([true, true])
  })

  it("finishes the job when the worktree or the branch was deleted by hand, still guarding commits", async () => {
    const [clean, pruned, committed] = [await worked(), await worked(), await worked(commit("d.txt"))]
    await project.sh(
      `rm -rf ${clean.worktree} ${committed.worktree} ${pruned.worktree} .git/spex/${pruned.id.slice(0, 6)}; git branch -qD ${pruned.branch}`
    )
    expect((await refused(committed)).tag).toBe("UnlandedWork")
    const { rescued } = await close(committed, "--force")
    expect(await project.sh(`git show ${rescued[0].ref}:d.txt`)).toBe("d.txt")
    for (const session of [clean, pruned]) await close(session)
    for (const session of [clean, pruned, committed]) await expectGone(session)
  })

  it("closes with the server dead, and from inside the worktree", async () => {
    const session = await worked()
    await project.killServer()
    await project.json(["session", "close", session.id], { cwd: session.worktree })
    await expectGone(session)
  })
})

it("returns to the same number of processes after five sessions with an MCP server and a sub-agent", async () => {
  const project = await testProject({ sandbox: false })
  project.write(
    `${project.root}/mcp.cjs`,
    `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method, params } = JSON.parse(line)
      const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "m", version: "1" } }
      const result = { initialize: hello, "tools/list": { tools: [] } }[method]
      const reply = result ? { result } : { error: { code: -32601, message: "no such method" } }
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }))
    })`
  )
  await project.sh(
    `printf '[mcp_servers.m]\\ncommand = "node"\\nargs = ["${project.root}/mcp.cjs"]\\n' >> "$CODEX_HOME/config.toml"`
  )
  // By default Codex keeps an MCP server running only once one of its tools has been called.
  const config = `${project.env.CODEX_HOME}/config.toml`
  writeFileSync(config, readFileSync(config, "utf8").replace("[features]", "$&\nmcp_lazy_stdio_startup = false"))
  const others = () => project.processes().filter(({ command }) => !command.includes("app-server"))

  const sessions = []
  for (let n = 0; n < 5; n++)
    sessions.push(await project.start(`With MCP ${n}.`, [{ spawn: "Help out" }, done("n")], "--wait"))
  expect(others().length).toBeGreaterThan(0)
  for (const { id } of sessions) await project.json(["session", "close", id])
  await expect.poll(others, { timeout: 20_000 }).toEqual([])
})
