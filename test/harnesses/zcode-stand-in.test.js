// Pins the ways in which z-code is unforgiving. With SPEX_TEST_ZCODE set, it checks them against that binary instead.
import { join } from "node:path"
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest"
import { createSandbox, isStandIn } from "../support/zcode/sandbox.js"

vi.setConfig({ testTimeout: isStandIn ? 20_000 : 180_000 })
const standInOnly = test.runIf(isStandIn)
const until = (check) => vi.waitUntil(check, { timeout: isStandIn ? 15_000 : 120_000, interval: 20 })
const forever = () => new Promise(() => {})

let box
beforeEach(async () => {
  box = await createSandbox()
})
afterEach(() => box.dispose())

const EVENTS = "SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse PostToolUseFailure Stop"
const group = (command, matcher) => ({ matcher, hooks: [{ type: "command", command }] })
const prints = (output, matcher) => group(`echo '${JSON.stringify(output)}'`, matcher)
const marks = (name) => ({ SessionStart: [group(`echo '"${name}"' >> "$HOME/marks"`)] })
const configure = (config) => box.write("home/.zcode/cli/config.json", config)
const fired = (event) => box.readLines("home/fired").filter((hook) => !event || hook.hook_event_name === event)
const told = () => JSON.stringify(box.model.requests.at(-1).messages)
const childEvents = (run) => run.lines().filter(({ payload }) => payload?.agentId && payload.childSessionId)

function recordHooks(extra = {}) {
  const events = EVENTS.split(" ").map((event) => [event, [group('cat >> "$HOME/fired"'), ...(extra[event] ?? [])]])
  configure({ hooks: { enabled: true, events: Object.fromEntries(events) } })
}

function plugin(hooks) {
  box.write("plugin/.zcode-plugin/plugin.json", { name: "probe", version: "1.0.0" })
  box.write("plugin/hooks/hooks.json", { hooks })
  return { dirs: [join(box.root, "plugin")] }
}

