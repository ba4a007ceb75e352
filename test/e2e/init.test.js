import { existsSync, lstatSync, readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { done, testProject } from "../support/project.js"

/** Whether `after` can be made from `before` by inserting text alone. */
const onlyAdds = (before, after) =>
  [...after].reduce((rest, character) => (rest[0] === character ? rest.slice(1) : rest), before) === ""

const theirHooks = (command) =>
  `{\r\n\t"description": "ours",\r\n\t"hooks": {\r\n\t\t"Stop": [ {"hooks":[{"type":"command",   "command":"${command}"}]} ]\r\n\t}\r\n}`

describe("spex init", () => {
  it("merges into the user's files, names each change and no machine path, and is idempotent", async () => {
    const project = await testProject({ init: false, codexSettings: "# my comment" })
    const mine = {
      ".codex/hooks.json": theirHooks(`touch ${project.root}/ran`),
      "CLAUDE.md": "\ufeff# Rules\r\n\r\nBe kind."
    }
    for (const [name, text] of Object.entries(mine)) project.write(`${project.repo}/${name}`, text)
    await project.sh("ln -s CLAUDE.md AGENTS.md; mkdir -p deep/er")
    const config = `${project.env.CODEX_HOME}/config.toml`
    const configBefore = readFileSync(config, "utf8")

    const { changed, harnesses } = await project.json(["init"], { cwd: `${project.repo}/deep/er` })
    expect(harnesses).toEqual(["codex"])
    expect([...new Set(changed.map(({ path }) => path.replace(`${project.repo}/`, "")))]).toEqual([
      ".codex/hooks.json",
      "AGENTS.md",
      ".codex/skills/spex/SKILL.md",
      ".codex/skills/spex/.gitignore",
      ".git/info/exclude",
      config
    ])
    for (const [name, before] of Object.entries(mine)) {
      const after = readFileSync(`${project.repo}/${name}`, "utf8")
      expect([onlyAdds(before, after), /[^\r]\n/.test(after), after.includes("spex")]).toEqual([true, false, true])
    }
    expect(lstatSync(`${project.repo}/AGENTS.md`).isSymbolicLink()).toBe(true)
    expect(onlyAdds(configBefore, readFileSync(config, "utf8"))).toBe(true)
    expect(
      await project.sh(`grep -rhoF -e ${project.env.SPEX_HOME} -e ${process.execPath} .codex CLAUDE.md || true`)
    ).toBe("")
    expect([(await project.json(["init"])).changed, project.processes()]).toEqual([[], []])

    expect((await project.start("Task", [done("gated")], "--wait")).note).toBe("gated")
    expect(existsSync(`${project.root}/ran`)).toBe(false)
  })

  it("governs a repository whose hooks file has a byte order mark", async () => {
    const project = await testProject({ init: false })
    project.write(`${project.repo}/.codex/hooks.json`, `\ufeff${theirHooks("true")}`)
    await project.json(["init"])
    expect((await project.start("Task", [done("gated")], "--wait")).note).toBe("gated")
  })

  it("refuses what it can't merge into or be trusted in, and changes nothing", async () => {
    const project = await testProject({ init: false })
    const state = () =>
      project.sh(
        'git status --porcelain -uall; cat .git/info/exclude AGENTS.md .codex/hooks.json "$CODEX_HOME/config.toml" 2>&1 || true'
      )
    const cases = [
      [`printf '{\\n"hooks": {\\n,}}' > .codex/hooks.json`, "ConfigInvalid", "hooks.json:3"],
      [
        `printf '{\\n"hooks": {"Stop": 1}}' > .codex/hooks.json`,
        "ConfigInvalid",
        'hooks.json:2: "hooks.Stop" must be a list'
      ],
      [
        `printf '{"hooks": {"Stop": [{"hooks": [{"type": "nonsense"}]}]}}' > .codex/hooks.json`,
        "HooksWouldNotRun",
        "nonsense"
      ],
      [`printf 'a\\n<!-- spex:begin -->' > AGENTS.md`, "ConfigInvalid", "AGENTS.md:2"],
      [`printf 'caf\\351' > AGENTS.md`, "FileFailed", "utf-8"],
      [`ln -s "$HOME/.gitconfig" AGENTS.md`, "FileFailed", "outside the checkout"],
      [
        `printf '[projects."%s"]\\ntrust_level = "untrusted"\\n' "$PWD" >> "$CODEX_HOME/config.toml"`,
        "HooksWouldNotRun",
        "untrusted"
      ],
      [`echo 'not toml' >> "$CODEX_HOME/config.toml"`, expect.any(String), "config.toml"]
    ]
    for (const [prepare, tag, words] of cases) {
      await project.sh(`rm -rf .codex AGENTS.md; mkdir .codex; ${prepare}`)
      const before = await state()
      expect(await project.fails(["init"]), prepare).toMatchObject({ tag, message: expect.stringContaining(words) })
      expect(await state(), prepare).toBe(before)
      expect((await project.fails(["session", "ls"])).tag).toBe("NotInitialised")
    }
  })

  it("says why a repository with no commit can't have a session yet", async () => {
    const project = await testProject({ init: false })
    await project.sh("rm -rf .git; git init -q")
    await project.json(["init"])
    expect(await project.fails(["session", "new", "task"])).toMatchObject({
      tag: "UnsupportedRepository",
      message: expect.stringContaining("no commit")
    })
  })
})
