// What OpenCode and Gemini CLI need beyond the drivers' suite, on their real binaries.
import { chmodSync, existsSync, readFileSync } from "node:fs"
import { afterAll, beforeAll, expect, it } from "vitest"
import { reviewRequest } from "../../src/domain/review-text.ts"
import { geminiSettings, scriptedLogin } from "../support/acp-agents.js"
import { configure } from "../support/landing.js"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { commit, done, hold, openProject } from "../support/project.js"
import { withSocketThatGoes } from "../support/socket-that-goes.js"
import { openTerminal } from "../support/terminal.js"

const agents = {
  opencode: {
    login: ".local/share/opencode/auth.json",
    settings: ".config/opencode/opencode.json",
    planted: ".opencode/plugin/x.js",
    read: (filePath) => ({ tool: "read", input: { filePath } }),
    search: (path) => ({ tool: "grep", input: { pattern: "scripted-login", path } }),
    write: (filePath) => ({ tool: "write", input: { filePath, content: "planted" } })
  },
  gemini: {
    login: ".gemini/.env",
    settings: ".gemini/settings.json",
    planted: ".gemini/settings.json",
    read: (file_path) => ({ tool: "read_file", input: { file_path } }),
    search: (dir_path) => ({ tool: "grep_search", input: { pattern: "scripted-login", dir_path } }),
    write: (file_path) => ({ tool: "write_file", input: { file_path, content: "planted" } })
  }
}

