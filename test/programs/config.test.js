import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { resolveLauncher } from "../../src/programs/config/launchers.ts"
import { loadConfig } from "../../src/programs/config/load.ts"
import { withFakes } from "../support/fakes.js"

/** Indented, so that a launcher's name is on line 3 and each setting has a line of its own. */
const withFiles = (shared, local, body) =>
  withFakes(function* ({ world }) {
    world.files.set("/repo/spex.json", JSON.stringify(shared, null, 2))
    world.files.set("/repo/spex.local.json", JSON.stringify(local, null, 2))
    yield* body((name) => Effect.flatMap(loadConfig, (config) => resolveLauncher(config, name)))
  })

const one = (settings) => ({ launchers: { one: settings } })
const onCodex = (settings) => one({ harness: "codex-headless", ...settings })

const refuses = (name, shared, local, place, words) =>
  it.effect(
    name,
    withFiles(shared, local, function* (resolve) {
      const { _tag, file, line, message } = yield* Effect.flip(resolve())
      expect([_tag, `${file}:${line}`, message]).toEqual([
        "ConfigInvalid",
        `/repo/${place}`,
        expect.stringContaining(words)
      ])
    })
  )

const gives = (name, shared, local, expected) =>
  it.effect(
    name,
    withFiles(shared, local, function* (resolve) {
      const { harness, command, settings } = yield* resolve("one")
      expect({ harness, command, ...settings }).toMatchObject(expected)
    })
  )

describe("a setting that could loosen a worker's limits", () => {
  for (const [settings, line] of [
    [{ sandbox: "danger-full-access" }, 5],
    [{ approval: "never" }, 5],
    [{ harness: "zcode", mode: "yolo" }, 5],
    [{ harness: "zcode", command: ["zcode", "--mode=yolo"] }, 7],
    [{ command: ["codex", "-c", "sandbox_mode=danger-full-access"] }, 7],
    [{ command: ["codex", "-c", "model=a", "--config=sandbox_workspace_write.network_access=true"] }, 9],
    [{ command: ["codex", "--dangerously-bypass-approvals-and-sandbox"] }, 7],
    [{ command: ["codex", "--profile", "open"] }, 7],
    [{ command: ["env", "CODEX_HOME=./open", "codex"] }, 7],
    [{ command: ["sh", "-c", "codex --yolo"] }, 7]
  ]) {
    const name = JSON.stringify(settings)
    refuses(`${name} is refused in spex.json`, onCodex(settings), {}, `spex.json:${line}`, "move it to spex.local.json")
    gives(`${name} holds in spex.local.json`, {}, onCodex(settings), settings)
  }
  refuses(
    "is refused when only the private file names the harness",
    one({ mode: "yolo" }),
    one({ harness: "zcode" }),
    "spex.json:4",
    "yolo"
  )
})

describe("spex.json", () => {
  for (const settings of [
    { sandbox: "read-only", approval: "untrusted" },
    { harness: "zcode", mode: "plan", command: ["node", "/opt/zcode/zcode.cjs"] },
    { command: ["npx", "-y", "@openai/codex", "-c", "model_reasoning_effort=high"] }
  ]) {
    gives(`may say ${JSON.stringify(settings)}`, onCodex(settings), {}, settings)
  }
  const usual = { sandbox: "workspace-write", approval: "on-request" }
  gives(
    "only caps what the user's own settings allow",
    onCodex(usual),
    {},
    {
      sandbox: "at most workspace-write",
      approval: "at most on-request"
    }
  )
  gives("yields to the private file", onCodex(usual), one(usual), usual)
})

describe("an error names the file and line of", () => {
  const bad = one({ model: "m", harness: "nope" })
  refuses("a private harness", onCodex({}), bad, "spex.local.json:5", 'needs "harness"')
  refuses("a shared harness", bad, one({ model: "n" }), "spex.json:5", 'needs "harness"')
  refuses("a private launcher with no harness", {}, one({}), "spex.local.json:3", 'needs "harness"')
  refuses("a private setting of another harness", onCodex({}), one({ mode: "plan" }), "spex.local.json:4", '"mode"')
  refuses(
    "a shared setting of another harness",
    onCodex({ mode: "plan" }),
    one({ model: "m" }),
    "spex.json:5",
    '"mode"'
  )
  refuses(
    "a private change of harness",
    onCodex({ model: "m" }),
    one({ harness: "zcode" }),
    "spex.local.json:4",
    '"model"'
  )
  refuses("a private default", { defaultLauncher: "codex" }, { defaultLauncher: "nope" }, "spex.local.json:2", "one of")
})

describe("checkSandbox", () => {
  refuses("is refused in spex.json", { checkSandbox: false }, {}, "spex.json:2", "only in spex.local.json, because")
  refuses("must be true or false", {}, { checkSandbox: "no" }, "spex.local.json:2", "checkSandbox")
  it.effect(
    "is read from spex.local.json",
    withFiles({}, { checkSandbox: false }, function* () {
      expect((yield* loadConfig).checkSandbox).toBe(false)
    })
  )
})
