import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { endianness } from "node:os"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { commandNames } from "../../src/dashboard/commands.ts"
import { limits } from "../../src/domain/limits.ts"
import { startDashboard } from "../support/dashboard.js"
import { commit, done, entry, openProject } from "../support/project.js"

describe("the dashboard's server", () => {
  let project
  let dashboard
  let session
  beforeAll(async () => {
    project = await openProject({ sandbox: false })
    dashboard = await startDashboard(project)
    session = await project.wait(await project.start("Write a.txt", [commit("a.txt"), done("wrote\u2028a", "merge")]))
  })
  afterAll(async () => {
    await dashboard.end()
    await project.close()
  })

  const another = async (args) => {
    const started = await startDashboard(project, args)
    onTestFinished(() => started.end())
    return started
  }

  const routes = () => [
    ...[
      "events",
      "sessions",
      "launchers",
      "specs",
      "specs/x",
      "jobs/x",
      "report",
      "closed",
      "closed/x",
      "repositories",
      "token",
      "nothing"
    ].map((tail) => ["GET", `/api/${tail}`]),
    ...["", "/conversation", "/activity", "/requests", "/children", "/review", "/diff", "/pr"].map((tail) => [
      "GET",
      `/api/sessions/${session.id}${tail}`
    ]),
    ["POST", "/api/sessions"],
    ...["resume", "retry", "mend", "images", "jobs/x/dismiss"].map((tail) => ["POST", `/api/${tail}`]),
    ...commandNames.map((name) => ["POST", `/api/sessions/${session.id}/${name}`])
  ]

  it("lists exactly what ls --json does", async () => {
    expect(await dashboard.api("/sessions")).toEqual({ status: 200, json: await project.json(["session", "ls"]) })
    expect((await dashboard.api(`/sessions/${session.id.slice(0, 6)}`)).json.note).toBe("wrote\u2028a")
  })

  it("answers 401 on every route without this run's token", async () => {
    const other = await another()
    expect(other.token).not.toBe(dashboard.token)
    for (const [method, path] of routes()) {
      for (const headers of [
        {},
        { authorization: "Bearer " },
        { authorization: other.authorization },
        { cookie: `token=${dashboard.token}` }
      ]) {
        const { status, text } = await dashboard.raw(`${path}?token=${dashboard.token}`, { method, headers })
        expect([method, path, status, JSON.parse(text).error.tag]).toEqual([method, path, 401, "Unauthorized"])
      }
    }
    for (const path of ["/API/sessions", "//api/sessions", "/%61pi/sessions", "/x/../api/sessions", "/../spex.cjs"]) {
      const { status, text } = await dashboard.raw(path)
      expect([status, text.slice(0, 15)]).toEqual([404, "<!doctype html>"])
    }
    expect(await project.show(session)).toMatchObject({ stopped: false, landed: null })
  })

  it("answers 403 to a foreign Host or Origin, even with the token", async () => {
    const { authorization, port, origin } = dashboard
    const foreign = [
      { host: `rebound.example:${port}` },
      { host: `127.0.0.1.example:${port}` },
      { host: `rebound.example:${port}`, origin: `http://rebound.example:${port}` },
      { origin: "https://elsewhere.example" },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" }
    ]
    for (const [method, path] of [["GET", "/"], ["OPTIONS", "/api/sessions"], ...routes()]) {
      for (const headers of foreign) {
        const { status, text } = await dashboard.raw(path, { method, headers: { authorization, ...headers } })
        expect([path, headers, status, JSON.parse(text).error.tag]).toEqual([path, headers, 403, "Forbidden"])
      }
    }
    for (const headers of [{ origin }, { host: `localhost:${port}`, origin: `http://localhost:${port}` }]) {
      expect((await dashboard.raw("/api/sessions", { headers: { authorization, ...headers } })).status).toBe(200)
    }
  })

  it.runIf(existsSync("/proc/net/tcp") && endianness() === "LE")("listens on loopback alone", () => {
    const port = Number(dashboard.port).toString(16).toUpperCase().padStart(4, "0")
    const listening = ["/proc/net/tcp", "/proc/net/tcp6"]
      .filter((file) => existsSync(file))
      .flatMap((file) => readFileSync(file, "utf8").match(new RegExp(`\\w+(?=:${port} 0+:0000 0A)`, "g")) ?? [])
    expect(listening).toEqual(["0100007F"])
  })

  it("serves each page's address under a strict policy, with no data in it", async () => {
    for (const path of [
      "/",
      "/new",
      "/report",
      "/closed",
      "/specs",
      "/specs/x",
      `/sessions/${session.id}`,
      `/sessions/${session.id}/review`
    ]) {
      const { status, headers, text } = await dashboard.raw(path)
      expect(status).toBe(200)
      expect(headers["content-security-policy"]).toMatch(/^default-src 'none';.*frame-ancestors 'none'/)
      expect(headers["content-security-policy"]).not.toMatch(/unsafe|\*|https?:|data:/)
      expect(headers["referrer-policy"]).toBe("no-referrer")
      expect(text).not.toContain(dashboard.token)
    }
  })

  it("takes a prompt at Codex's limit however it is escaped, and refuses a larger body", async () => {
    // The prompt is checked before the launcher, so this error proves that it was taken.
    const escaped = (characters) => `{"launcher":"none","prompt":"${"\\ud83d\\ude00".repeat(characters)}"}`
    expect((await dashboard.api("/sessions", escaped(limits.messageCharacters))).json.error.tag).toBe("UnknownLauncher")
    expect((await dashboard.api("/sessions", escaped(limits.messageCharacters + 1))).json.error.tag).toBe(
      "TextRejected"
    )

    const size = 16 * 2 ** 20 + 1
    const post = (headers, body) =>
      dashboard.raw("/api/sessions", {
        method: "POST",
        headers: { authorization: dashboard.authorization, ...headers },
        body
      })
    for (const refused of [
      await post({ "content-length": size }),
      await post({ "transfer-encoding": "chunked" }, "x".repeat(size))
    ]) {
      expect(refused.status).toBe(413)
      expect(JSON.parse(refused.text).error).toMatchObject({
        tag: "BodyTooLarge",
        message: expect.stringContaining("16 MiB")
      })
    }
  })

  it("names what is wrong with a request, and passes on the taxonomy's errors", async () => {
    const error = async (...request) => {
      const { status, json } = await dashboard.api(...request)
      return { status, ...json.error }
    }
    expect(await error("/sessions", "{")).toMatchObject({ status: 400, tag: "BadRequest" })
    expect((await error("/sessions", { prompt: "x", bsae: "main" })).message).toContain('"bsae"')
    expect((await error(`/sessions/${session.id}/merge`, {})).message).toContain('"expect"')
    expect(await error("/nothing")).toMatchObject({ status: 404, tag: "NotFound" })
    const { tag, message } = await project.fails(["session", "close", session.id])
    expect(await error(`/sessions/${session.id}/close`, {})).toMatchObject({ status: 409, tag, message })
    expect(await error("/sessions/..%2Fx")).toMatchObject({ status: 404, tag: "UnknownSession" })
  })

  it("refuses a port that is in use or is no port", async () => {
    expect((await project.fails(["dashboard", "--port", dashboard.port])).message).toContain("it is in use")
    expect((await project.fails(["dashboard", "--port", "65536"])).tag).toBe("BadUsage")
  })

  it("finishes a launch and a merge that were under way when it was ended", async () => {
    // The check's sandbox lets it read the test's folder, but not write there.
    const gate = (name) => `echo ${name} waits; until [ -e ${project.root}/${name}.go ]; do sleep 0.05; done; echo done`
    writeFileSync(`${project.repo}/spex.local.json`, JSON.stringify({ setup: gate("setup"), check: gate("check") }))
    onTestFinished(() => project.sh("rm spex.local.json"))
    const endDuring = async (name, signal, ...request) => {
      const doomed = await another()
      const { json: job } = await doomed.api(...request, { prefer: "respond-async" })
      await expect
        .poll(async () => (await doomed.api(`/jobs/${job.id}`)).json)
        .toMatchObject({ output: expect.stringContaining(`${name} waits`), outcome: null })
      await doomed.end(signal)
      writeFileSync(`${project.root}/${name}.go`, "")
      await expect.poll(async () => (await dashboard.api(`/jobs/${job.id}`)).json.outcome).toHaveProperty("result")
    }

    project.model.on("Outlive it", [commit("b.txt"), done("outlived", "merge")])
    await endDuring("setup", "SIGINT", "/sessions", { prompt: "Outlive it" })
    const launched = (await project.json(["session", "ls"])).at(-1)
    expect(await project.wait(launched)).toMatchObject({ status: "awaiting", note: "outlived" })

    const head = await project.sh(`git rev-parse ${launched.branch}`)
    await endDuring("check", "SIGKILL", `/sessions/${launched.id}/merge`, { expect: head })
    await expect.poll(async () => (await project.show(launched)).landed).toBeTruthy()
    expect(await project.sh("git show main:b.txt")).toBe("b.txt")
  })

  it("runs a request once however often its key comes, and says when a command was killed", async () => {
    const headers = { "idempotency-key": "the-same-request" }
    const send = () => dashboard.api(`/sessions/${session.id}/send`, { text: "Only once" }, headers)
    const [first, second] = await Promise.all([send(), send()])
    expect([first.status, second]).toEqual([200, first])
    const log = await project.json(["session", "log", session.id])
    expect(log.filter(({ text }) => text === "Only once")).toHaveLength(1)
    expect((await dashboard.api("/resume", {}, { "idempotency-key": "../x" })).status).toBe(400)

    const stored = JSON.parse(readFileSync(`${project.stateDir()}/jobs/the-same-request.json`, "utf8"))
    expect(JSON.stringify(stored)).not.toContain("Only once")
    // As its process, which has ended, would have left it.
    const job = { ...stored.job, id: "a-killed-job", outcome: null }
    writeFileSync(`${project.stateDir()}/jobs/${job.id}.json`, JSON.stringify({ ...stored, job }))
    await expect
      .poll(async () => (await dashboard.api(`/jobs/${job.id}`)).json.outcome?.error.message)
      .toContain("ended before")
  })

  it("has printed its address and nothing else", () => {
    expect(JSON.parse(dashboard.printed())).toEqual({
      url: `${dashboard.origin}/#token=${dashboard.token}`,
      token: dashboard.token
    })
  })

  it("is in no bundle that another command loads", () => {
    const holds = (name) =>
      readFileSync(entry.replace("spex.cjs", name), "latin1").includes("@effect/platform/HttpRouter")
    expect(["dashboard.cjs", "cli.cjs", "hook.cjs", "spex.cjs"].filter(holds)).toEqual(["dashboard.cjs"])
  })
})
