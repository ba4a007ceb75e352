import { existsSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { hookCommand } from "../../src/domain/hook-command.ts"
import { limits } from "../../src/domain/limits.ts"
import { commitAll, read } from "../support/landing.js"
import { done, openProject, testProject } from "../support/project.js"

const spec = (code, body) => `---\ntitle: About it\ncode: ${code}\n---\n${body}\n`
const patch = (...files) => ({
  run: `apply_patch <<'END'\n*** Begin Patch\n${files.map((file) => `*** Add File: ${file}\n+new\n`).join("")}*** End Patch\nEND`
})

describe("spec nodes on real Codex", () => {
  let project
  const put = (path, text) => project.write(`${project.repo}/${path}`, text)
  const idle = (prompt) => project.start(prompt, [done("Idle.")], "--wait")

  /** Runs the hook as a Claude-family agent does, and gives the reason if it denies. */
  const hook = async ({ nativeId, worktree }, tool_name, file_path, tool_use_id, cwd = worktree) => {
    const payload = { hook_event_name: "PreToolUse", session_id: nativeId, cwd, tool_name, tool_use_id }
    const { stdout } = await project.exec(["sh", "-c", hookCommand("codex", "PreToolUse")], {
      cwd,
      input: JSON.stringify({ ...payload, tool_input: { file_path } })
    })
    return stdout === "" ? null : JSON.parse(stdout).hookSpecificOutput.permissionDecisionReason
  }

  beforeAll(async () => {
    project = await openProject({ sandbox: false })
    put(".spec/app/spec.md", spec("README.md", "The whole of [[auth]]."))
    put(
      ".spec/app/auth/spec.md",
      spec("[src/auth, 'src/login.ts#login']\ndesc: Login: by `token`\ndesc: @ana's", "Tokens expire.")
    )
    put(
      ".spec/app/billing/spec.md",
      spec("src/billing/*.ts", `Money is integer. ${"More words. ".repeat(2000)}THE END`)
    )
    put(".spec/app-docs/spec.md", spec("docs/", "Docs are short."))
    for (const file of ["src/auth/a.ts", "src/login.ts", "src/billing/b.ts", "docs/d.md"]) put(file, "old\n")
    await project.sh(`ln -s src/auth shortcut; ${commitAll}`)
  })
  afterAll(() => project.close())

  it("gives a node to exactly one of simultaneous launches, with its spec, until that session closes", async () => {
    project.model.on("Fix [[auth]]", [done("Fixed.")])
    const runs = await Promise.all([1, 2, 3].map(() => project.spex(["session", "new", "Fix [[auth]]", "--json"])))
    const results = runs.map(({ stdout }) => JSON.parse(stdout))
    const [winner, ...others] = results.filter(({ error }) => !error)
    expect([winner.node, winner.title, others]).toEqual(["auth", "Fix [[auth]]", []])
    const told = { tag: "NodeClaimed", message: expect.stringContaining(winner.id.slice(0, 6)) }
    expect(results.flatMap(({ error }) => error ?? [])).toEqual([told, told])
    await project.wait(winner)
    expect(project.heard("Fix [[auth]]").join("")).toContain("Tokens expire.")
    expect((await project.json(["spec", "ls"])).map(({ id, parent, claimedBy }) => [id, parent, claimedBy])).toEqual([
      ["app", null, null],
      ["auth", "app", winner.id],
      ["billing", "app", null],
      ["app-docs", null, null]
    ])
    await project.json(["session", "close", "auth"])
    expect((await idle("Again, if [[ -f x ]], on [[auth]] and [[app]]")).node).toBe("auth")
  })

  it("suggests near names for an unknown node, and looks in --base when one is given", async () => {
    expect(await project.fails(["session", "new", "See [[biling]]"])).toMatchObject({
      tag: "UnknownNode",
      message: expect.stringContaining("the nearest: billing")
    })
    expect((await project.start("Old [[billing]]", [done("Old.")], "--base", "main~", "--wait")).node).toBe(null)
    expect((await project.start("New [[app]]", [done("New.")], "--base", "main", "--wait")).node).toBe("app")
    expect(project.heard("New [[app]]").join("")).toContain("The whole of")
  })

  it("fits a spec into what Codex takes, without cutting the prompt", async () => {
    const prompt = `Long [[billing]] ${"x".repeat(limits.messageCharacters - 2000)}`
    project.model.on("Long [[billing]]", [done("Read.")])
    const session = await project.json(["session", "new", "--prompt-file", "-", "--wait"], { input: prompt })
    const sent = project.heard("Long [[billing]]").find((text) => text.startsWith(prompt))
    expect([session.note, sent.slice(prompt.length)]).toEqual([
      "Read.",
      expect.stringMatching(/Money is.*The rest is in/s)
    ])
  })

  it("denies a multi-file patch once, with each spec, and reports the overlay and what changed without its spec", async () => {
    const edit = patch("src/auth/new.ts", "src/billing/new.ts", "free.txt")
    const editSpecs = "echo More. >> .spec/app/auth/spec.md; git rm -rq .spec/app-docs; echo shell >> docs/d.md"
    const session = await project.start(
      "Patch things",
      [
        patch("ungoverned.txt"),
        edit,
        { run: "test -e free.txt || echo 'nothing was' written" },
        edit,
        {
          run: `${editSpecs}; echo x >> README.md; ${commitAll}; mkdir .spec/app/fresh; touch .spec/app/fresh/spec.md`
        },
        { spex: "spec lint" },
        done("Patched.")
      ],
      "--wait"
    )
    const heard = project.heard("Patch things")
    const denials = heard.filter((text) => text.includes("This edit was not made"))
    expect(denials).toHaveLength(1)
    expect(denials[0]).toMatch(/Tokens expire.*Money is integer.*The rest is in .spec\/app\/billing\/spec.md/s)
    expect(denials[0]).not.toContain("THE END")
    expect(heard.join("\n")).toMatch(/nothing was written.*0 errors and 2 warnings in 4 nodes/s)
    expect(read(`${session.worktree}/src/billing/new.ts`)).toBe("new\n")

    const review = await project.json(["session", "review", session.id])
    expect(review.overlay.map(({ node, change }) => `${node} ${change}`)).toEqual([
      "auth changed",
      "fresh added",
      "app-docs removed"
    ])
    expect(review.changedWithoutSpec).toEqual([
      { path: "README.md", nodes: ["app"] },
      { path: "src/billing/new.ts", nodes: ["billing"] }
    ])
    expect((await project.json(["spec", "ls"])).find(({ id }) => id === "fresh")).toMatchObject({
      parent: "app",
      exists: false,
      overlays: [{ session: session.id, change: "added" }]
    })
  })

  it("gates Edit and Write by relative, absolute and linked paths", async () => {
    const session = await idle("Edit by hand")
    await project.sh(`ln -s ${session.worktree} ${project.root}/alias`)
    expect(await hook(session, "Read", "src/auth/a.ts", "r")).toBe(null)
    expect(await hook(session, "Write", `${project.repo}/src/auth/a.ts`, "outside")).toBe(null)

    expect(await hook(session, "Edit", "shortcut/a.ts", "one")).toContain("Tokens expire.")
    expect(await hook(session, "Write", "../billing/x.ts", "two", `${session.worktree}/src/auth`)).toContain("Money")
    expect(await hook(session, "Edit", "src/login.ts", "three")).toBe(null)
    expect(await hook(session, "Write", `${project.root}/alias/docs/new/e.md`, "four")).toContain("Docs are short.")
    expect(await hook(session, "Edit", `${session.worktree}/README.md`, "five")).toContain("The whole of")
    expect(await hook(session, "Edit", "README.md", "six")).toBe(null)
  })

  it("still gates among 2,000 nodes and specs that are links, pipes, huge or explosive", async () => {
    const session = await idle("Crowded tree")
    const add = (name, text) => project.write(`${session.worktree}/.spec/${name}/spec.md`, text)
    for (let n = 0; n < 2000; n++) add(`many/n${n}`, spec(`pkg/n${n}/**/*.ts`, `Rule ${n}.`))
    const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]`)
    add("bomb", `---\nk0: &k0 x\n${levels.join("\n")}\ncode: *k30\n---\n`)
    add("deep", `---\ncode: ${"[".repeat(30_000)}\n---\n`)
    add("glob", spec(`"${"*a".repeat(30)}b"`, ""))
    project.write(`${project.root}/private.md`, spec("pkg", "PRIVATE"))
    await project.sh(
      `mkdir link pipe huge; ln -s ${project.root}/private.md link/spec.md; mkfifo pipe/spec.md
      truncate -s 5G huge/spec.md; ln -s . loop`,
      `${session.worktree}/.spec`
    )
    expect(await hook(session, "Write", "a".repeat(200), "slow")).toBe(null)
    const reason = await hook(session, "Write", "pkg/n1234/x/y.ts", "one")
    expect(reason.match(/Rule \d+|PRIVATE/g)).toEqual(["Rule 1234"])
    expect(await hook(session, "Write", "pkg/n7/y.ts", "two")).toContain("Rule 7.")
    expect((await project.show(session)).hookFailure).toBe(null)
  })

  it("names a path's owners from any folder", async () => {
    const owners = async (path, cwd) =>
      (await project.json(["spec", "owner", path], { cwd })).owners.map(({ id }) => id)
    expect(await owners("../login.ts", `${project.repo}/src/billing`)).toEqual(["auth"])
    expect(await owners("docs/", project.repo)).toEqual(["app-docs"])
    expect(await owners("src/authentic.ts", project.repo)).toEqual([])
  })

  it("lints every kind of fault, by file and line, and one bad spec leaves the rest working", async () => {
    expect(await project.json(["spec", "lint"])).toEqual({ nodes: 4, findings: [] })
    await project.sh(`echo new > docs/d.md; ${commitAll}`)
    expect((await project.json(["spec", "lint"])).findings).toMatchObject([{ kind: "drift", node: "app-docs" }])
    expect((await project.fails(["spec", "lint", "--strict"])).tag).toBe("SpecsInvalid")

    put(".spec/broken/spec.md", "---\ntitle: fine\ncode: a: b\n---\n")
    put(".spec/other/auth/spec.md", spec("\n  - docs\n  - gone/*.ts", "See [[biling]], not `[[this]]`."))
    const { exitCode, stdout } = await project.spex(["spec", "lint", "--json"])
    expect(exitCode).toBe(1)
    expect(JSON.parse(stdout).findings.map(({ kind, file, line }) => `${kind} ${file}:${line}`)).toEqual([
      "drift .spec/app-docs/spec.md:null",
      "frontmatter .spec/broken/spec.md:3",
      "duplicate-id .spec/other/auth/spec.md:null",
      "unmatched-code .spec/other/auth/spec.md:5",
      "dead-link .spec/other/auth/spec.md:7"
    ])
    expect((await project.fails(["session", "new", "Which [[auth]]?"])).tag).toBe("SpecsInvalid")
    expect((await idle("Still [[app-docs]]")).node).toBe("app-docs")
  })
})

it("takes [[x]] as text in a repository with no specs", async () => {
  const project = await testProject({ sandbox: false })
  const session = await project.start("See [[Some page]]", [patch("a.txt"), done("Seen.")], "--wait")
  expect([session.node, existsSync(`${session.worktree}/a.txt`)]).toEqual([null, true])
  expect(project.heard("See [[Some page]]")).toContain("See [[Some page]]")
  expect(await project.json(["spec", "ls"])).toEqual([])
})
