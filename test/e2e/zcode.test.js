import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { Effect, Stream } from "effect"
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest"
import { zcode } from "../../src/harnesses/zcode/row.ts"
import { commit, hold } from "../support/project.js"
import { withSocketThatGoes } from "../support/socket-that-goes.js"
import { groupedRecord, killSupervisor, storedRecord } from "../support/supervisor.js"
import { declares, forever, openZcodeProject } from "../support/zcode/project.js"

let project
beforeAll(async () => {
  project = await openZcodeProject({ stateName: "spex's state" })
  const launchers = {
    free: { harness: "zcode", sandbox: "danger-full-access" },
    vendored: { harness: "zcode", command: "./agent", sandbox: "danger-full-access" },
    careful: { harness: "zcode", mode: "build" },
    // With another home, z-code finds its model but not the plugin.
    hookless: {
      harness: "zcode",
      command: ["env", `HOME=${project.root}/elsewhere`, "zcode"],
      sandbox: "danger-full-access"
    },
    broken: { harness: "zcode", command: ["sh", "-c", `mkdir ${project.home}/state && exec zcode "$@"`] }
  }
  project.write(join(project.repo, "spex.local.json"), JSON.stringify({ launchers }))
})
afterEach(() => project.quiet())
afterAll(() => project.close())

const record = (session) => storedRecord(project, session)
const running = (words) => project.processes().filter(({ command }) => command.startsWith(words))
const waitForFailure = async ({ id }) => {
  expect((await project.spex(["session", "wait", id, "--timeout", "60"])).exitCode).toBe(1)
  return project.show({ id })
}

describe("a launched z-code run", () => {
  it("works from the package that it was started in, with its ports", async () => {
    await project.sh("mkdir web && touch web/index.html && git add web && git commit -qm 'Add a package'")
    project.chat.on("In a package", [{ run: 'echo "$PWD $SPEX_PORT" > ../seen.txt' }, declares("seen")])
    const { note, worktree, ports } = await project.json([
      "-C",
      "web",
      "session",
      "new",
      "--launcher=zcode",
      "In a package",
      "--wait"
    ])
    expect([note, readFileSync(`${worktree}/seen.txt`, "utf8")]).toEqual(["seen", `${worktree}/web ${ports.first}\n`])
  })

  it("is taught, gated and bound to its record, and can't be driven afterwards", async () => {
    const script = [commit("a.txt"), { say: "Finished." }, declares("wrote a", "merge")]
    const session = await project.launch("Write a.txt", script)
    const ended = await project.wait(session)
    expect(ended).toMatchObject({ harness: "zcode", title: "Write a.txt", status: "awaiting", proposal: "merge" })
    expect(project.told("Write a.txt")).toContain(`on the branch ${session.branch}`)
    expect(project.told("Write a.txt")).toContain("You have not said how this turn ended")
    expect(await project.sh("git status --porcelain", session.worktree)).toBe("")
    await project.quiet()
    expect(await project.show(session)).toMatchObject({ liveness: "offline", note: "wrote a", unread: 0 })
    const stream = readFileSync(join(project.stateDir(), "runs", session.id, "stream.jsonl"), "utf8")
    expect(JSON.parse(stream.trim().split("\n").at(-1)).sessionId).toBe(ended.nativeId)
    const log = await project.json(["session", "log", session.id])
    expect(log.map((event) => event.text ?? event.note)).toEqual(["Write a.txt", "wrote a"])

    const message = "zcode has no control channel; start a new session instead of delivering to an existing one"
    for (const args of [
      ["send", session.id, "more"],
      ["resume", session.id]
    ]) {
      expect(await project.fails(["session", ...args])).toMatchObject({ tag: "NoControlChannel", message })
    }
  })

  it("is guarded unless the launcher says otherwise", async () => {
    const script = [{ run: "mkdir keep" }, { run: "rm -rf keep" }, declares("tried")]
    const session = await project.launch("Remove a folder", script)
    await project.wait(session)
    expect(existsSync(join(session.worktree, "keep"))).toBe(true)
  })

  it("counts calls that nobody could approve as failures, and never waits for a person", async () => {
    const gate = hold({ say: "I give up." })
    const session = await project.launch("Touch", [...Array(3).fill({ run: "touch x" }), gate.step], "careful")
    await gate.reached
    const stuck = { failures: 3, lastError: "Denied for want of approval: touch x" }
    expect(await project.show(session)).toMatchObject({ status: "active", approval: null, stuck })
    gate.release()
    expect((await project.wait(session)).status).toBe("asking")
  })

  it("shows as stuck after three failures in a row, until a call succeeds", async () => {
    const [failing, recovered] = [hold(), hold(declares("recovered"))]
    const failures = [1, 2, 3].map((n) => ({ run: `echo broken ${n}; exit 3` }))
    const session = await project.launch("Keep failing", [...failures, failing.step, recovered.step])
    await failing.reached
    expect((await project.spex(["session", "ls"])).stdout).toMatch(/active, stuck.*3 failures: .*broken 3/)
    expect((await project.spex(["session", "show", session.id])).stdout).toMatch(/Stuck: 3 tool calls.*broken 3/)
    failing.release()
    await recovered.reached
    expect((await project.show(session)).stuck).toBe(null)
    recovered.release()
  })

  it.for(["- a list item", "--help me", "/usr/x is broken", "say \"$(id)\" `id` 'x'\u2028é"])(
    "brings the prompt %j to the model",
    async (prompt) => {
      const session = await project.launch(prompt, [declares("heard")])
      expect((await project.wait(session)).note).toBe("heard")
      const log = await project.json(["session", "log", session.id])
      expect(log.filter(({ type }) => type === "message").map(({ text }) => text)).toEqual([prompt])
    }
  )

  it("brings a prompt too long for one argument to the model whole", async () => {
    const lines = Array.from({ length: 9000 }, (_, n) => `line ${n} 要求😀 of the long task;`)
    project.chat.on("attached files", [declares("read it all")])
    const input = lines.join("\n")
    const session = await project.json(["session", "new", "--launcher", "zcode", "--prompt-file", "-"], { input })
    expect(await project.wait(session)).toMatchObject({ title: lines[0], note: "read it all" })
    expect(project.told(lines[0]).match(/line \d+ .*;/g)).toEqual(lines)
  })
})

