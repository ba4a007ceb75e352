// The limits on a prompt, a prompt file, a title and a note are in e2e/launch.test.js, and the dashboard's on a body is
// in e2e/dashboard-api.test.js.
import * as fs from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { onTestFinished, vi } from "vitest"
import { hookCommand } from "../src/domain/hook-command.ts"
import { limits } from "../src/domain/limits.ts"
import { denialReason, sendBackMessage } from "../src/domain/spec-text.ts"
import { whyUnusable } from "../src/formats/code-pattern.ts"
import { linksIn, splitFrontmatter } from "../src/formats/spec-markdown.ts"
import { decodeSpec, specsInTree } from "../src/layers/spec-files.ts"
import { runCommand } from "../src/programs/sandbox/commands.ts"
import { approve } from "../src/programs/session/approvals.ts"
import { deliver } from "../src/programs/session/deliver.ts"
import { Diffs, SessionStore, withUsersRights } from "../src/services/index.ts"
import { awaitingSession, withFakes } from "./support/fakes.js"
import { openProject } from "./support/project.js"

const MiB = 2 ** 20

it.effect(
  "refuses a message or an answer over 1,048,576 characters, and keeps none of it",
  withFakes(function* ({ agent }) {
    const [{ id }, store, text] = [yield* awaitingSession(agent), yield* SessionStore, "x".repeat(1_048_577)]
    const before = yield* store.read(id)
    for (const attempt of [deliver(id, text), approve(id, { answer: text })]) {
      const problem = "is over the limit of 1,048,576 characters"
      expect(yield* Effect.flip(attempt)).toMatchObject({ _tag: "TextRejected", problem })
    }
    expect(yield* store.read(id)).toEqual(before)
  })
)

it("refuses frontmatter over 32,768 characters", () => {
  const problem = (size) => splitFrontmatter(`---\n${"#".repeat(size - 1)}\n---\n`).problem
  expect([problem(32_768), problem(32_769).message]).toEqual([null, expect.stringContaining("limit of 32768")])
})

it.each([
  ["x".repeat(500), "x", "500 characters"],
  [`{${"a,".repeat(30)}a}`, ",", "wildcards"],
  ["**/a/".repeat(6), "**", "wildcards"],
  ["*a*a*a*", "a*", "wildcards"]
])("refuses a pattern just past a limit (%#)", (most, more, words) => {
  expect([whyUnusable(most), whyUnusable(most + more)]).toEqual([null, expect.stringContaining(words)])
})

it("takes an id over 255 characters for text", () => {
  expect([255, 256].map((length) => linksIn(`[[${"x".repeat(length)}]]`).length)).toEqual([1, 0])
})

it("shares 6,000 characters among the specs of a denial", () => {
  const reason = denialReason(["a", "b"].map((id) => ({ id, path: `${id}.md`, text: "§".repeat(5000) })))
  expect(reason.match(/§+…/g).map(({ length }) => length)).toEqual([3000, 3000])
  expect(reason).toContain("The rest is in b.md")
})

it("sends back the first 200 conflicting files", () => {
  const paths = Array.from({ length: 201 }, (_, n) => `file${n}`)
  expect(sendBackMessage({ _tag: "MergeConflict", branch: "main", paths }).match(/file\d+/g)).toEqual(
    paths.slice(0, 200)
  )
})

it("names a NUL character as the reason that a spec is not read", () => {
  expect(decodeSpec("spec.md", Buffer.from("a\0b")).problem).toContain("NUL")
})

