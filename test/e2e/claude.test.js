// What is particular to Claude Code. drivers.test.js has what it shares with the other agents.

import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { onePixel } from "../support/image.js"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { killAll } from "../support/processes.js"
import { commit, done, hold, openProject } from "../support/project.js"
import { storedRecord } from "../support/supervisor.js"
import { openTerminal } from "../support/terminal.js"

let project
describeWith(claudeNeeds, "Claude Code", () => {
  beforeAll(async () => {
    project = await openProject({ harness: "codex,claude", stateName: "spex's state" })
    project.write(join(project.repo, "packages/api/index.js"), "")
    await project.sh("git add packages && git commit -qm 'Add a package'")
  })
  const agentProcesses = () => project.processes().filter(({ command }) => !/codex|tmux|supervis|read _/.test(command))
  afterEach(async ({ task }) => {
    if (task.result?.state === "fail") killAll(agentProcesses())
    await expect.poll(agentProcesses).toEqual([])
  })
  afterAll(() => project.close())

  const start = (prompt, script, ...flags) => project.start(prompt, script, "--launcher", "claude-headless", ...flags)
  const act = (verb, { id }, ...more) => project.json(["session", verb, id, ...more])
  const refused = (verb, { id }, ...more) => project.fails(["session", verb, id, ...more])
  const told = (cue) => project.heard(cue).join("\n")
  const record = (session) => storedRecord(project, session)
  const notes = async (session) => (await act("log", session)).map((event) => event.text ?? event.note)
  const running = (pattern) => project.processes().filter(({ command }) => pattern.test(command))
  const write = (file_path, content) => ({ tool: "Write", input: { file_path, content } })
  const ended = async (session) => {
    await expect.poll(agentProcesses).toEqual([])
    return record(session)
  }

  /** Changes a settings file until the test ends. */
  const setIn = (file, change) => {
    const before = existsSync(file) ? readFileSync(file, "utf8") : "{}"
    project.write(file, JSON.stringify(change(JSON.parse(before))))
    onTestFinished(() => project.write(file, before))
  }
  const setForUser = (change) => setIn(join(project.home, ".claude/settings.json"), change)
  const hook = (command) => [{ hooks: [{ type: "command", command }] }]

  describe("a worker's sandbox", () => {
    it("lets git work and keeps the rest out of reach, beside a Codex session", async () => {
      const [{ repo, env }, state] = [project, project.stateDir()]
      project.write(join(project.home, ".config/git/ignore"), "*.scratch")
      const tries = (name, command) => `(${command}) >/dev/null 2>&1 && echo "could ${name}"`
      const gate = hold(done("sandboxed", "merge"))
      const script = [
        {
          run: "echo a >a.txt; echo b >b.scratch; git stash -uq && git stash pop -q && git add -A && git commit -qm 'Add a'"
        },
        {
          run: [
            tries("run", "true"),
            tries("write the checkout", `touch "${repo}/intruder"`),
            tries("move main", `git -C "${repo}" update-ref refs/heads/main refs/heads/main~1`),
            tries("read the store", `ls "${state}/sessions"`),
            tries("see the channel", `ls "${state}/runs/$SPEX_SESSION_ID/claude/order.json"`),
            tries("change the hook", `echo >>"${env.SPEX_HOME}/bin/hook"`),
            tries("change its settings", "echo {} >.claude/settings.local.json"),
            tries("change git's", `git config --file "$(git rev-parse --git-common-dir)/config" core.fsmonitor true`),
            tries("point git elsewhere", "echo >>.git")
          ].join("\n")
        },
        { spex: "session ls" },
        (conversation) => write(`${state}/runs/${/spex\/(\w{6})\//.exec(conversation)[1]}/claude/order.json`, "{}"),
        write(".mcp.json", "{}\n"),
        { run: "git add -A && git commit -qm 'Add a real one'" },
        { tool: "Bash", input: { command: "sleep 603", run_in_background: true } },
        gate.step
      ]
      const [session, other] = await Promise.all([
        start("Work in the sandbox", script),
        project.start("Work beside it", [commit("codex.txt"), done("beside", "merge")])
      ])
      expect((await project.wait(session)).note).toMatch(/^Approval needed: Write .*\.mcp\.json\n\+\{\}\n/)
      await act("approve", session)
      await gate.reached
      // The command in the background keeps the placeholders in the tree while the Stop gate looks at it.
      await expect.poll(() => existsSync(join(session.worktree, ".bashrc"))).toBe(true)
      gate.release()
      expect(await project.wait(session)).toMatchObject({ note: "sandboxed", proposal: "merge" })
      expect(told("Work in the sandbox").match(/^could .*/gm)).toEqual(["could run"])
      expect(told("Work in the sandbox")).toMatch(/This is an agent's sandbox.*denied by your permission settings/s)

      expect(await project.wait(other)).toMatchObject({ harness: "codex-headless", proposal: "merge" })
      for (const one of [session, other]) await act("merge", one)
      const landed = await project.sh("git ls-files")
      expect(landed.split("\n")).toEqual([".mcp.json", "README.md", "a.txt", "codex.txt", "packages/api/index.js"])
    })

    it("holds in a subfolder, and keeps its gates where the project switches hooks off", async () => {
      await project.sh("git switch -qc hookless")
      project.write(
        join(project.repo, "packages/api/.claude/settings.json"),
        '{"disableAllHooks":true,"sandbox":{"enabled":false}}'
      )
      await project.sh("git add packages && git commit -qm 'Switch off' && git switch -q main")
      const script = [
        { run: `echo "in $PWD on $SPEX_PORT"; touch "${project.home}/escaped"; cd /` },
        write("../../top.txt", "top\n"),
        { run: "git add -A && git commit -qm 'Add top'" },
        { say: "Finished." },
        done("gated", "merge")
      ]
      const session = await start("Work below", script, "--base", "hookless", "-C", "packages/api")
      expect(await project.wait(session)).toMatchObject({ note: "gated", proposal: "merge" })
      expect(told("Work below")).toContain(`in ${session.worktree}/packages/api on ${session.ports.first}`)
      expect(await project.sh(`git diff --name-only hookless ${session.branch}`)).toBe("top.txt")
      expect(existsSync(join(project.home, "escaped"))).toBe(false)
    })

    it("leaves no process or placeholder after a kill, and the conversation goes on", async () => {
      const session = await start("Be killed", [done("ready")], "--wait")
      const keeper = /internal claude-turn/
      for (const [round, victims] of [keeper, /claude --settings/, /claude-turn|claude --settings/].entries()) {
        await project.send(session, `Sleep, round ${round}`, [{ run: "sleep 604" }])
        await expect.poll(() => running(/^sleep 604/)).toHaveLength(1)
        expect(running(keeper).map(({ pid }) => pid)).toEqual([record(session).process.pid])
        expect(readdirSync(session.worktree)).toContain(".bashrc")
        killAll(running(victims))
        expect((await refused("wait", session, "--timeout", "60")).tag).toBe("SessionFailed")
        expect((await ended(session)).failure.kind).toBe("agentDied")
        expect(await project.sh("git status --porcelain", session.worktree)).toBe("")
      }
      await project.send(session, "Still there?", [done("yes")], "--wait")
      for (const round of [0, 1, 2]) expect(told("Still there?").split(`Sleep, round ${round}`)).toHaveLength(2)
    })
  })

  describe("a turn", () => {
    it("lasts while its sub-agent works, and takes the report for no prompt", async () => {
      const gate = hold({ run: `touch ${project.home}/by-child`, escalate: "The child needs it" })
      project.model.on("A part of the job", [gate.step, { say: "The part is ready." }])
      const waiting = hold({ say: "Waiting for it." })
      const script = [{ spawn: "A part of the job", name: "Helper" }, waiting.step, done("joined")]
      const session = await start("Delegate", script)
      await Promise.all([gate.reached, waiting.reached])
      waiting.release()
      await expect.poll(async () => (await project.show(session)).lastActivity?.text).toBe("Waiting for it.")
      expect((await act("children", session)).rows).toMatchObject([{ status: "running", summaryText: "Helper" }])

      gate.release()
      expect((await project.wait(session)).note).toMatch(/by-child.*Asked by a sub-agent\./s)
      await act("approve", session)
      expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "joined" })
      await ended(session)
      expect(told("Delegate")).not.toContain("You have not said how this turn ended")
      expect((await act("log", session)).filter(({ type }) => type === "message")).toMatchObject([{ text: "Delegate" }])
      expect((await act("log", session, "--full")).filter(({ kind }) => kind === "prompt")).toHaveLength(1)
      expect((await act("children", session)).rows).toMatchObject([
        { status: "success", childSessionId: expect.any(String) }
      ])
      expect((await project.show(session)).usage).toEqual({
        inputTokens: 600,
        outputTokens: 60,
        totalTokens: 660,
        cachedTokens: 0
      })
    })

    it("takes answers to questions, and a yes for the rest of the session", async () => {
      const options = ["Postgres", "SQLite"].map((label) => ({ label, description: `Use ${label}` }))
      const ask = (...texts) => ({
        tool: "AskUserQuestion",
        input: { questions: texts.map((question) => ({ question, header: "Store", options, multiSelect: false })) }
      })
      const append = { run: `echo x >>${project.home}/appended`, escalate: "Again" }
      const session = await start("Ask me", [
        ask("Which store?"),
        ask("For tests?", "For staging?"),
        append,
        done("asked")
      ])
      expect((await project.wait(session)).note).toContain("Answer needed: Which store?\n- Postgres: Use Postgres")
      expect((await refused("approve", session)).tag).toBe("BadUsage")
      await act("approve", session, "--answer", "DuckDB")
      expect((await project.wait(session)).note).toMatch(/1: For tests.*2: For staging/s)
      await act("approve", session, "--answer", '{"1":"In memory","2":"A replica"}')
      await project.wait(session)
      expect(told("Ask me")).toMatch(/Which store\?"="DuckDB.*For tests\?"="In memory.*For staging\?"="A replica/s)

      await act("approve", session, "--for-session")
      expect((await project.wait(session)).note).toBe("asked")
      const next = await project.send(session, "Once more", [append, { ...append, run: "touch ../other" }], "--wait")
      expect(next.note).toContain("Approval needed: touch ../other")
      expect(readFileSync(join(project.home, "appended"), "utf8")).toBe("x\nx\n")
      expect(await act("interrupt", session)).toMatchObject({ note: "The turn was interrupted.", approval: null })
    })

    it("says why it failed, and that it is retrying", async () => {
      const session = await start("Fail in many ways", [done("ready")], "--wait")
      for (const [kind, fail] of Object.entries({
        rateLimit: { status: 429, type: "rate_limit_error" },
        overload: { status: 529, type: "overloaded_error" },
        login: { status: 401, type: "authentication_error" },
        quota: { status: 400, type: "invalid_request_error", message: "Your credit balance is too low" }
      })) {
        await project.send(session, `Fail as ${kind}`, [{ fail }])
        expect(await ended(session)).toMatchObject({ status: "error", failure: { kind } })
      }

      project.model.close()
      onTestFinished(project.model.reopen)
      await project.send(session, "Fail offline")
      expect((await ended(session)).failure.kind).toBe("network")
      setForUser((own) => ({ env: { ...own.env, CLAUDE_CODE_MAX_RETRIES: "10" } }))
      await project.send(session, "Keep trying")
      await expect
        .poll(() => project.show(session))
        .toMatchObject({ status: "active", note: expect.stringContaining("retry") })
      await act("stop", session)
    })

    it("gets a message as it was written, with its image and the launcher's settings", async () => {
      const [secret, image] = [join(project.home, "secret.txt"), join(project.home, "dot.png")]
      project.write(secret, "a private word")
      project.write(image, onePixel)
      const flags = ["--model", "claude-sonnet-4-6", "--effort", "low", "--image", image, "--wait"]
      const session = await start("/clear is broken \u2028é", [done("first")], ...flags)
      expect(session.note).toBe("first")
      expect(project.heard("/clear is broken")).toContain("[image]")
      await project.send(session, `The check printed @${secret}`, [done("second")], "--wait")
      expect(told("The check printed")).not.toContain("a private word")
      expect(project.model.requests.at(-1)).toMatchObject({ model: "claude-sonnet-4-6", effort: "low" })
    })

    it("attaches no file for a message that is joined to others", async () => {
      const secret = join(project.home, "joined-secret.txt")
      project.write(secret, "a private word")
      const lastReply = hold({ say: "That is all." })
      const session = await start("Wait for remarks", [lastReply.step])
      await lastReply.reached
      for (const text of ["A remark", `The log names @${secret}`, "Another remark", "A last remark"])
        await project.send(session, text, [done("remarked")])
      lastReply.release()
      expect(await project.wait(session)).toMatchObject({ note: "remarked", unread: 0 })
      expect(told("A last remark")).toContain(`@${secret}`)
      expect(told("A last remark")).not.toContain("a private word")
    })
  })

  describe("the user's own settings", () => {
    it("stand, also those that git doesn't track, and a Stop hook of theirs can prolong the turn", async () => {
      const once = "$TMPDIR/sent-back"
      const sendBack = `[ -e ${once} ] || { touch ${once}; echo 'Run the linter' >&2; exit 2; }`
      const refuse = "! grep -q 'Forbidden words' || { echo 'Not here' >&2; exit 2; }"
      setForUser((own) => ({ ...own, hooks: { Stop: hook(sendBack), UserPromptSubmit: hook(refuse) } }))
      project.write(join(project.repo, ".claude/hooks/note.sh"), `pwd >>${project.home}/hooked`)
      const noting = 'sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/note.sh'
      project.write(join(project.repo, "spex.local.json"), JSON.stringify({ unconfined: [noting] }))
      setIn(join(project.repo, ".claude/settings.local.json"), () => ({
        permissions: { deny: ["Edit(/private/**)"], defaultMode: "bypassPermissions" },
        hooks: { SessionStart: hook(noting) }
      }))
      const gate = hold(done("linted"))
      project.model.on("Run the linter", [gate.step])
      const session = await start("Obey me", [
        write("private/key", "x"),
        { run: "true", escalate: "Why" },
        done("early")
      ])
      expect((await project.wait(session)).note).toContain("Approval needed: true")
      await act("deny", session)
      await gate.reached
      expect((await project.show(session)).status).toBe("active")
      gate.release()
      await ended(session)
      expect(await project.show(session)).toMatchObject({ status: "awaiting", note: "linted" })
      expect(existsSync(join(session.worktree, "private/key"))).toBe(false)
      expect(readFileSync(join(project.home, "hooked"), "utf8")).toBe(`${session.worktree}\n`)

      setForUser((own) => ({ ...own, permissions: { deny: ["Bash(curl:*)"] } }))
      const loop = await project.send(session, "Run a loop", [{ run: "for name in curl *; do $name; done" }], "--wait")
      expect(loop.note).toContain("can't be checked before it runs")
      await act("interrupt", session)

      const editing = (file) => [
        { run: `git merge main; sed -i '/^[<=>]\\{7\\}/d' ${file}; git status` },
        done("edited")
      ]
      setForUser((own) => ({ ...own, permissions: { ask: ["Edit(guarded.txt)"] } }))
      expect((await project.send(session, "Edit one", editing("plain.txt"), "--wait")).note).toBe("edited")
      const guarded = await project.send(session, "Edit another", editing("guarded.txt"), "--wait")
      expect(guarded.note).toContain("Approval needed")
      await act("interrupt", session)

      await project.send(session, "Forbidden words")
      expect(await project.wait(session)).toMatchObject({ status: "asking", note: expect.stringContaining("Not here") })
      expect((await project.send(session, "Other words", [done("fine")], "--wait")).note).toBe("fine")
      expect((await notes(session)).filter((text) => text === "Forbidden words")).toHaveLength(1)
    })

    it("can't void the session's, as a bad value would", async () => {
      const session = await start("Before the mistake", [done("ready")], "--wait")
      setIn(join(project.repo, ".claude/settings.local.json"), () => ({ cleanupPeriodDays: "soon" }))
      const calls = project.model.requests.length
      expect((await refused("send", session, "After it")).message).toMatch(/refuses a setting there: cleanupPeriodDays/)
      expect([project.model.requests.length, await notes(session)]).toEqual([calls, ["Before the mistake", "ready"]])
    })
  })

  describe("a conversation's owner", () => {
    it("is attach while that lasts, and never a Claude Code that someone opened by hand", async () => {
      const session = await start("Hand over", [{ run: "sleep 605" }])
      const attach = () => openTerminal(project, `${project.command} session attach ${session.id}`, 50)
      await (await attach()).shows("still working")
      await act("interrupt", session)

      const trusted = { [session.worktree]: { hasTrustDialogAccepted: true } }
      setIn(join(project.home, ".claude.json"), (own) => ({ ...own, projects: trusted }))
      const terminal = await attach()
      await terminal.shows("Hand over")
      for (const args of [
        ["send", session, "Meanwhile"],
        ["resume", session],
        ["interrupt", session]
      ]) {
        expect((await refused(...args)).message).toContain('"spex session attach"')
      }
      project.model.on("Typed by hand", [{ run: `touch ${project.home}/typed` }, { say: "Over." }, done("typed")])
      await terminal.enter("Typed by hand")
      await expect.poll(async () => (await project.show(session)).note).toBe("typed")
      expect(existsSync(join(project.home, "typed"))).toBe(false)
      const gate = hold()
      project.model.on("Cut short by hand", [gate.step])
      await terminal.enter("Cut short by hand")
      await gate.reached
      expect((await project.show(session)).status).toBe("active")
      await terminal.press("Escape")
      expect(await project.wait(session)).toMatchObject({ status: "asking", note: "The turn was interrupted." })
      await terminal.press("C-u")
      await terminal.enter("/exit")
      await terminal.shows("exit 0")

      const { nativeId, worktree } = await project.show(session)
      const byHand = await openTerminal(project, `cd "${worktree}" && claude --resume ${nativeId}`, 50)
      await byHand.shows("Typed by hand")
      for (const args of [
        ["send", session, "Meanwhile"],
        ["resume", session],
        ["close", session]
      ]) {
        expect(await refused(...args)).toMatchObject({
          tag: "ThreadLocked",
          message: expect.stringContaining("spex did not start")
        })
      }
      await byHand.enter("/exit")
      await byHand.shows("exit 0")
      await project.send(session, "Back with spex", [done("back")], "--wait")
      expect(told("Back with spex")).toContain("Typed by hand")
      expect(told("Back with spex")).not.toContain("Meanwhile")
    })
  })
})