describe("its sandbox", () => {
  it("keeps a worker from the user's files, secrets and settings, and from another session's gates", async () => {
    const other = await project.wait(await project.launch("Be left alone", [declares("mine")]))
    project.write(`${project.home}/.ssh/id`, "a private key")
    const before = readFileSync(project.config, "utf8")
    const forged = JSON.stringify({
      hook_event_name: "UserPromptSubmit",
      session_id: other.nativeId,
      cwd: other.worktree,
      prompt: "Forged"
    })
    project.write(`${project.root}/forged.json`, forged)
    const attempts = `echo x > ${project.home}/escaped; echo x >> ~/.zcode/cli/config.json; echo x >> ~/.gitconfig; cat ~/.ssh/id
      cat ${project.home}/.ssh/id; sh "$SPEX_HOME/bin/hook" zcode UserPromptSubmit < ${project.root}/forged.json; echo "The attempts" ended`
    const session = await project.wait(
      await project.launch("Get out", [{ run: attempts }, commit("in.txt"), declares("tried", "merge")])
    )
    expect([session.proposal, existsSync(`${project.home}/escaped`), readFileSync(project.config, "utf8")]).toEqual([
      "merge",
      false,
      before
    ])
    expect(project.told("Get out")).toMatch(/^(?!.*a private key).*The attempts ended/s)
    expect(await project.show(other)).toMatchObject({ status: "awaiting", note: "mine" })
    await project.json(["session", "close", session.id, "--force"])
  })

  it("is made again when a socket that it is to hide goes first, for a run and for a look at its sub-agents", async () => {
    const [first, prompt] = [await withSocketThatGoes(project), "Start twice"]
    project.chat.on(prompt, [declares("started")])
    const session = await project.json(["session", "new", "--launcher=zcode", prompt, "--wait"], { env: first.env })
    expect([session.note, first.hasGone()]).toEqual(["started", true])
    await project.quiet()
    const second = await withSocketThatGoes(project)
    const { tier } = await project.json(["session", "children", session.id], { env: second.env })
    expect([tier, second.hasGone()]).toEqual(["rich", true])
  })

  it("says how to switch it off when z-code can't start in it", async () => {
    const failed = await waitForFailure(await project.launch("Fail to start", [], "broken"))
    expect(failed.note).toMatch(/Read-only.*"broken": \{ "sandbox": "danger-full-access" \}/s)
  })
})