describe("in a real project", () => {
  let project
  beforeAll(async () => {
    project = await openProject()
  })
  afterAll(() => project.close())

  const hook = (event, input) => project.exec(["sh", "-c", hookCommand("codex", event)], { input })
  const payload = (fields) => JSON.stringify({ session_id: "by-hand", cwd: project.repo, ...fields })
  const ownSpecs = () => onTestFinished(() => fs.rmSync(`${project.repo}/.spec`, { recursive: true }))

  it("gates on a hook payload of 64 MiB, and logs a larger one and lets the agent go on", async () => {
    const log = () => fs.readFileSync(`${project.env.SPEX_HOME}/hook-failures.log`, "utf8")
    await hook("UserPromptSubmit", payload({ hook_event_name: "UserPromptSubmit", prompt: "Work." }))
    const stop = payload({ hook_event_name: "Stop" })
    expect(await hook("Stop", stop.padEnd(64 * MiB + 1))).toMatchObject({ exitCode: 0, stdout: "", stderr: "" })
    expect(log()).toMatch(/^\S+ codex Stop: .*over the limit of 64 MiB.*\n$/)
    expect(JSON.parse((await hook("Stop", stop.padEnd(64 * MiB))).stdout).decision).toBe("block")
  })

  it.each(["spex.json", ".codex/hooks.json", "AGENTS.md"])(
    "refuses %s over 8 MiB, and leaves it alone",
    async (name) => {
      const path = `${project.repo}/${name}`
      const before = fs.existsSync(path) ? fs.readFileSync(path) : "{}"
      onTestFinished(() => fs.writeFileSync(path, before))
      fs.writeFileSync(path, "{}".padEnd(8 * MiB + 1))
      const { tag, message } = await project.fails(["init", "--harness", "codex"])
      expect([tag, message.includes(name), message.includes("limit of 8 MiB")]).toEqual(["FileFailed", true, true])
      expect(fs.statSync(path).size).toBe(8 * MiB + 1)
    }
  )

  it("reads no spec over 1 MiB, and none past 64 MiB in all, from a tree or a commit", async () => {
    ownSpecs()
    project.write(`${project.repo}/.spec/big/spec.md`, "x".repeat(MiB + 1))
    for (let n = 0; n < 65; n++) project.write(`${project.repo}/.spec/n${n}/spec.md`, "x".repeat(MiB))
    const tree = await project.sh("export GIT_INDEX_FILE=.git/spare; git add .spec; git write-tree")
    const committed = await project.live(Effect.flatMap(Diffs, ({ specsAt }) => specsAt(tree)))
    for (const files of [specsInTree(project.repo), committed]) {
      expect(files.flatMap(({ problem }) => problem ?? []).sort()).toEqual([
        "it is over the limit of 1 MiB",
        "the specs are over the limit of 64 MiB"
      ])
    }
  })

  it("stops at the limit on entries under .spec, even within one folder", () => {
    ownSpecs()
    // Making 100,000 files would take longer than all the other tests here.
    const lowered = vi.spyOn(limits, "specEntries", "get").mockReturnValue(3)
    onTestFinished(() => lowered.mockRestore())
    for (const name of ["spec.md", "one"]) project.write(`${project.repo}/.spec/a/${name}`, "")
    expect(specsInTree(project.repo)).toMatchObject([{ problem: null }])
    project.write(`${project.repo}/.spec/a/two`, "")
    expect(specsInTree(project.repo).at(-1)).toMatchObject({ problem: "it holds over 3 files and folders" })
  })

  it("gives 20 nodes in one denial, and the rest in the next", async () => {
    ownSpecs()
    for (let n = 0; n < 21; n++) project.write(`${project.repo}/.spec/n${n}/spec.md`, "---\ncode: README.md\n---\n")
    const edit = payload({ hook_event_name: "PreToolUse", tool_name: "Edit", tool_input: { file_path: "README.md" } })
    await hook("UserPromptSubmit", payload({ hook_event_name: "UserPromptSubmit", prompt: "Edit." }))
    const given = async () => (await hook("PreToolUse", edit)).stdout.match(/Spec \\"n/g)?.length ?? 0
    expect([await given(), await given(), await given()]).toEqual([20, 1, 0])
  })

  it("cuts a diff at 16 MiB, and says so", async () => {
    project.write(`${project.repo}/long.txt`, `${"x".repeat(1023)}\n`.repeat(16 * 1024))
    const tree = await project.sh("export GIT_INDEX_FILE=.git/other; git add long.txt; git write-tree")
    const { text, truncated } = await project.live(Effect.flatMap(Diffs, ({ diff }) => diff("HEAD", tree)))
    expect([text.length, truncated]).toEqual([16 * MiB, true])
  })

  it("keeps the last 8,000 characters of a failed command's output, without its colours", async () => {
    const { output } = await project.live(
      runCommand(
        { name: "check", text: "seq 4999; printf '\\033[1;31m5000\\033[0m\\n'; exit 1", minutes: 10 },
        project.repo,
        {},
        withUsersRights
      )
    )
    expect([output.length, output.endsWith("\n5000\n")]).toEqual([8000, true])
  })
})
