import { existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { onePixel as png } from "../support/image.js"
import { needs } from "../support/needs.js"
import { defaultModel, done, hold, testProject } from "../support/project.js"
import { openTerminal } from "../support/terminal.js"

/** How many images the model was shown in its latest request. */
const imagesSeen = ({ model }) =>
  model.requests
    .at(-1)
    .input.flatMap(({ content }) => content ?? [])
    .filter(({ type, image_url }) => type === "input_image" && image_url.startsWith("data:image/png")).length

describe("a session's options", () => {
  it("reach the model, and outlive the server and the user's image files", async () => {
    const project = await testProject()
    const [model, shot] = [defaultModel(), `${project.repo}/shot.dat`]
    project.write(`${project.repo}/spex.json`, '{"launchers":{"codex-headless":{"model":"other","effort":"low"}}}')
    writeFileSync(shot, png)
    const gate = hold()
    const flags = ["--model", model, "--effort", "xhigh", "--image", "shot.dat", "--image", shot]
    const session = await project.start("Match the design", [gate.step], ...flags)
    expect(session).toMatchObject({ model, effort: "xhigh" })
    await gate.reached
    expect([project.model.requests.at(-1), imagesSeen(project)]).toMatchObject([{ model, effort: "xhigh" }, 2])

    // The turn dies before it reads this, so the resume sends it again.
    await project.send(session, "And this one", [done("Seen")], "--image", shot)
    rmSync(shot)
    await project.killServer()
    await project.json(["session", "resume", session.id])
    expect(await project.wait(session)).toMatchObject({ note: "Seen" })
    expect([project.model.requests.at(-1), imagesSeen(project)]).toMatchObject([{ model, effort: "xhigh" }, 3])
    expect((await project.spex(["session", "log", session.id])).stdout).toMatch(/with 2 images.*with 1 image\n/s)
    const said = (await project.json(["session", "log", session.id])).filter(({ type }) => type === "message")
    expect(said.map(({ text }) => text)).toEqual(["Match the design", "And this one"])

    await project.json(["session", "close", session.id])
    expect(readdirSync(`${project.stateDir()}/runs`)).toEqual([])
  })

  it("are refused with their cause, and nothing is made", async () => {
    const project = await testProject()
    project.write(`${project.repo}/notes.png`, "Only text")
    writeFileSync(`${project.repo}/huge.png`, png)
    truncateSync(`${project.repo}/huge.png`, 21 * 2 ** 20)
    for (const [flags, tag, cause] of [
      [["--image", "notes.png"], "ImageRejected", "its content is not an image"],
      [["--image", "absent.png"], "ImageRejected", "there is no such file"],
      [["--image", "huge.png"], "ImageRejected", "limit of 20 MiB"],
      [Array(21).fill("--image=huge.png"), "ImageRejected", "20 images at most"],
      [["--effort", "hard"], "OptionUnsupported", '"medium" | "high"'],
      [["--launcher", "zcode", "--model", "x"], "OptionUnsupported", "zcode has no setting for the model"],
      [["--launcher", "zcode", "--image", "notes.png"], "OptionUnsupported", "zcode can't be sent images"]
    ]) {
      const message = expect.stringContaining(cause)
      expect(await project.fails(["session", "new", "Task", ...flags])).toMatchObject({ tag, message, exitCode: 2 })
    }
    expect(existsSync(`${project.stateDir()}/runs`)).toBe(false)
  })
})

describe("a session that is started in a package of a monorepo", () => {
  it("works from there with its AGENTS.md, in the whole tree, and is told its id, checkout and ports", async () => {
    const project = await testProject()
    const told = 'echo "$SPEX_SESSION_ID $SPEX_MAIN_CHECKOUT $SPEX_PORT $SPEX_PORT_LAST"'
    project.write(`${project.repo}/packages/web/AGENTS.md`, "The web package uses tabs.")
    project.write(`${project.repo}/.gitignore`, "build\n*.env\n")
    project.write(
      `${project.repo}/spex.json`,
      JSON.stringify({ setup: `${told} > setup.env`, check: "grep -q . setup.env" })
    )
    await project.sh("git add . && git commit -qm 'Add a package' && mkdir packages/web/build")

    const plant = ["../..", "..", "."].flatMap((folder) => [`${folder}/.codex`, `${folder}/.git`])
    project.model.on("Restyle", [
      { run: `${told} > agent.env; pwd > ../../where.txt; git add -A; git commit -qm 'Say where'` },
      { run: `for d in ${plant.join(" ")}; do mkdir -p $d; touch $d/config.toml && echo $d; done > planted.env` },
      { run: "touch new.txt; git stash -qu && git stash pop -q && rm new.txt; echo $? > stashed.env" },
      done("Restyled", "merge")
    ])
    const session = await project.json(["-C", "packages/web/build", "session", "new", "Restyle", "--wait"])
    const { id, worktree, cwd, ports } = session
    expect(session).toMatchObject({ proposal: "merge", cwd: `${worktree}/packages/web`, model: null, effort: null })
    expect(project.heard("Restyle").join("\n")).toMatch(/Sessions governed by spex.*The web package uses tabs/s)
    const read = (path) => readFileSync(path, "utf8").trim()
    expect([read(`${worktree}/where.txt`), read(`${cwd}/planted.env`)]).toEqual([cwd, ""])
    expect(read(`${cwd}/stashed.env`)).toBe("0")
    const expected = `${id} ${project.repo} ${ports.first} ${ports.first + 9}`
    expect([read(`${worktree}/setup.env`), read(`${cwd}/agent.env`)]).toEqual([expected, expected])

    // Its branch no longer has the folder when the thread is loaded again.
    await project.json(["session", "stop", id])
    await project.sh("git rm -rq packages && rm -rf packages && git commit -qm 'Drop the package'", worktree)
    await project.json(["session", "resume", id])
    await project.send(
      session,
      "Go on",
      [{ run: "pwd > where.txt; git commit -qam Again" }, done("Again", "merge")],
      "--wait"
    )
    expect(await project.json(["session", "merge", id])).toMatchObject({ checked: true })
    expect(read(`${project.repo}/where.txt`)).toBe(worktree)
  })

  it("keeps that folder, its effort and the whole tree for a turn that is typed into Codex's interface", async () => {
    needs(["tmux"])
    const project = await testProject({ modelName: defaultModel() })
    await project.sh("mkdir web && touch web/index.html && git add . && git commit -qm 'Add a package'")
    const session = await project.start(
      "In a pane",
      [done("First")],
      "--launcher=codex",
      "-C",
      "web",
      "--effort=xhigh",
      "--wait"
    )
    const terminal = await openTerminal(project, `${project.command} session attach ${session.id}`)
    await terminal.shows("In a pane")
    project.model.on("Typed by hand", [{ run: "pwd > ../where.txt" }, done("Typed")])
    await terminal.enter("Typed by hand")
    await expect.poll(async () => (await project.show(session)).note).toBe("Typed")
    expect(readFileSync(`${session.worktree}/where.txt`, "utf8")).toBe(`${session.cwd}\n`)
    expect(project.model.requests.at(-1).effort).toBe("xhigh")
    await project.json(["session", "close", session.id, "--force"])
  })
})

describe("a launcher's Codex profile", () => {
  it("applies to its sessions, and loosens nothing when the committed file names it", async () => {
    const project = await testProject()
    const { repo, root, env, write } = project
    const name = (file, profile) =>
      write(`${repo}/${file}`, JSON.stringify({ launchers: { "codex-headless": { profile } } }))
    const profile = (text) => write(`${env.CODEX_HOME}/team.config.toml`, text)
    const refusal = async () => (await project.fails(["session", "new", "Task"])).message
    name("spex.json", "team")
    expect(await refusal()).toContain('uses the Codex profile "team", but there is no such file')
    profile('model = "a"\nmodel = = secret\n')
    expect(await refusal()).toMatch(/^(?!.*secret).*team.config.toml:2: /s)
    profile('sandbox_mode = "danger-full-access"\n')
    expect(await refusal()).toMatch(/sets "sandbox_mode".*name it in spex.local.json/)
    profile("[features]\nhooks = false\n")
    expect(await refusal()).toContain("can't add hooks or switch them off")

    const model = defaultModel()
    profile(`\ufeffmodel = "${model}"\r\n\r\nmodel_reasoning_effort = "high"\r\nmodel_verbosity = "low"\r\n`)
    expect(await project.start("Think", [done("Done")], "--wait", "--effort", "low")).toMatchObject({
      model,
      effort: "low"
    })
    expect(project.model.requests.at(-1)).toMatchObject({ model, effort: "low" })

    name("spex.local.json", "team")
    write(`${root}/cache/keep`, "")
    write(`${env.CODEX_HOME}/rules.md`, "Rules")
    profile(`developer_instructions = "Write in haiku."
model_instructions_file = "rules.md"
model_provider = "team"
[model_providers.team]
name = "team"
base_url = "${project.model.url}"
http_headers = { Authorization = "the team's" }
[sandbox_workspace_write]
writable_roots = ["${root}/cache"]
[shell_environment_policy]
exclude = ["LANG"]
set = { TEAM = "blue" }`)
    const script = `echo "$TEAM $SPEX_PORT" > ${root}/cache/seen; touch ${root}/outside; git commit -qm Empty --allow-empty`
    const session = await project.start("Compose", [{ run: script }, done("Composed")], "--wait")
    expect(project.heard("Compose").join("\n")).toMatch(/Write in haiku.\n\nThis session is governed/)
    expect(readFileSync(`${root}/cache/seen`, "utf8")).toBe(`blue ${session.ports.first}\n`)
    expect(existsSync(`${root}/outside`)).toBe(false)
    expect(await project.sh(`git log -1 --format=%s ${session.branch}`)).toBe("Empty")

    // The first session still has the committed file's limit, which the profile has outgrown.
    const restarted = JSON.parse((await project.spex(["--json", "server", "restart"])).stdout)
    expect(restarted).toMatchObject([{ error: { tag: "ConfigInvalid" } }, { id: session.id, liveness: "online" }])
    await project.send(session, "Once more", [done("Again")], "--wait")
    expect(project.model.requests.at(-1).authorization).toBe("the team's")
  })
})
