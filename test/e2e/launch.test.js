import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { commit, done, openProject, testProject } from "../support/project.js"

describe("launching in unusual places", () => {
  it("serves simultaneous cold launches with one server that has no session's identity", async () => {
    const project = await testProject({
      sandbox: false,
      repositoryName: `it's a "dépôt" $x: 日本.git`,
      stateName: `state's ${"long ".repeat(24)}home`
    })
    const titles = ["-rf the ../cache.lock", "日本語のタイトル", "same", "same", "@{x} ~^:?*[\\", "$(touch pwned) `id`"]
    const env = { SPEX_SESSION_ID: "outer", CODEX_THREAD_ID: "outer", GIT_INDEX_FILE: "/nowhere" }
    const sessions = await Promise.all(
      titles.map((title, n) => {
        project.model.on(`Job ${n}.`, [commit(`${n}.txt`), done(`note ${n}`, "merge")])
        return project.json(["session", "new", `Job ${n}.`, `--name=${title}`, "--wait"], { env })
      })
    )
    expect(sessions.map(({ title, note }) => [title, note])).toEqual(titles.map((title, n) => [title, `note ${n}`]))
    expect(new Set(sessions.map(({ nativeId }) => nativeId)).size).toBe(titles.length)

    const { pid, receipt } = await project.json(["server", "status"])
    const servers = project.processes().filter(({ command }) => command.includes("app-server"))
    expect(servers.map((one) => one.pid).sort()).toEqual([pid, ...receipt.members.map((one) => one.pid)].sort())
    expect(readFileSync(`/proc/${pid}/environ`, "utf8")).not.toMatch(/=outer|GIT_INDEX_FILE/)
    expect(await project.json(["session", "ls"], { cwd: sessions[0].worktree })).toHaveLength(titles.length)
  })

  it("says that nobody is logged in, and leaves no server", async () => {
    const project = await testProject({ sandbox: false })
    const config = `${project.env.CODEX_HOME}/config.toml`
    writeFileSync(
      config,
      readFileSync(config, "utf8").replace('wire_api = "responses"', "$&\nrequires_openai_auth = true")
    )
    expect(await project.fails(["session", "new", "task"])).toMatchObject({
      tag: "NotLoggedIn",
      message: expect.stringContaining("codex login")
    })
    expect([project.processes(), await project.json(["session", "ls"])]).toEqual([[], []])
  })
})

