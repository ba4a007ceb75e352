// When a command runs with the user's rights. The fake sandbox marks each command that it confines.
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { guardedFilesIn } from "../../src/programs/holds/unconfined.ts"
import { recordLandedUnreviewed } from "../../src/programs/records/queue-files.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { prepareWorktree } from "../../src/programs/session/worktree/prepare.ts"
import { SessionStore } from "../../src/services/index.ts"
import { withFakes } from "../support/fakes.js"

const configure = (world, config) => world.files.set("/repo/spex.local.json", JSON.stringify(config))

describe("setup", () => {
  it.effect.each([
    ["new", {}, "confined"],
    ["waited", {}, "confined"],
    ["new", { checkSandbox: false }, "free"],
    ["waited", { checkSandbox: false }, "free"],
    ["again", { checkSandbox: false }, "confined"],
    ["new", { checkSandbox: false, isUnreviewed: true }, "confined"],
    ["new", { checkSandbox: false, isStacked: true }, "confined"],
    ["new", { hasNoSandbox: true }, "free"],
    ["waited", { hasNoSandbox: true }, "NoCheckSandbox"],
    ["again", { hasNoSandbox: true }, "NoCheckSandbox"],
    ["new", { hasNoSandbox: true, isUnreviewed: true }, "NoCheckSandbox"],
    ["new", { hasNoSandbox: true, isStacked: true }, "NoCheckSandbox"]
  ])("for a worktree made %j", ([occasion, { checkSandbox = true, hasNoSandbox, isUnreviewed, isStacked }, expected]) =>
    withFakes(function* ({ world }) {
      configure(world, { setup: "install", checkSandbox })
      const session = yield* (yield* SessionStore).read((yield* launch({ prompt: "task" })).id)
      world.sandbox.works = !hasNoSandbox
      if (isUnreviewed) yield* recordLandedUnreviewed
      const stack = isStacked ? { parent: "other", landed: null } : null
      const outcome = yield* Effect.match(prepareWorktree({ ...session, stack }, occasion), {
        onSuccess: () => ({ install: "free", "confined: install": "confined" })[world.shellCommands.at(-1)],
        onFailure: ({ _tag }) => _tag
      })
      expect(outcome).toBe(expected)
    })()
  )
})

it.effect(
  "sends no prompt to a Codex that keeps its proxy off",
  withFakes(function* ({ world }) {
    world.server.refuses.add("network_proxy")
    expect(yield* Effect.flip(launch({ prompt: "task" }))).toMatchObject({ _tag: "NoAgentSandbox" })
    expect([...world.server.threads.values()]).toMatchObject([{ saved: [], loaded: false }])
  })
)

describe("what notify may load from the checkout is held", () => {
  const changed = [
    "json.py",
    "json/__init__.py",
    "src/app.py",
    "bin/json.py",
    "bin/lib.sh",
    "bin/lib.js",
    "package.json",
    "README.md"
  ]
  it.effect.each([
    ["notify-send done", {}, []],
    ["python3 -c 'import json'", {}, ["json.py", "json/__init__.py"]],
    ["python3 bin/tell.py", { "bin/tell.py": "import json" }, ["bin/json.py"]],
    ["/repo/bin/tell", { "bin/tell": '. "$(dirname "$0")/lib.sh"' }, ["bin/lib.sh"]],
    ["sh bin/a.sh", { "bin/a.sh": "node bin/b.js", "bin/b.js": 'require("./lib")' }, ["bin/lib.js"]],
    ["npm run tell", {}, ["package.json"]]
  ])("for %j", ([notify, scripts, held]) =>
    withFakes(function* ({ world }) {
      configure(world, { notify })
      for (const [path, text] of Object.entries(scripts)) world.files.set(`/repo/${path}`, text)
      expect(yield* guardedFilesIn(changed)).toEqual(held)
    })()
  )
})