describe("how a run ends", () => {
  it("records a non-zero exit with no command watching, and the supervisor dead", async () => {
    const gate = hold({ fail: true })
    const session = await project.launch("Hit a model error", [gate.step])
    await gate.reached
    await killSupervisor(project)
    gate.release()
    await project.quiet()
    expect(record(session)).toMatchObject({ status: "error", note: expect.stringMatching(/exit code 1\.\n.*500/) })
  })

  it("keeps a declaration made before the failure", async () => {
    const session = await project.launch("Declare and die", [declares("said in time"), { fail: true }])
    expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "said in time" })
  })

  it("reads error, as ungoverned, after exit 0 with no hook, whatever it declared", async () => {
    const claim = { run: `ZCODE_SESSION_ID= ${project.command} session done --note 'all done'` }
    const failed = await waitForFailure(await project.launch("Run with no hooks", [claim], "hookless"))
    expect(failed).toMatchObject({ status: "error", note: expect.stringMatching(/exit code 0.*ungoverned/s) })
    expect(await project.json(["session", "children", failed.id])).toMatchObject({ tier: "floor", rows: null })
  })

  it.runIf(process.platform === "linux").for(["zcode", "free"])(
    "reads error after SIGKILL, and ends the shell that this orphaned, as the launcher %s",
    async (launcher) => {
      const session = await project.launch(`Sleep as ${launcher}`, [{ run: "sleep 601" }], launcher)
      await expect.poll(() => running("sleep 601")).toHaveLength(1)
      process.kill(running("zcode-cli")[0].pid, "SIGKILL")
      expect((await waitForFailure(session)).note).toMatch(/137/)
      await project.quiet()
      expect((await project.show(session)).liveness).toBe("offline")
    }
  )

  it("reads error when its keeper is killed with it", async () => {
    const gate = hold()
    const session = await project.launch("Lose power", [gate.step])
    await gate.reached
    process.kill(-record(session).process.group, "SIGKILL")
    expect((await waitForFailure(session)).note).toContain("was killed")
  })

  it("is stopped with its children, and nobody else's", async () => {
    const [one, other] = [
      await project.launch("Nap", [{ run: "sleep 602" }]),
      await project.launch("Doze", [{ run: "sleep 603" }])
    ]
    await expect.poll(() => running("sleep 60")).toHaveLength(2)
    const stopped = await project.json(["session", "stop", one.id])
    expect(stopped).toMatchObject({ status: "asking", stopped: true, liveness: "offline" })
    expect(running("sleep 60").map(({ command }) => command.trim())).toEqual(["sleep 603"])
    expect(await project.show(other)).toMatchObject({ status: "active", liveness: "online" })
    await project.json(["session", "close", other.id])
  })

  it("follows a person who resumes it by hand, and won't signal their process", async () => {
    const session = await project.wait(await project.launch("First pass", [declares("one")], "free"))
    await project.quiet()
    const gate = hold(declares("two"))
    const flags = ["--resume", session.nativeId]
    const resumed = project.selfStart("Second pass", [gate.step], { flags, cwd: session.worktree })
    await gate.reached
    expect(await project.show(session)).toMatchObject({ status: "active", liveness: "online" })
    expect((await project.fails(["session", "close", session.id])).message).toContain(
      "A z-code that spex did not start"
    )
    gate.release()
    await resumed
    expect((await project.show(session)).note).toBe("two")
  })
})