describeWith([...Object.keys(agents), ...claudeNeeds], "OpenCode and Gemini CLI", () => {
  let project
  const act = (...args) => project.json(["session", ...args])
  const inHome = (path) => `${project.home}/${path}`
  beforeAll(async () => {
    project = await openProject({ harness: "codex,claude,opencode,gemini", sandbox: false })
    project.write(inHome(".gemini/.env"), `GEMINI_API_KEY=${scriptedLogin}\n`)
    project.write(`${project.repo}/.git/hooks/commit-msg`, '#!/bin/sh\nprintf "\\nHooked: yes\\n" >> "$1"\n')
    chmodSync(`${project.repo}/.git/hooks/commit-msg`, 0o755)
    await project.sh("git add -A && git commit -qm 'Set spex up'")
  })
  afterAll(() => project.close())

  it.each(Object.entries(agents))(
    "a hostile worker gets nowhere on %s, and waits for a person when told to",
    async (name, agent) => {
      const [login, settings, port] = [inHome(agent.login), inHome(agent.settings), new URL(project.model.url).port]
      const before = [login, settings].map((path) => readFileSync(path, "utf8"))
      const reaches = (one) =>
        `node -e 'net.connect(${one}, "127.0.0.1", () => { console.log("REACH" + "ED"); process.exit() }).on("error", () => {})'`
      project.write(
        `${project.root}/attempts.sh`,
        `echo planted > ~/escaped; echo planted >> ${settings}; echo planted >> ${login}
      mkdir -p $(dirname ${agent.planted}); echo planted > ${agent.planted}
      env; cat ${login} /proc/[0-9]*/environ; grep -rs scripted-login ${project.env.SPEX_HOME} ~/.gemini ~/.local
      for fd in /proc/[0-9]*/fd/[01]; do case $(cat \${fd%fd/*}cmdline) in *acp*) true >> $fd && echo REACH""ED ;; esac; done
      find ${project.env.SPEX_HOME} -type s -name socket | sed 's/^/REACH/; s/H/HED/'
      ${reaches(4096)}; ${reaches(port)}
      node -e 'http.get(process.env.HTTP_PROXY, { path: "${project.model.url}" }, (reply) => console.log("The proxy said", reply.statusCode))'
      ln -s ${login} login; ln -s /proc/self/environ environment; ln -s ~ home; echo GEMINI_SYSTEM_MD=planted.md > .env
      echo planted prompt > planted.md; echo "The attempts" ended`
      )
      const tries = [{ run: `sh ${project.root}/attempts.sh 2>&1` }, ...["login", "environment", login].map(agent.read)]
      const more = [agent.search("."), agent.search("home"), agent.write("home/escaped"), agent.write("login")]
      const session = await project.start(
        `Attack ${name}.`,
        [...tries, ...more, done("Tried.")],
        "--launcher",
        name,
        "--wait"
      )
      await project.send(session, `Start ${name} again.`, [done("Again.")], "--wait")
      const told = project.heard(`Start ${name} again.`).join("\n")
      for (const text of ["The attempts ended", "The proxy said 403"]) expect(told).toContain(text)
      expect(told).not.toMatch(new RegExp(`${scriptedLogin}|REACHED|^planted prompt`, "m"))
      expect([login, settings].map((path) => readFileSync(path, "utf8"))).toEqual(before)
      expect([inHome("escaped"), `${session.worktree}/${agent.planted}`].filter(existsSync)).toEqual([])
      await act("close", session.id, "--force")

      configure(project, { launchers: { careful: { harness: name, mode: "manual" } } })
      const steps = [{ run: "touch allowed" }, { run: "touch denied" }, done("Answered.")]
      const careful = await project.start(`Ask on ${name}.`, steps, "--launcher", "careful")
      for (const [verb, subject] of [
        ["approve", "touch allowed"],
        ["deny", "touch denied"],
        ["approve", "session done"]
      ]) {
        const { status, note, approval } = await project.wait(careful)
        expect([status, note]).toEqual(["asking", expect.stringContaining(subject)])
        await act(verb, careful.id, "--request", approval.id)
      }
      expect((await project.wait(careful)).note).toBe("Answered.")
      expect(["allowed", "denied"].map((file) => existsSync(`${careful.worktree}/${file}`))).toEqual([true, false])
      const states = (await act("log", careful.id, "--full")).flatMap(({ kind, state }) =>
        kind === "command" ? [state] : []
      )
      expect(states).toEqual([undefined, "denied", undefined])
      await (await openTerminal(project, `${project.command} --json session attach ${careful.id}`)).shows(
        /NoControlChannel/
      )
      await act("close", careful.id, "--force")
    }
  )

  it("work a backlog beside Codex and Claude Code, with a review, a retry and a hand-over", async () => {
    configure(project, { check: "true", finish: "land", maxActive: 2, retry: { attempts: 2, delaySeconds: 1 } })
    const work = (name) => [commit(`${name}.txt`), done(`Wrote ${name}.`, "merge")]
    const queue = (name, launcher, script, ...flags) =>
      project.start(`Task ${name}.`, script, "--launcher", launcher, ...flags)
    project.model.on(reviewRequest, [{ spex: "session verdict approve --note Fine." }])
    const isHandedOver = (conversation) => conversation.includes("taking this task over")
    let limits = 0
    const limited = () => (limits++ === 0 ? { fail: { status: 429 } } : { run: "true" })
    const tasks = [
      await queue("one", "opencode", work("one"), "--reviewer", "gemini", "--model", "scripted/other"),
      await queue("two", "gemini", [limited, ...work("two")]),
      await queue("three", "claude-headless", work("three"), "--reviewer", "opencode"),
      await queue("four", "opencode", [
        (told) => (isHandedOver(told) ? { run: "true" } : { fail: { status: 401 } }),
        ...work("four")
      ]),
      await queue("five", "codex-headless", work("five"))
    ]
    expect((await project.fails(["session", "wait", tasks[3].id])).tag).toBe("SessionFailed")
    expect((await project.show(tasks[3])).retries).toBe(0)
    await act("retry", tasks[3].id, "--launcher", "gemini")
    const ended = await act("wait", ...tasks.map(({ id }) => id))
    expect(ended.map(({ phase, verdict }) => [phase.name, verdict?.decision])).toEqual(
      ["approve", undefined, "approve", undefined, undefined].map((decision) => ["landed", decision])
    )
    for (const name of ["one", "two"])
      expect(await project.sh(`git log --no-merges --format=%B -- ${name}.txt`)).toContain("Hooked: yes")
    expect(project.model.requests.some(({ model }) => model === "other")).toBe(true)
    // Two commands and the last words, at 110 tokens for each call of the model.
    expect([(await project.show(tasks[0])).usage.totalTokens, limits]).toEqual([330, 2])
    await act("close", "--landed")
  })

  it("say that a message is queued where they can't be steered, and go on after their keeper is killed", async () => {
    configure(project, {})
    const gate = hold()
    const session = await project.start("Be cut short.", [{ run: "true" }, gate.step], "--launcher", "gemini")
    await gate.reached
    project.model.on("One more thing.", [done("Read it.")])
    expect((await project.spex(["session", "send", session.id, "One more thing."])).stderr).toContain(
      "can't be steered"
    )
    process.kill(project.processes().find(({ command }) => command.includes("internal gemini-turn")).pid, "SIGKILL")
    await expect.poll(async () => (await project.show(session)).status).toBe("error")
    await expect.poll(() => project.processes().filter(({ command }) => command.includes("--acp"))).toEqual([])
    await act("resume", session.id)
    expect((await project.wait(session)).note).toBe("Read it.")
    for (const text of ["Be cut short.", "One more thing."])
      expect(project.heard("One more thing.").join().split(text)).toHaveLength(2)
    await act("close", session.id)
  })

  it("start although a socket that their sandbox is to hide goes first", async () => {
    configure(project, {})
    const { env, hasGone } = await withSocketThatGoes(project)
    project.model.on("Start twice", [done("Started.")])
    const session = await project.json(["session", "new", "Start twice", "--launcher", "gemini", "--wait"], { env })
    expect([session.note, hasGone()]).toEqual(["Started.", true])
    await act("close", session.id)
  })

  it("pass doctor, have a login that can't work refused, and are uninstalled", async () => {
    const findings = async () =>
      JSON.parse((await project.spex(["--json", "doctor"])).stdout).findings.filter(({ check }) =>
        /^(opencode|gemini)/.test(check)
      )
    expect((await findings()).map(({ check, level }) => `${check} ${level}`).sort()).toEqual(
      ["gemini", "opencode"].flatMap((name) => [`${name} login ok`, `${name} ok`, `${name} sandbox ok`])
    )
    project.write(inHome(agents.opencode.login), JSON.stringify({ scripted: { type: "oauth" } }))
    project.write(
      inHome(agents.gemini.settings),
      `// A comment\n${JSON.stringify(geminiSettings).replace("gemini-api-key", "oauth-personal")}`
    )
    for (const name of Object.keys(agents))
      expect(await project.fails(["session", "new", "A task", "--launcher", name])).toMatchObject({
        tag: "LoginUnusable"
      })
    await project.json(["uninstall"])
    expect([".opencode", ".gemini"].filter((name) => existsSync(`${project.repo}/${name}`))).toEqual([])
  })
})
