import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { needs } from "../support/needs.js"
import { done, openProject } from "../support/project.js"

/** Each completes a line as its shell does when Tab is pressed, and prints the candidates. */
const shells = {
  bash: (line) => [
    "--norc",
    "-c",
    `source <(spex completion bash); read -ra COMP_WORDS <<< "$1."; COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
     COMP_WORDS[COMP_CWORD]=\${COMP_WORDS[COMP_CWORD]%.}; _spex; printf '%s\\n' "\${COMPREPLY[@]}"`,
    "bash",
    line
  ],
  zsh: (line) => [
    "-fc",
    `compdef() { :; }; _files() { :; }; _describe() { print -rl -- "\${(@P)2}"; }
     source <(spex completion zsh); words=("\${(@s/ /)1}"); CURRENT=$#words; _spex`,
    "zsh",
    line
  ],
  fish: (line) => ["--no-config", "-c", "spex completion fish | source; complete -C $argv[1]", line]
}

describe("completions", () => {
  let project
  let session
  beforeAll(async () => {
    project = await openProject()
    session = await project.start("A title: with $(touch pwned)", [done("n")], "--wait")
    project.write(`${project.root}/bin/spex`, `#!/bin/sh\nexec ${project.command} "$@"\n`)
    await project.sh(`chmod +x ${project.root}/bin/spex`)
  })
  afterAll(() => project.close())

  for (const [shell, argumentsFor] of Object.entries(shells)) {
    it(`work in ${shell}`, async () => {
      needs([shell])
      const offered = async (line) => {
        const { stdout, stderr } = await project.exec([findOnPath(shell), ...argumentsFor(line)], {
          env: { PATH: `${project.root}/bin:${project.env.PATH}` }
        })
        expect(stderr).toBe("")
        return stdout.split("\n").flatMap((one) => one.split(/[\t:]/)[0] || [])
      }
      expect(await offered("spex in")).toEqual(["init"])
      expect(await offered("spex session show ")).toEqual([session.id.slice(0, 6)])
      expect(await offered("spex session wait --timeout 5 spex/")).toEqual([session.branch])
      expect(await offered("spex session close x --f")).toEqual(["--force"])
      expect(await offered("spex session new --launcher codex-")).toEqual(["codex-headless"])
      expect((await offered("spex session done --propose ")).sort()).toEqual(["close", "merge"])
      expect(await offered(`spex session send ${session.id} `)).toEqual([])
    })
  }

  it("every command's --help has an example", async () => {
    const namesIn = async (...path) =>
      (await project.spex(["internal", "complete", "--", ...path, ""])).stdout
        .split("\n")
        .flatMap((line) => line.split("\t")[0] || [])
    const groups = ["session", "server", "spec"]
    const paths = [...(await namesIn()).filter((name) => !groups.includes(name)).map((name) => [name])]
    for (const group of groups) paths.push(...(await namesIn(group)).map((name) => [group, name]))
    expect(paths.length).toBeGreaterThan(20)
    for (const path of paths.filter((one) => one.at(-1) !== "help")) {
      expect((await project.spex([...path, "--help"])).stdout, path.join(" ")).toMatch(/Examples?:\n {2}.*spex /)
    }
  })

  it("spex.schema.json is what `spex schema` prints", async () => {
    await expect((await project.spex(["schema"])).stdout).toMatchFileSnapshot("../../spex.schema.json")
  })
})
