import { existsSync } from "node:fs"
import { createServer } from "node:http"
import { describe, expect, it, onTestFinished } from "vitest"
import { codex, done, hold, testProject } from "../support/project.js"

const needingLogin = async (options) => {
  const project = await testProject(options)
  project.editCodexConfig('wire_api = "responses"', "$&\nrequires_openai_auth = true")
  return project
}
const lastKey = ({ model }) => model.requests.at(-1).authorization

describe("logins", () => {
  it("refuses after a logout, and takes up a new key as soon as that fails no running turn", async () => {
    const project = await needingLogin()
    const logIn = (key) => project.sh(`echo ${key} | codex login --with-api-key`)
    await logIn("sk-first")
    const gate = hold(done("went on"))
    const running = await project.start("Long task", [gate.step])
    await gate.reached
    expect(lastKey(project)).toBe("Bearer sk-first")

    await project.sh("codex logout")
    expect((await project.fails(["session", "new", "Logged out"])).tag).toBe("NotLoggedIn")
    await logIn("sk-second")
    expect((await project.fails(["session", "new", "Too soon"])).tag).toBe("LoginChanged")
    gate.release()
    expect((await project.wait(running)).note).toBe("went on")
    await expect.poll(() => project.threadState(running)).toBe("idle")
    const second = await project.start("Second task", [done("second")], "--wait")
    expect(lastKey(project)).toBe("Bearer sk-second")
    await expect.poll(() => project.threadState(second)).toBe("idle")

    await project.sh("codex logout")
    expect((await project.fails(["session", "send", second.id, "More"])).tag).toBe("NotLoggedIn")
    await logIn("sk-third")
    await project.send(second, "Still more", [done("more")], "--wait")
    expect(lastKey(project)).toBe("Bearer sk-third")
  })

  it("says that a key in the environment is not read, and how to log in with it", async () => {
    const project = await needingLogin()
    const env = { CODEX_API_KEY: "sk-from-env" }
    const remedy = "printenv CODEX_API_KEY | codex login --with-api-key"
    expect(await project.fails(["session", "new", "task"], { env })).toMatchObject({
      tag: "NotLoggedIn",
      message: expect.stringContaining(remedy)
    })
    await project.exec(["sh", "-c", remedy], { env })
    await project.start("A task", [done("ran")], "--wait")
    expect(lastKey(project)).toBe("Bearer sk-from-env")
  })

  it("runs on an account whose look-up fails, through a renewed token, and never on the last account", async () => {
    const backend = createServer((request) => request.socket.destroy())
    await new Promise((listening) => backend.listen(0, "127.0.0.1", listening))
    onTestFinished(() => backend.close())
    const project = await needingLogin({
      codexSettings: `chatgpt_base_url = "http://127.0.0.1:${backend.address().port}"`
    })
    const logIn = (account, signature) => {
      const claims = { exp: 4e9, "https://api.openai.com/auth": { chatgpt_account_id: account, chatgpt_user_id: "u" } }
      const token = `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.${signature}`
      const tokens = { id_token: token, access_token: token, refresh_token: "none", account_id: account }
      const stored = { auth_mode: "chatgpt", tokens, last_refresh: new Date() }
      project.write(`${project.env.CODEX_HOME}/auth.json`, JSON.stringify(stored))
      return `Bearer ${token}`
    }
    logIn("home", "first")
    const session = await project.start("At home", [done("first")], "--wait")
    logIn("home", "renewed")
    expect((await project.start("Still at home", [done("second")], "--wait")).note).toBe("second")

    const work = logIn("work", "first")
    expect((await project.fails(["session", "new", "At work"])).tag).toBe("LoginChanged")
    await project.json(["server", "restart"])
    await project.send(session, "At work now", [done("third")], "--wait")
    expect(lastKey(project)).toBe(work)
  })
})

describe("a Codex that can't serve", () => {
  const findings = async (project) =>
    JSON.parse((await project.spex(["doctor", "--json"])).stdout).findings.filter(({ level }) => level !== "ok")

  it("is refused as too old by new and doctor, before anything is made", async () => {
    const project = await testProject()
    const posingAs = (version) =>
      project.wrapCodex(`[ "$1" != --version ] || exec echo codex-cli ${version}\nexec ${codex} "$@"`)
    await posingAs("0.150.0")
    const tooOld = "Codex 0.150.0 is too old: spex needs 0.155.1 or later."
    expect(await project.fails(["session", "new", "task"])).toMatchObject({
      tag: "AgentTooOld",
      message: expect.stringContaining(tooOld)
    })
    expect([existsSync(`${project.stateDir()}/server`), await project.json(["session", "ls"])]).toEqual([false, []])
    expect(await findings(project)).toMatchObject([{ check: "codex", detail: tooOld }])
    await posingAs("0.155.1")
    expect((await project.start("A task", [done("ran")], "--wait")).note).toBe("ran")
  })

  it("is refused as too old by init, which writes nothing", async () => {
    const project = await testProject({ sandbox: false, init: false })
    await project.wrapCodex("echo codex-cli 0.99.0")
    expect((await project.fails(["init", "--harness", "codex"])).tag).toBe("AgentTooOld")
    expect([existsSync(project.env.SPEX_HOME), existsSync(`${project.repo}/.codex`)]).toEqual([false, false])
  })

  it("names --profile as the cause, with a remedy that works", async () => {
    const project = await testProject({ sandbox: false })
    const launchWith = (...args) =>
      project.write(
        `${project.repo}/spex.local.json`,
        JSON.stringify({ launchers: { "codex-headless": { command: ["codex", ...args] } } })
      )
    launchWith("--profile", "work")
    expect((await project.fails(["session", "new", "task"])).tag).toBe("ProfileUnsupported")
    expect((await findings(project))[0].detail).toContain("passes --profile")
    launchWith("-c", "developer_instructions=Work rules apply")
    await project.start("A task", [done("ran")], "--wait")
    expect(project.heard("A task").join()).toContain("Work rules apply")
  })
})
