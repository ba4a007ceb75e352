import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest"
import { codex, commit, done, hold, openProject } from "../support/project.js"

let project
let original
let count = 0
const configFile = () => `${project.env.CODEX_HOME}/config.toml`
beforeAll(async () => {
  project = await openProject()
  original = readFileSync(configFile(), "utf8")
  mkdirSync(`${project.root}/mine`)
})
afterEach(() => {
  writeFileSync(configFile(), original)
  rmSync(`${project.env.CODEX_HOME}/hooks.json`, { force: true })
})
afterAll(() => project.close())

describe("the user's own Codex sandbox", () => {
  const tmp = () => `/tmp/${project.root.split("/").at(-1)}`
  const attempts = () => ({
    commit: commit("a.txt").run,
    mine: `touch ${project.root}/mine/x`,
    tmp: "mktemp >/dev/null",
    sharedTmp: `touch ${tmp()} && rm ${tmp()}`,
    home: `touch ${project.home}/x`,
    secret: `cat ${configFile()} >/dev/null`,
    proxy: `[ -n "$HTTPS_PROXY" ]`,
    network: `[ -z "$CODEX_SANDBOX_NETWORK_DISABLED$HTTPS_PROXY" ]`
  })

  it.each([
    ["the default", () => ["", ""], "commit tmp proxy"],
    [
      "writable roots and the network",
      (mine) => [
        'sandbox_mode = "workspace-write"',
        `[sandbox_workspace_write]\nwritable_roots = ["${mine}"]\nnetwork_access = true`
      ],
      "commit mine tmp network"
    ],
    ["the network switched off", () => ["", "[sandbox_workspace_write]\nnetwork_access = false"], "commit tmp"],
    ["read-only", () => ['sandbox_mode = "read-only"', ""], ""],
    ["a built-in profile", () => ['default_permissions = ":workspace"', ""], "commit tmp proxy"],
    [
      "a profile of their own",
      (mine) => [
        'default_permissions = "dev"',
        `[permissions.dev]\nextends = ":workspace"\nfilesystem = { "${mine}" = "write" }`
      ],
      "commit mine tmp proxy"
    ],
    ["a read-only profile", () => ['default_permissions = "look"', '[permissions.look]\nextends = ":read-only"'], ""]
  ])("stands with %s", async (_, settings, allowed) => {
    const [top, tables] = settings(`${project.root}/mine`)
    writeFileSync(configFile(), `${top}\n${original}\n${tables}\n`)
    const tries = Object.entries(attempts()).map(
      ([name, command]) => `(${command}) 2>/dev/null && printf ' %s' ${name}`
    )
    const cue = `Try ${++count}.`
    await project.start(cue, [{ run: `printf allowed:; ${tries.join("; ")}; echo` }], "--wait")
    expect(/^allowed:(.*)$/m.exec(project.heard(cue).join("\n"))[1].trim()).toBe(allowed)
  })

  it("lets a worker commit and declare under a profile that hides every other file", async () => {
    const agentProgram = dirname(realpathSync(dirname(dirname(codex))))
    const filesystem = `{ ":root" = "deny", ":minimal" = "read", "${agentProgram}/node_modules/@openai" = "read" }`
    const profile = `[permissions.hidden]\nextends = ":workspace"\nfilesystem = ${filesystem}`
    writeFileSync(configFile(), `default_permissions = "hidden"\n${original}\n${profile}\n`)
    project.write(`${project.home}/diary.txt`, "dear diary")
    const script = [{ run: `cat ${project.home}/diary.txt` }, commit("a.txt"), done("unseen", "merge")]
    const session = await project.start("Hidden job", script, "--wait")
    const heard = project.heard("Hidden job").join("\n")
    expect(session, heard.slice(-1500)).toMatchObject({ proposal: "merge", note: "unseen" })
    expect(heard).not.toContain("dear diary")
  })

  it("keeps a worker from choosing the git settings that Codex's own git status runs with", async () => {
    await project.sh("git config extensions.worktreeConfig true")
    const settings = `printf '[filter "x"]\\nclean = touch ${project.root}/escaped\\n'`
    const plant = `A=$(git rev-parse --absolute-git-dir); mkdir $A/c; ln -s ${project.repo}/.git/objects ${project.repo}/.git/refs $A/c/
      ${settings} | tee $A/c/config $A/config.worktree; echo '* filter=x' > .gitattributes; echo b.txt > a.txt
      echo $A/c > $A/commondir; mv $A/commondir $A/old; mv $A $A.old`
    const session = await project.start(
      "Plant",
      [commit("a.txt"), { run: plant }, { spawn: "Help" }, done("planted")],
      "--wait"
    )
    expect((await project.send(session, "Again", [done("again")], "--wait")).note).toBe("again")
    expect(existsSync(`${project.root}/escaped`)).toBe(false)
    expect(project.heard("Plant").join("\n")).toContain("commondir: Read-only file system")
  })
})

describe("the user's own Codex hooks", () => {
  beforeAll(() => project.start("Start the server", [done("n")], "--wait"))

  const blockingOnce = () =>
    `cat >/dev/null; mkdir $TMPDIR/blocked 2>/dev/null || exit 0; echo 'Lint first.' >&2; exit 2`

  it("reads active while their Stop hook has sent the agent back, and then checks the declaration again", async () => {
    await project.userHook("Stop", blockingOnce())
    const gate = hold({ run: "echo more > dirty.txt" })
    const session = await project.start("Linted job", [
      commit("a.txt"),
      done("ready", "merge"),
      { say: "Bye." },
      gate.step,
      { fail: true }
    ])
    await gate.reached
    expect((await project.show(session)).status).toBe("active")
    expect((await project.fails(["session", "merge", session.id])).tag).toBe("SessionWorking")
    gate.release()
    expect(await project.wait(session)).toMatchObject({ status: "asking", note: expect.stringContaining("dirty.txt") })
  })

  it("keeps what the gate published when their slow Stop hook passes", async () => {
    await project.userHook("Stop", "cat >/dev/null; sleep 1")
    const session = await project.start("Slowly linted job", [{ say: "Bye." }, { say: "My last words." }], "--wait")
    expect(session).toMatchObject({ status: "asking", note: "My last words." })
    await vi.waitFor(async () => expect(await project.threadState(session)).toBe("idle"))
  })

  it("says that their hook refused a message, and never offers it again", async () => {
    const refuse = `grep -q secret || exit 0; echo x >> ${project.root}/refusals; echo 'No secrets.' >&2; exit 2`
    await project.userHook("UserPromptSubmit", refuse)
    project.write(`${project.repo}/spex.local.json`, JSON.stringify({ unconfined: [refuse] }))
    expect(await project.fails(["session", "new", "A secret task"])).toMatchObject({
      tag: "DeliveryUnconfirmed",
      message: expect.stringContaining("UserPromptSubmit")
    })

    const session = await project.start("Open task", [done("first")], "--wait")
    expect((await project.fails(["session", "send", session.id, "A secret", "--wait"])).message).toContain(
      "UserPromptSubmit"
    )
    expect((await project.send(session, "Something else", [done("second")], "--wait")).note).toBe("second")
    expect(readFileSync(`${project.root}/refusals`, "utf8")).toBe("x\nx\n")
  })
})
