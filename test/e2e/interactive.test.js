import { mkdirSync, symlinkSync } from "node:fs"
import { afterAll, beforeAll, expect, it } from "vitest"
import { describeWith, needs } from "../support/needs.js"
import { killAll } from "../support/processes.js"
import { codex, commit, done, openProject, testProject } from "../support/project.js"
import { openTerminal } from "../support/terminal.js"

/** Long enough for the interface to start on a busy machine. Codex's own delay is a minute. */
const unloadSeconds = 10

describeWith(["tmux"], "Codex's terminal interface", () => {
  let project
  beforeAll(async () => {
    project = await openProject({ codexSettings: `thread_unload_delay_secs = ${unloadSeconds}` })
  })
  afterAll(() => project.close())

  const attach = ({ id }) => openTerminal(project, `${project.command} session attach ${id}`)
  const interfaces = ({ nativeId }) =>
    project.processes().filter(({ command }) => command.includes(`resume ${nativeId}`))
  const note = async (session) => (await project.show(session)).note

  it("runs in a pane that can be typed into, sent to, stopped, resumed and closed", async () => {
    const session = await project.start("最初の仕事 in a pane", [done("first")], "--launcher", "codex")
    expect(session).toMatchObject({ harness: "codex", liveness: "online" })
    await project.wait(session)
    const terminal = await attach(session)
    await terminal.shows("最初の仕事 in a pane")

    project.model.on("Typed by hand", [
      { run: "true", escalate: "Just asking" },
      commit("typed.txt"),
      done("typed", "merge")
    ])
    await terminal.enter("Typed by hand")
    await expect.poll(() => note(session)).toContain("Just asking")
    await terminal.shows("Just asking")
    await project.json(["session", "approve", session.id])
    expect(await project.wait(session)).toMatchObject({ note: "typed", proposal: "merge" })

    await project.send(session, "Sent from outside", [{ run: "true", escalate: "Answer in the pane" }, done("sent")])
    await terminal.shows("Answer in the pane")
    await terminal.press("y")
    await expect.poll(() => note(session)).toBe("sent")
    await terminal.shows(new RegExp(`spex ${session.id.slice(0, 6)} +Ctrl-b d`))
    await terminal.press("C-b", "d")
    await terminal.shows("exit 0")

    expect(await project.json(["session", "stop", session.id])).toMatchObject({ liveness: "offline", stopped: true })
    expect(interfaces(session)).toEqual([])
    await (await attach(session)).shows("is stopped")
    expect(await project.json(["session", "resume", session.id])).toMatchObject({ liveness: "online", note: "sent" })
    await (await attach(session)).shows("Sent from outside")
    await project.json(["session", "close", session.id, "--force"])
    expect(interfaces(session)).toEqual([])
  })

  it("is offline once the pane's process ends, and comes back after that or a server crash", async () => {
    const session = await project.start("Fragile pane", [done("first")], "--launcher", "codex")
    await project.wait(session)
    killAll(interfaces(session))
    await expect.poll(async () => (await project.show(session)).liveness).toBe("offline")
    const first = await attach(session)
    await first.shows("Fragile pane")
    expect((await project.show(session)).liveness).toBe("online")

    await project.killServer()
    await project.json(["session", "resume", session.id])
    const terminal = await attach(session)
    await terminal.shows("Fragile pane")
    project.model.on("After the crash", [commit("crash.txt"), done("survived", "merge")])
    await terminal.enter("After the crash")
    await expect.poll(() => note(session)).toBe("survived")
    await project.json(["session", "close", session.id, "--force"])
  })

  it("opens on an unloaded headless session with that session's settings", async () => {
    const session = await project.start("Headless at first", [done("first")])
    await project.wait(session)
    expect((await project.fails(["session", "attach", session.id])).message).toContain("needs a terminal")
    await expect.poll(() => project.threadState(session)).toBe("notLoaded")
    const terminal = await attach(session)
    await terminal.shows("Headless at first")
    project.model.on("Now by hand", [commit("id.txt", "'$SPEX_SESSION_ID'"), done("by hand", "merge")])
    await terminal.enter("Now by hand")
    await expect.poll(() => note(session)).toBe("by hand")
    expect(await project.sh("git show HEAD:id.txt", session.worktree)).toBe(session.id)
    await terminal.enter("/quit")
    await terminal.shows("exit 0")
    expect((await project.send(session, "Headless again", [done("again")], "--wait")).note).toBe("again")
  })

  it("says that it needs tmux, and makes nothing, where that is missing", async () => {
    const PATH = `${project.root}/bin`
    mkdirSync(PATH)
    symlinkSync(await project.sh("command -v git"), `${PATH}/git`)
    const before = await project.json(["session", "ls"])
    const error = await project.fails(["session", "new", "No pane", "--launcher", "codex"], { env: { PATH } })
    expect(error).toMatchObject({ tag: "CommandMissing", message: expect.stringContaining("tmux") })
    expect(await project.json(["session", "ls"])).toEqual(before)
  })
})

it("keeps a pane's thread loaded for an interface that is slow to start", async () => {
  needs(["tmux"])
  const project = await testProject({ codexSettings: "thread_unload_delay_secs = 5" })
  const [wrapper, slow] = [`${project.root}/codex`, `${project.root}/slow`]
  project.write(wrapper, `#!/bin/sh\n[ "$1" != --remote ] || [ ! -e ${slow} ] || sleep 8\nexec ${codex} "$@"\n`)
  project.write(`${project.repo}/spex.local.json`, JSON.stringify({ launchers: { codex: { command: wrapper } } }))
  await project.sh(`chmod +x ${wrapper}`)
  const session = await project.start("Slow pane", [done("first")], "--launcher", "codex", "--wait")
  await project.sh(`touch ${slow}`)
  killAll(project.processes().filter(({ command }) => command.includes(`resume ${session.nativeId}`)))
  await expect.poll(async () => (await project.show(session)).liveness).toBe("offline")

  const terminal = await openTerminal(project, `${project.command} session attach ${session.id}`)
  await terminal.shows("Slow pane")
  project.model.on("Typed late", [done("second")])
  await terminal.enter("Typed late")
  await expect.poll(() => project.show(session)).toMatchObject({ note: "second", liveness: "online" })
  await project.json(["session", "close", session.id])
})