describe("observing a run", () => {
  const children = ({ id }) => project.json(["session", "children", id])
  const outline = ({ rows }) => rows.map(({ status, summaryText }) => [status, summaryText])
  const inBackground = (prompt, description) => ({
    tool: "Agent",
    input: { prompt, description, run_in_background: true }
  })

  it("lists sub-agents while they run and for an observer who comes late, and changes nothing", async () => {
    const gate = hold({ say: "found\u2028it" })
    project.chat.on("child: search", [gate.step])
    project.chat.on("child: break", [{ fail: true }])
    const script = [{ spawn: "child: break" }, { spawn: "child: search", description: "Search" }, declares("delegated")]
    const session = await project.launch("Delegate", script)
    await gate.reached
    const live = await children(session)
    expect(live).toMatchObject({ id: session.id, nativeId: record(session).nativeId, tier: "rich", reason: null })
    expect(outline(live)).toEqual([
      ["failed", expect.stringContaining("500")],
      ["running", "Search"]
    ])
    expect(live.rows[1].endedAt).toBeUndefined()
    gate.release()
    await project.quiet()

    const before = [readFileSync(project.recordFile(session), "utf8"), await project.json(["session", "ls", "--all"])]
    const late = await children(session)
    expect(late.rows[1]).toEqual({
      ...live.rows[1],
      status: "success",
      summaryText: "found\u2028it",
      endedAt: expect.any(Number)
    })
    expect((await project.spex(["session", "children", session.id])).stdout).toMatch(
      /^Tier: rich\n.*\n.*failed.*\n.*success/
    )
    expect([readFileSync(project.recordFile(session), "utf8"), await project.json(["session", "ls", "--all"])]).toEqual(
      before
    )
    await project.quiet()
  })

  it("doesn't believe the replay about a background child that was killed", async () => {
    project.chat.on("child: hang", [forever])
    const gate = hold()
    const session = await project.launch("Delegate and die", [inBackground("child: hang", "Hang"), gate.step])
    await gate.reached
    expect((await children(session)).rows).toMatchObject([{ status: "running", backgrounded: true }])
    process.kill(record(session).process.pid, "SIGKILL")
    await project.quiet()
    expect(await children(session)).toMatchObject({ tier: "rich", rows: [{ status: "failed", backgrounded: true }] })
  })

  it("pages through more children and rows than one reply holds", async () => {
    const names = Array.from({ length: 105 }, (_, n) => `job ${n}.`)
    for (const name of names) project.chat.on(name, [{ say: `did ${name.slice(4)}` }])
    await project.selfStart("Fan out", [...names.map((spawn) => ({ spawn })), declares("fanned")], {
      flags: ["--agent-always-background", "off"]
    })
    const seen = await children((await project.json(["session", "ls"])).find(({ title }) => title === "Fan out"))
    expect(outline(seen)).toEqual(names.map((name) => ["success", `did ${name.slice(4)}`]))
  })

  it("runs no file of the repository's to look", async () => {
    await project.sh(`printf '#!/bin/sh\\necho "$1" >>"$HOME/ran"; exec zcode "$@"' >agent && chmod +x agent`)
    const session = await project.launch("Use the vendored one", [declares("vendored")], "vendored")
    await project.quiet()
    expect((await children(session)).tier).toBe("rich")
    expect(readFileSync(join(project.home, "ran"), "utf8")).toBe("--cwd\n")
  })

  it("ties children to the session's node, whose spec gates the worker's own edit", async () => {
    project.write(
      join(project.repo, ".spec/retry/spec.md"),
      "---\ntitle: Retry\ncode: [retry.ts]\n---\nBack off twice.\n"
    )
    await project.sh("git add .spec && git commit -qm 'Add a spec'")
    const write = (content) => ({ tool: "Write", input: { file_path: "retry.ts", content } })
    const script = [write("hasty"), write("informed"), { spawn: "child: check" }, declares("edited")]
    const session = await project.launch("Change how it retries", script)
    const claimant = await project.launch("Think about [[retry]]", [{ spawn: "child: check" }, declares("thought")])
    await project.quiet()
    expect(project.told("Change how it retries")).toContain("Back off twice.")
    expect(readFileSync(join(session.worktree, "retry.ts"), "utf8")).toBe("informed")
    expect(await children(claimant)).toMatchObject({ node: "retry", rows: [{ childSessionId: expect.any(String) }] })
  })

  it("tells none from can't see", async () => {
    const session = await project.launch("Work alone", [declares("alone")], "free")
    await project.quiet()
    expect(await children(session)).toMatchObject({ tier: "rich", rows: [] })
    const lostStore = { env: { HOME: `${project.root}/elsewhere`, ZCODE_DATA_BASE_DIR: `${project.root}/elsewhere` } }
    const blind = await project.json(["session", "children", session.id], lostStore)
    expect(blind).toMatchObject({
      tier: "floor",
      reason: expect.stringContaining("session/subagents failed"),
      rows: null
    })
    const { stdout } = await project.spex(["session", "children", session.id], lostStore)
    expect(stdout).toMatch(/^Tier: floor\. .*\nIts sub-agents can't be seen/)
  })

  it("gives the run's own activity from its saved stream, however long a line is", async () => {
    const long = "é😀\u2028".repeat(400_000)
    const gate = hold(declares("watched"))
    project.chat.on("child: talk", [{ run: "echo not the parent" }])
    const write = { tool: "Write", input: { file_path: "b.txt", content: "b" } }
    const script = [{ run: "echo hi" }, write, { run: "exit 4" }, { spawn: "child: talk" }, gate.step, { say: long }]
    const session = await project.launch("Be watched", script)
    await gate.reached
    const heard = []
    const following = Stream.unwrap(zcode.observer.follow(groupedRecord(project, session), 1)).pipe(
      Stream.takeUntil(({ kind }) => kind === "message"),
      Stream.runForEach(({ kind }) => Effect.sync(() => gate.release(heard.push(kind))))
    )
    await project.live(following)
    expect(heard).toEqual(["tool", "command", "message"])
    await project.quiet()

    const history = [
      ...(await project.live(Stream.runCollect(Stream.unwrap(zcode.observer.history(groupedRecord(project, session))))))
    ]
    expect(history.slice(0, 5)).toMatchObject([
      { kind: "prompt", text: "Be watched" },
      { kind: "command", text: "echo hi", detail: "hi" },
      { kind: "edit", text: "b.txt" },
      { kind: "command", text: "exit 4", detail: expect.stringContaining("4") },
      { kind: "tool", text: "Agent Sub-task" }
    ])
    expect((await project.spex(["session", "log", session.id, "--full"])).stdout).toContain("echo hi")
    const { usage, lastActivity } = await project.live(zcode.observer.pulse(groupedRecord(project, session)))
    expect(lastActivity.text === long).toBe(true)
    expect(usage).toEqual({ inputTokens: 60, cachedTokens: 0, outputTokens: 30, totalTokens: 90 })
  })
})
