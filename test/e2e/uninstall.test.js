import { readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { commit, done, testProject } from "../support/project.js"

const snapshot = (project) =>
  project.sh(
    `find . -path ./.git -prune -o -type f -exec cksum {} + -o -print | sort; find .git -name "spex*"; cat .git/info/exclude "$CODEX_HOME/config.toml"; git for-each-ref; git worktree list`
  )

describe("spex uninstall", () => {
  it("refuses over unlanded work, and then gives every file back byte for byte", async () => {
    const project = await testProject({ sandbox: false, init: false, codexSettings: "# my comment" })
    project.write(`${project.repo}/AGENTS.md`, "\ufeff# Rules\r\nNo final newline")
    project.write(
      `${project.repo}/.codex/hooks.json`,
      '\ufeff{"hooks":{"Stop":[],\t"PreToolUse":[{"hooks":[{"type":"command","command":"true"}]}]}}'
    )
    const before = await snapshot(project)
    await project.json(["init"])
    const [working, idle] = [
      await project.start("Work", [commit("a.txt"), done("n")], "--wait"),
      await project.start("Idle", [done("n")], "--wait")
    ]

    const installed = await snapshot(project)
    expect(await project.fails(["uninstall"])).toMatchObject({
      tag: "SessionsRemain",
      message: expect.stringContaining(`${working.id.slice(0, 6)} has 1 unlanded commit`)
    })
    expect(await snapshot(project)).toBe(installed)

    await project.sh("git reset -q --hard main", working.worktree)
    expect((await project.json(["uninstall"])).closed).toEqual([working.id, idle.id])
    expect([await snapshot(project), project.processes(), await project.sh('ls -A "$SPEX_HOME"')]).toEqual([
      before,
      [],
      ""
    ])
    expect((await project.fails(["session", "ls"])).tag).toBe("NotInitialised")
  })

  it("keeps what the user has added since, and another repository's set-up", async () => {
    const project = await testProject({ sandbox: false })
    const other = { cwd: `${project.root}/other` }
    await project.sh(`git clone -q . ${other.cwd}`)
    await project.json(["init"], other)
    const hooks = JSON.parse(readFileSync(`${project.repo}/.codex/hooks.json`, "utf8"))
    const mine = { hooks: [{ type: "command", command: "true" }] }
    hooks.hooks.Stop.push(mine)
    project.write(`${project.repo}/.codex/hooks.json`, JSON.stringify(hooks, null, 4))
    await project.sh("echo 'My rule.' >> AGENTS.md")

    await project.json(["uninstall"])
    expect(JSON.parse(readFileSync(`${project.repo}/.codex/hooks.json`, "utf8"))).toEqual({ hooks: { Stop: [mine] } })
    expect(readFileSync(`${project.repo}/AGENTS.md`, "utf8")).toBe("My rule.\n")
    expect(readFileSync(`${project.env.CODEX_HOME}/config.toml`, "utf8")).not.toContain(project.repo)

    project.model.on("Elsewhere", [{ say: "Bye." }, done("still governed")])
    expect((await project.json(["session", "new", "Elsewhere", "--wait"], other)).note).toBe("still governed")
    project.write(`${project.env.SPEX_HOME}/cache/notes.txt`, "mine")
    await project.json(["uninstall"], other)
    await project.spex(["--version"])
    expect(readFileSync(`${project.env.SPEX_HOME}/cache/notes.txt`, "utf8")).toBe("mine")
  })
})