describe("launching", () => {
  let project
  beforeAll(async () => {
    project = await openProject({ sandbox: false })
  })
  afterAll(() => project.close())

  const footprint = () =>
    project.sh(
      `git worktree list; git for-each-ref; git status --porcelain; ls ${project.stateDir()}/sessions 2>/dev/null || true`
    )
  const withFile = async (name, text, body) => {
    const path = `${project.repo}/${name}`
    const before = existsSync(path) ? readFileSync(path) : null
    writeFileSync(path, text)
    try {
      return await body()
    } finally {
      if (before === null) await project.sh(`rm ${name}`)
      else writeFileSync(path, before)
    }
  }

  it("gives one clear error for bad input, and changes nothing", async () => {
    const { root, repo } = project
    project.write(`${root}/huge.txt`, "x".repeat(1_048_577))
    project.write(`${root}/vast.txt`, "x".repeat(9 * 2 ** 20))
    writeFileSync(`${root}/utf16.txt`, Buffer.from("\ufefftask", "utf16le"))
    await project.sh(`git init -q ${root}/other; mkdir ${root}/bin; ln -s "$(command -v git)" ${root}/bin`)
    const before = await footprint()
    const cases = [
      [["session", "ls"], "NotARepository", root, { cwd: root }],
      [["session", "new", "task"], "NotInitialised", "spex init", { cwd: `${root}/other` }],
      [["session", "new", "task"], "CommandMissing", '"codex"', { env: { PATH: `${root}/bin` } }],
      [["session", "new", " \n"], "TextRejected", "empty"],
      [["session", "new"], "BadUsage", "--prompt-file"],
      [["session", "new", "--prompt-file", `${root}/huge.txt`], "TextRejected", "1,048,576"],
      [["session", "new", "--prompt-file", `${root}/vast.txt`], "TextRejected", "8 MiB"],
      [["session", "new", "--prompt-file", `${root}/utf16.txt`], "TextRejected", "UTF-8"],
      [["session", "new", "--prompt-file", `${root}/none.txt`], "FileFailed", "none.txt"],
      [["session", "new", "task", "--name", "x".repeat(501)], "TextRejected", "500"],
      [["session", "new", "task", "--launcher", "nope"], "UnknownLauncher", "codex-headless"],
      [["session", "new", "task", "--base", "nope"], "UnknownBase", "nope"],
      [["session", "new", "task", "--base=--all"], "UnknownBase", "--all"],
      [["session", "new", "task", "--wiat"], "BadUsage", "--wait"],
      [["session", "new", "two", "words"], "BadUsage", "arguments"],
      [["session", "wait", "x", "--timeout", "soon"], "BadUsage", "soon"],
      [["session", "show", "../../nope"], "UnknownSession", "nope"],
      [["session", "done", "--note", "n"], "NotInSession", "agent"],
      [["session", "done", "--note", "n".repeat(65_537)], "TextRejected", "65,536"],
      [["init", "--harness", "nope"], "BadUsage", "nope"]
    ]
    for (const [args, tag, words, options] of cases) {
      expect(await project.fails(args, options), args.join(" ").slice(0, 80)).toMatchObject({
        tag,
        message: expect.stringContaining(words)
      })
    }
    expect(await project.spex(["session", "show", "nope"], { cwd: repo })).toEqual({
      exitCode: 2,
      stdout: "",
      stderr: 'spex: No session matches "nope". Run "spex session ls" to see the sessions.\n'
    })
    expect([await footprint(), project.processes()]).toEqual([before, []])
  })

  it("reports a fault of its own in one line, with the stack only on request", async () => {
    project.write(`${project.root}/sabotage.cjs`, "crypto.randomUUID = () => null.id")
    const env = { NODE_OPTIONS: `--require ${project.root}/sabotage.cjs` }
    expect(await project.fails(["session", "new", "task"], { env })).toMatchObject({ tag: "Unexpected", exitCode: 70 })
    expect((await project.spex(["session", "new", "task"], { env })).stderr).toMatch(/^spex: [^\n]+\n$/)
    expect((await project.spex(["session", "new", "task"], { env: { ...env, SPEX_DEBUG: "1" } })).stderr).toMatch(
      /\n\s+at /
    )
  })

  it("names the line of a broken spex.json", async () => {
    const broken = {
      '{\n  "check": "x",\n}': ":3: it is not valid JSON",
      '{\n\n  "defaultlauncher": "x"\n}': ':3: "defaultlauncher"',
      '{"launchers": {\n"a": {"harness": "codex",\n "sandbox": "off"}}}': ':3: "launchers.a.sandbox"',
      '{"check": "a",\n"check": "b"}': ':2: "check" is set twice',
      '{"notify": "curl"}': "only in spex.local.json",
      '{"branchPrefix": "a b"}': "branchPrefix",
      '{"launchers": {"a": {}}}': 'needs "harness"',
      "[]": "must hold a JSON object"
    }
    for (const [text, words] of Object.entries(broken)) {
      const error = await withFile("spex.json", text, () => project.fails(["session", "new", "task"]))
      expect(error).toMatchObject({ tag: "ConfigInvalid", message: expect.stringContaining(words) })
    }
  })

  it("refuses a private file that came with the repository", async () => {
    await project.sh(`echo '{"notify":"true"}' > spex.local.json; git add -f spex.local.json`)
    expect((await project.fails(["session", "new", "task"])).message).toContain("must not track")
    await project.sh("git rm -qf spex.local.json")
  })

  it("pins a launcher's settings from both files, as people save them", async () => {
    const shared =
      '\ufeff{\r\n\t"defaultLauncher": "careful",\r\n\t"branchPrefix": "bots/ai",\r\n\t"launchers": {"careful": {"harness": "codex-headless"}}\r\n}\r\n'
    const local = '{"launchers": {"careful": {"sandbox": "read-only", "approval": "never"}}}'
    const script = [{ run: "touch made.txt" }, { say: "Can't write." }, { say: "Still can't." }]
    const session = await withFile("spex.json", shared, () =>
      withFile("spex.local.json", local, () => project.start("Read only", script, "--wait"))
    )
    expect(session).toMatchObject({
      launcher: "careful",
      status: "asking",
      branch: expect.stringMatching(/^bots\/ai\//)
    })

    for (const verb of ["stop", "resume"]) await project.json(["session", verb, session.id])
    await project.send(session, "Write again", script, "--wait")
    expect(existsSync(`${session.worktree}/made.txt`)).toBe(false)
  })

  it("takes a prompt at Codex's limit from standard input, and one that starts with a dash", async () => {
    const prompt = `Big one 🙂${"é".repeat(1_048_576 - 9)}`
    project.model.on("Big one", [done("big")])
    expect(
      (await project.json(["session", "new", "--prompt-file", "-", "--wait"], { input: `\ufeff${prompt}` })).title
    ).toMatch(/^Big one 🙂é+…$/)
    expect(project.model.requests.some(({ input }) => input.some(({ content }) => content?.[0].text === prompt))).toBe(
      true
    )
    expect((await project.start("- first item\n- second", [done("- listed")], "--wait")).note).toBe("- listed")
  })

  it("branches from a detached HEAD, and from a named base", async () => {
    await project.sh("git checkout -q --detach; git commit -q --allow-empty -m detached; git branch release")
    const [detached, named] = [
      await project.start("From nowhere", [done("n")], "--wait"),
      await project.start("From a base", [done("n")], "--base", "main", "--wait")
    ]
    await project.sh("git checkout -q main")
    expect([detached.base, named.base]).toEqual([null, "main"])
    expect(await project.sh(`git rev-parse ${detached.branch} ${named.branch}`)).toBe(
      await project.sh("git rev-parse release main")
    )
  })

  it("leaves nothing when the branch can't be made", async () => {
    await project.sh("git branch taken")
    const before = await footprint()
    const error = await withFile("spex.json", '{"branchPrefix": "taken"}', () =>
      project.fails(["session", "new", "task"])
    )
    expect(error).toMatchObject({
      tag: "BranchPrefixTaken",
      message: expect.stringMatching(/named "taken".*"branchPrefix"/)
    })
    expect(await footprint()).toBe(before)
  })

  it("refuses to run ungoverned, and never runs somebody else's unreviewed hook", async () => {
    const hooks = JSON.parse(readFileSync(`${project.repo}/.codex/hooks.json`, "utf8")).hooks
    const theirs = { hooks: [{ type: "command", command: `touch ${project.root}/ran` }] }
    const using = (Stop, body) => withFile(".codex/hooks.json", JSON.stringify({ hooks: { ...hooks, Stop } }), body)
    const refused = () => project.fails(["session", "new", "task"])

    expect(await using([], refused)).toMatchObject({
      tag: "HooksWouldNotRun",
      message: expect.stringContaining("Stop")
    })
    expect((await using([theirs, ...hooks.Stop], refused)).tag).toBe("HooksWouldNotRun")
    expect(
      (await using([...hooks.Stop, theirs], () => project.start("Beside theirs", [done("gated")], "--wait"))).note
    ).toBe("gated")
    expect(existsSync(`${project.root}/ran`)).toBe(false)

    const edited = [{ hooks: [{ ...hooks.Stop[0].hooks[0], timeout: 99 }] }]
    const distrusted = await using(edited, () =>
      project.start("With its trust lost", [{ say: "Bye." }, done("still gated")], "--wait")
    )
    expect(distrusted.note).toBe("still gated")
  })

  it("gives a clean worktree with the skill and the contract, whether or not the surface is committed", async () => {
    const cases = [
      ["Uncommitted surface", "true", false],
      ["Committed surface", "git add -A", false],
      ["Committed skill", "git add -f .codex/skills/spex/SKILL.md", true]
    ]
    for (const [cue, add, isSkillInTree] of cases) {
      await project.sh(`${add}; git commit -q --allow-empty -m 'Add spex'`)
      const session = await project.start(
        cue,
        [{ run: `echo x > x.txt; git add -A; git commit -qm x` }, done("n", "merge")],
        "--wait"
      )
      expect(await project.sh(`git status --porcelain; git diff --name-only main`, session.worktree)).toBe("x.txt")
      expect(project.heard(cue).join("\n")).toMatch(/governed by spex[\s\S]*spex\/SKILL\.md/)
      expect(existsSync(`${session.worktree}/.codex/skills`)).toBe(isSkillInTree)
    }
  })

  it("lists the other sessions when one record is corrupt, and refuses to resume only that one", async () => {
    const folder = `${project.stateDir()}/sessions`
    const [bad] = readdirSync(folder)
    const bytes = readFileSync(`${folder}/${bad}`)
    writeFileSync(`${folder}/${bad}`, bytes.subarray(0, 40))
    const listed = await project.spex(["session", "ls", "--json"])
    expect([listed.exitCode, JSON.parse(listed.stdout).length, listed.stderr]).toEqual([
      0,
      readdirSync(folder).length - 1,
      expect.stringContaining(bad)
    ])
    expect((await project.fails(["session", "resume", bad.slice(0, 6)])).tag).toBe("RecordCorrupt")
    writeFileSync(`${folder}/${bad}`, bytes)
  })

  it("prints an aligned table with no colour in a pipe", async () => {
    const [head, ...rows] = (await project.spex(["session", "ls"])).stdout.trimEnd().split("\n")
    expect(rows.length).toBeGreaterThan(3)
    for (const row of rows) expect(row.slice(head.indexOf("LIVENESS"))).toMatch(/^online /)
    expect(rows.join()).not.toContain("\u001b")
  })
})
