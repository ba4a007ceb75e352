import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, readdirSync, renameSync } from "node:fs"
import { createServer } from "node:http"
import { describe, expect, it, onTestFinished } from "vitest"
import { commit, done, entry, testProject } from "../support/project.js"
import { openTerminal } from "../support/terminal.js"

const proposes = (file, text) => [commit(file, text), done("Done", "merge")]

describe("a day with several sessions", () => {
  it("finds them from anywhere and by their words, and lands and closes several at once", async () => {
    const project = await testProject()
    const { repo, root, json, fails, spex } = project
    const other = `${root}/other`
    await project.sh(`git clone -q . ${other}`)
    await json(["-C", other, "init", "--harness", "codex"])
    const retry = await project.start("Retry failed uploads", proposes("a.txt", "one"), "--wait")
    const limit = await project.start("Limit the size of uploads", proposes("a.txt", "two"), "--wait")
    const menu = await project.start(`Café menu, after ${retry.id.slice(0, 6)}`, proposes("b.txt"), "--wait")
    project.model.on("Elsewhere", [done("Done")])
    const elsewhere = await json(["session", "new", "Elsewhere", "--wait", "-C", root, "-C", "other"])

    const outside = { cwd: root }
    const all = await json(["session", "ls", "--global"], outside)
    expect(all.map(({ id, repository }) => [id, repository])).toEqual([
      [elsewhere.id, other],
      ...[retry, limit, menu].map(({ id }) => [id, repo])
    ])
    expect(new Set(all.map(({ ports }) => ports.first)).size).toBe(4)
    await json(["-C", other, "server", "stop"])
    renameSync(other, `${other}-moved`)
    expect(await spex(["session", "ls", "--global"], outside)).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/^\S+project\nID .*Retry failed uploads/s),
      stderr: expect.stringContaining(`Left out ${other}.`)
    })
    expect((await fails(["-C", "absent", "session", "ls"])).message).toMatch(/absent.*no such folder/)
    const offered = await json(["internal", "complete", "--", "-C", repo, "session", "close", retry.id, ""], outside)
    expect(offered).toHaveLength(3)
    expect(await json(["internal", "complete", "--", "session", "new", "--effort", "xh"])).toEqual(["xhigh\t"])

    expect((await spex(["-C", repo, "session", "path", "UPLOADS retry"], outside)).stdout).toBe(`${retry.worktree}\n`)
    expect(await fails(["session", "path", "uploads"])).toMatchObject({ tag: "AmbiguousSession" })
    expect(await fails(["session", "new", "Task", "--base", "retry"])).toMatchObject({ tag: "UnknownBase" })
    expect(await fails(["session", "merge", "retry", "upl"])).toMatchObject({ tag: "UnknownSession" })
    expect(await fails(["session", "merge", "retry", "limit", "-m", "Both"])).toMatchObject({ tag: "BadUsage" })
    expect(existsSync(`${repo}/a.txt`)).toBe(false)

    const merged = await spex(["--json", "session", "merge", "retry", "limit", "café", retry.id])
    expect([merged.exitCode, JSON.parse(merged.stdout)]).toMatchObject([
      1,
      [
        { id: retry.id, base: "main" },
        { id: limit.id, error: { tag: "MergeConflict" } },
        { id: menu.id, base: "main" }
      ]
    ])
    expect(await spex(["session", "close", "limit", "retry", "menu"])).toMatchObject({
      exitCode: 6,
      stdout: expect.stringMatching(/^\w+ was not closed: .*\nClosed .*\nClosed /s)
    })
    expect(await json(["session", "ls"])).toMatchObject([{ id: limit.id }])
  })
})

describe("session exec", () => {
  it("runs the worker's code in the sandbox, and serves it on the session's ports until the session is closed", async () => {
    const project = await testProject()
    const { repo, root, env } = project
    project.write(
      `${repo}/web/serve.js`,
      `require("http").createServer((request, response) => request.pipe(response)).listen(process.env.SPEX_PORT_LAST, "localhost")`
    )
    await project.sh("git add . && git commit -qm 'Add a server'")
    project.model.on("Build it", [done("Built")])
    const { id, cwd, ports } = await project.json(["-C", "web", "session", "new", "Build it", "--wait"])
    const exec = (argv, options, ...flags) => project.spex(["session", "exec", id, ...flags, "--", ...argv], options)

    const argv = [entry, "session", "exec", id, "--", "node", "serve.js"]
    const server = spawn(process.execPath, argv, { cwd: repo, env, stdio: ["ignore", "ignore", "pipe"] })
    onTestFinished(() => server.kill())
    const ended = once(server, "exit")
    const url = `http://localhost:${ports.last}`
    expect(String(await once(server.stderr, "data"))).toContain(`Serving ${url}`)
    const bodies = Array.from({ length: 12 }, (_, index) => String(index).repeat(200_000))
    const echo = async (body) => (await (await fetch(url, { method: "POST", body })).text()) === body
    expect(await Promise.all(bodies.map(echo))).not.toContain(false)

    const words = [
      "sh",
      "-c",
      'cat; pwd; printf "%s|" "$@" "$SPEX_SESSION_ID"; exit 7',
      "sh",
      "-e a b",
      "--json",
      "-C",
      "$HOME"
    ]
    expect(await exec(words, { input: "in\n" })).toEqual({
      exitCode: 7,
      stdout: `in\n${cwd}\n-e a b|--json|-C|$HOME|${id}|`,
      stderr: ""
    })
    const targets = `${root}/x ${repo}/x ../.git ../.codex/config.toml .codex/config.toml .git/config "$(git rev-parse --git-dir)/commondir" "$(git rev-parse --git-common-dir)/config" own.txt`
    const writing = `for f in ${targets}; do mkdir -p "$(dirname "$f")"; touch "$f" && echo "$f"; done; rm own.txt`
    expect((await exec(["sh", "-c", writing])).stdout).toBe("own.txt\n")

    const mine = createServer((_, response) => response.end()).listen(0, "127.0.0.1")
    onTestFinished(() => mine.close())
    await once(mine, "listening")
    const call = ["node", "-e", `fetch("http://127.0.0.1:${mine.address().port}")`]
    expect([(await exec(call)).exitCode, (await exec(call, {}, "--network")).exitCode]).toEqual([1, 0])

    const asking = `sh -c 'read word; echo "got $word"; sleep 987'`
    const terminal = await openTerminal(project, `trap : INT; ${project.command} session exec ${id} -- ${asking}`)
    await terminal.enter("hello")
    await terminal.shows("got hello")
    await terminal.press("C-c")
    await terminal.shows("exit 130")
    await terminal.close()
    await expect.poll(() => project.processes().filter(({ command }) => command.includes("sleep 987"))).toEqual([])

    // The agent goes on in the tree that those commands ran in.
    await project.json(["session", "stop", id])
    await project.json(["session", "resume", id])
    await project.send({ id }, "Add a page", proposes("page.txt"), "--wait")
    expect(await project.json(["session", "merge", id, "--close"])).toMatchObject({
      closed: { kept: null, rescued: [] }
    })
    expect(await ended).toEqual([143, null])
    await expect(fetch(url)).rejects.toThrow()
    expect(readdirSync(`${project.stateDir()}/exec`)).toEqual([])
  })
})