function run(steps, flags, env) {
  box.model.on("the task", steps)
  return box.prompt("Do the task", flags, env).done
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

describe("the command line", () => {
  test.for([
    [["--prompt", "- x"], 1],
    [["--prompt=x", "--model", "m"], 1],
    [["--prompt=x", "--mode", "auto"], 1],
    [["--prompt= "], 1],
    [["--prompt=/usr/x is broken"], 0],
    [["--version"], 0],
    [["doctor", "--json"], 0]
  ])("%j exits %i without calling the model", async ([args, code]) => {
    expect((await box.start(args).done).code).toBe(code)
    expect(box.model.requests).toEqual([])
  })

  test("a run streams events, then one result, and can be resumed", async () => {
    box.write("project/AGENTS.md", "the contract")
    box.write("project/CLAUDE.md", "for another agent")
    box.model.on("- x", [{ say: "all done" }])
    const events = (await box.prompt("- x", ["--disallowed-tools", "Agent", "Bash(git *)"]).done).lines()
    const deltas = events.filter(({ payload }) => payload?.kind === "text_delta")
    expect(deltas.map(({ payload }) => payload.delta).join("")).toBe("all done")
    expect(events.at(-1)).toMatchObject({ type: "result", response: "all done" })
    expect(box.model.requests[0].tools.filter((tool) => /^(Agent|Bash)$/.test(tool.function.name))).toEqual([])
    expect(told()).toContain("the contract")
    expect(told()).not.toContain("for another agent")
    await box.prompt("More", ["--resume", events.at(-1).sessionId]).done
    expect(told()).toContain("all done")
  })

  standInOnly("a model error exits 1, with no Stop and no result", async () => {
    recordHooks()
    const { code, lines } = await run([{ fail: true }])
    expect([code, lines().at(-1).type, fired("Stop")]).toEqual([1, "turn.failed", []])
  })

  test.for([
    ["SIGHUP", 129],
    ["SIGINT", 130],
    ["SIGTERM", 143],
    ["SIGKILL", null]
  ])("a background command keeps it alive until %s", async ([signal, code], { onTestFinished }) => {
    const input = { command: 'echo $$ > "$HOME/pid"; exec sleep 60', run_in_background: true }
    box.model.on("serve", [{ tool: "Bash", input }])
    const { child, done, lines } = box.prompt("serve")
    const pid = await until(() => box.readLines("home/pid")[0])
    onTestFinished(() => isAlive(pid) && process.kill(pid, "SIGKILL"))
    await until(() => lines().some(({ type }) => type === "turn.completed"))
    child.kill(signal)
    expect((await done).code).toBe(code)
    expect(lines().at(-1).type).not.toBe("result")
    expect(isAlive(pid)).toBe(signal === "SIGKILL")
  })
})

describe("hook sources", () => {
  const events = marks("user")
  test.for([
    ["enabled user hooks run", { enabled: true, events }, false, ["user"]],
    ["user hooks are off by default", { events }, false, []],
    ["a plugin needs no switch", undefined, true, ["plugin"]],
    ["a plugin wakes user hooks that have no switch", { events }, true, ["user", "plugin"]],
    ["a plugin leaves disabled user hooks off", { enabled: false, events }, true, ["plugin"]],
    ["an unknown event voids the file", { enabled: true, events: { ...events, Notification: [] } }, true, []],
    ["Claude's shape voids the file", events, true, []]
  ])("%s", async ([, hooks, withPlugin, expected]) => {
    configure({ hooks, plugins: withPlugin ? plugin({ ...marks("plugin"), Notification: [] }) : undefined })
    expect((await run([])).code).toBe(0)
    expect(box.readLines("home/marks")).toEqual(expected)
  })

  test("project files never run", async () => {
    for (const file of ["zcode.json", ".zcode/config.json"]) {
      box.write(`project/${file}`, { hooks: { enabled: true, events }, plugins: plugin(marks("plugin")) })
    }
    box.write("project/.zcode/settings.json", { hooks: marks("settings") })
    expect((await run([])).code).toBe(0)
    expect(box.readLines("home/marks")).toEqual([])
  })

  standInOnly("an older build also runs .zcode/settings.json", async () => {
    configure({ plugins: plugin(marks("plugin")) })
    box.write("project/.zcode/settings.json", { hooks: marks("settings") })
    await run([], [], { ZCODE_STAND_IN_READS_SETTINGS: "1" })
    expect(box.readLines("home/marks")).toEqual(["settings", "plugin"])
  })
})

describe("the hook contract", () => {
  test("a failure fires its own event, and the directory follows cd", async () => {
    recordHooks()
    await run([{ run: "mkdir sub && cd sub" }, { run: "grep x /dev/null" }, { run: "echo oops; exit 3" }])
    const tools = "PreToolUse PostToolUse PreToolUse PostToolUse PreToolUse PostToolUseFailure"
    const names = fired().map((hook) => hook.hook_event_name)
    expect(names.join(" ")).toBe(`SessionStart UserPromptSubmit ${tools} Stop`)
    const [failure] = fired("PostToolUseFailure")
    expect(failure).toMatchObject({ cwd: join(box.project, "sub"), toolName: "Bash", tool_name: "Bash" })
    expect(failure).toMatchObject({ sessionId: failure.session_id, error: expect.stringContaining("oops") })
  })

  test("a process hook gets expanded arguments and Claude's variables", async () => {
    const script = 'echo "$1 $CLAUDE_SESSION_ID $ZCODE_PROJECT_DIR $KEPT $NODE_ENV" > "$HOME/seen"'
    const hook = { type: "process", command: "/bin/sh", args: ["-c", script, "sh", `\${ZCODE_PLUGIN_ROOT}`] }
    configure({ plugins: plugin({ Stop: [{ matcher: "ignored", hooks: [hook] }] }) })
    const { sessionId } = (await run([], [], { KEPT: "kept", NODE_ENV: "dropped" })).lines().at(-1)
    expect(box.read("home/seen")).toBe(`${box.root}/plugin ${sessionId} ${box.project} kept \n`)
  })

  test("only well-formed output counts, and a broken hook lets the action through", async () => {
    const context = (hookEventName, additionalContext) =>
      prints({ hookSpecificOutput: { hookEventName, additionalContext } })
    recordHooks({
      SessionStart: [group("echo plain-text"), context("Stop", "wrong-event"), context("SessionStart", "heard")],
      PreToolUse: [group("echo not-this-file >&2; exit 2", "Write|Edit"), group("exit 1"), group("exit 2", "Bas")]
    })
    await run([{ tool: "Write", input: { file_path: join(box.project, "a"), content: "a" } }, { run: "echo b > b" }])
    expect([box.read("project/a"), box.read("project/b")]).toEqual([undefined, "b\n"])
    expect([...fired("PostToolUse"), ...fired("PostToolUseFailure")].map((hook) => hook.tool_name)).toEqual(["Bash"])
    expect(told()).toMatch(/heard.*not-this-file/)
    expect(told()).not.toMatch(/plain-text|wrong-event/)
  })

  test("a refused prompt never reaches the model", async () => {
    recordHooks({ UserPromptSubmit: [prints({ continue: false, reason: "no" })] })
    await run([])
    expect(box.model.requests).toEqual([])
  })

  test.for([
    [{ decision: "block", reason: "again" }, [false, true, true, true]],
    [{ decision: "block" }, [false]]
  ])("Stop answered with %j runs as %j, then exits 0", async ([output, active]) => {
    recordHooks({ Stop: [prints(output)] })
    expect((await run([])).code).toBe(0)
    expect(fired("Stop").map((hook) => hook.stop_hook_active)).toEqual(active)
  })

  test.for([
    ["guarded", 0],
    ["build", 1]
  ])("%s mode denies rm -rf after %i PermissionRequest hooks", async ([mode, asked]) => {
    recordHooks()
    box.write("project/sub/kept", "kept")
    const { code, lines } = await run([{ run: "rm -rf sub" }], ["--mode", mode])
    expect([code, box.read("project/sub/kept"), fired("PermissionRequest").length]).toEqual([0, "kept", asked])
    expect([...fired("PostToolUse"), ...fired("PostToolUseFailure")]).toEqual([])
    expect(lines().find(({ type }) => type === "permission.resolved").payload.decision).toBe("deny")
  })

  test("an existing file must be read before it is edited", async () => {
    box.write("project/a", "one")
    const file_path = join(box.project, "a")
    const edit = (new_string) => ({ tool: "Edit", input: { file_path, old_string: "one", new_string } })
    await run([edit("unread"), { tool: "Read", input: { file_path } }, edit("read")])
    expect(box.read("project/a")).toBe("read")
  })
})

describe("children and the app-server", () => {
  const subscription = (id) => ({ topic: `conversation/${id}`, connectionId: "c", clientMode: "web-remote-replayable" })

  test("a child fires no hooks, and its end starts a turn that is no prompt", async () => {
    recordHooks()
    box.model.on("the errand", [() => until(() => fired("Stop")[0] && { run: 'echo "$ZCODE_SESSION_ID" > id' })])
    const finished = await run([{ spawn: "Run the errand" }])
    const names = fired().map((hook) => hook.hook_event_name)
    expect(names.join(" ")).toBe("SessionStart UserPromptSubmit PreToolUse PostToolUse Stop Stop")
    const [first, last] = [childEvents(finished)[0], childEvents(finished).at(-1)]
    expect([first.type, first.payload.status, last.payload.status]).toEqual(["session.updated", "running", "completed"])
    const { agentId, childSessionId } = first.payload
    expect(box.read("project/id")).toBe(`${childSessionId}\n`)
    expect(finished.lines().some(({ sessionId }) => sessionId === childSessionId)).toBe(true)
    const metadata = JSON.parse(box.read(`home/.zcode/cli/agents/${first.sessionId}/${agentId}/metadata.json`))
    expect(metadata).toMatchObject({ childSessionId, status: "completed" })
  })

  test("the framing is not JSON-RPC, and closing stdin ends it", async () => {
    const server = box.appServer()
    server.send({ jsonrpc: "2.0", id: 99, method: "runtime/capabilities" })
    expect(await server.waitFor(({ error }) => error)).toMatchObject({ id: "invalid-message", error: { code: -32600 } })
    expect((await server.call("runtime/capabilities", {})).result).toBeTypeOf("object")
    expect((await server.call("initialize", {})).error.code).toBe(-32601)
    expect((await server.call("session/subagents", { sessionId: "nobody" })).error.code).toBe(-32004)
    expect((await server.call("session/subagents", { sessionId: "nobody", endedLimit: 101 })).error.code).toBe(-32602)
    server.child.stdin.end()
    expect((await server.done).code).toBe(0)
  })

  test("a live foreground child shows as lost", async () => {
    box.model.on("the errand", [forever])
    box.model.on("the task", [{ spawn: "Run the errand" }])
    const worker = box.prompt("Do the task", ["--agent-always-background", "off"])
    const { sessionId } = await until(() => childEvents(worker)[0])
    const { result } = await box.appServer().call("session/subagents", { sessionId })
    expect(result).toMatchObject({ running: [], ended: { items: [{ status: "lost" }] } })
  })

  standInOnly("a background child that failed is replayed as a success", async () => {
    box.model.on("the errand", [{ fail: true }])
    const { sessionId } = (await run([{ spawn: "Run the errand", description: "Errand" }])).lines().at(-1)
    const server = box.appServer()
    expect((await server.call("session/subagents", { sessionId })).result.ended.items).toMatchObject([
      { status: "failed" }
    ])
    const { rows } = (await server.call("v4/conversation/rowsRange", { sessionId, limit: 200 })).result
    expect(rows.filter(({ kind }) => kind === "subagent")).toMatchObject([{ status: "success", summaryText: "Errand" }])
  })

  test("both routes page, and only V4 resumes the session", async () => {
    const spawns = Array.from({ length: 31 }, () => ({ spawn: "Run the errand" }))
    const { sessionId } = (await run(spawns, ["--agent-always-background", "off"])).lines().at(-1)
    recordHooks()
    const server = box.appServer()
    const first = (await server.call("session/subagents", { sessionId })).result.ended
    const rest = (await server.call("session/subagents", { sessionId, endedCursor: first.nextCursor })).result.ended
    expect([first.total, first.items.length, rest.items.length, rest.nextCursor]).toEqual([31, 20, 11, undefined])
    const refused = await box.appServer(-32603).call("v4/conversation/subscribe", subscription(sessionId))
    expect(refused.error.message).toContain("fault.subscribe.resumeFailed")
    expect(fired()).toEqual([])

    await server.call("v4/conversation/subscribe", subscription(sessionId))
    const { params } = await server.waitFor(({ method }) => method === "v4/conversation/frame")
    const { window } = params.frame.payload.snapshot.rows
    expect(window).toHaveLength(60)
    const range = { sessionId, limit: 200, beforeRowId: window[0].rowId }
    const { rows, hasMore } = (await server.call("v4/conversation/rowsRange", range)).result
    expect([hasMore, [...rows, ...window].filter(({ kind }) => kind === "subagent").length]).toEqual([false, 31])
    expect(fired()).toMatchObject([{ hook_event_name: "SessionStart", source: "resume", session_id: sessionId }])
  })

  standInOnly("a snapshot above 1 MiB arrives in fragments", async () => {
    const say = "语".repeat(400_000)
    const { sessionId } = (await run([{ say }])).lines().at(-1)
    const server = box.appServer()
    await server.call("v4/conversation/subscribe", subscription(sessionId))
    await server.waitFor(
      ({ params }) => params?.kind === "fragment" && params.fragmentIndex === params.fragmentCount - 1
    )
    const pieces = server.lines().flatMap(({ params }) => params?.dataBase64 ?? [])
    const frame = JSON.parse(Buffer.concat(pieces.map((piece) => Buffer.from(piece, "base64"))).toString())
    expect(frame.payload.snapshot.rows.window.at(-1).text === say).toBe(true)
  })
})
