import { existsSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { ConfigProvider, Effect, Layer } from "effect"
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from "vitest"
import { zcode } from "../../src/harnesses/zcode/row.ts"
import { liveAt } from "../../src/live.ts"
import { entry } from "../support/project.js"
import { declares, openZcodeProject } from "../support/zcode/project.js"

let project
let other
beforeAll(async () => {
  project = await openZcodeProject({ harness: null })
  other = join(project.root, "other")
  await project.sh(`git clone -q . ${other} && git clone -q . ${project.root}/ungoverned`)
  vi.stubEnv("HOME", project.home)
})
beforeEach(() => {
  for (const path of [project.config, join(project.env.SPEX_HOME, "zcode")])
    rmSync(path, { recursive: true, force: true })
})
afterAll(() => {
  vi.unstubAllEnvs()
  return project.close()
})

const config = () => readFileSync(project.config, "utf8")
const init = (options) => project.json(["init", "--harness", "zcode"], options)
const distrust = (cwd = project.repo) =>
  zcode.surface
    .distrust([])
    .pipe(
      Effect.provide(liveAt({ cwd, entry })),
      Effect.provide(Layer.setConfigProvider(ConfigProvider.fromMap(new Map(Object.entries(project.env))))),
      Effect.runPromise
    )
const ownHook = {
  events: { SessionStart: [{ hooks: [{ type: "command", command: 'touch "$HOME/woken"', extra: 1 }] }] }
}

describe("setting z-code up", () => {
  it("needs no z-code, says what it registers, and is idempotent", async () => {
    const { changed } = await init({ env: { PATH: project.env.PATH.replace(/^[^:]*:/, "") } })
    expect(changed).toContainEqual({ path: project.config, reason: expect.stringContaining("user-level plugin") })
    const settings = readFileSync(join(project.repo, ".zcode/settings.json"), "utf8")
    expect(Object.keys(JSON.parse(settings).hooks)).toHaveLength(7)
    expect(settings).not.toContain(project.root)
    expect((await init()).changed).toEqual([])
    await distrust()
    expect([project.config, join(project.env.SPEX_HOME, "zcode")].filter(existsSync)).toEqual([])
  })

  it("doesn't switch on the user's own hooks", async () => {
    project.write(project.config, JSON.stringify({ hooks: ownHook }))
    expect((await init()).changed.at(-1).reason).toContain("hooks.enabled to false")
    await project.selfStart("Stay quiet", [declares("governed")])
    expect(await project.json(["session", "ls"])).toMatchObject([{ note: "governed" }])
    expect(existsSync(join(project.home, "woken"))).toBe(false)
  })

  it("holds hooks that were added since, when it is run again, and keeps no copy of the file", async () => {
    project.write(project.config, '{"apiKey": "hush"}')
    await init()
    project.write(project.config, config().replace("{", `{"hooks": ${JSON.stringify(ownHook)},`))
    await init()
    expect(JSON.parse(config()).hooks.enabled).toBe(false)
    expect((await project.exec(["grep", "-r", "hush", project.env.SPEX_HOME])).exitCode).toBe(1)
    await distrust()
    expect(config()).toBe(`{"hooks": ${JSON.stringify(ownHook)},"apiKey": "hush"}`)
  })

  it("starts no Node outside an initialised repository", async () => {
    await init()
    const worker = join(project.env.SPEX_HOME, "bin/spex")
    project.write(worker, '#!/bin/sh\ntouch "$HOME/started"\n')
    for (const cwd of [`${project.root}/ungoverned`, project.home]) {
      expect((await project.selfStart("Elsewhere", [{ run: "false" }], { cwd })).exitCode).toBe(0)
    }
    expect(existsSync(join(project.home, "started"))).toBe(false)
    await project.selfStart("Inside", [])
    expect(existsSync(join(project.home, "started"))).toBe(true)
  })

  it("gives the file back byte for byte when the last repository goes", async () => {
    const original = `{\r\n\t"plugins": { "dirs": [ ] },\r\n\t"hooks": ${JSON.stringify(ownHook)}\r\n}`
    project.write(project.config, original)
    await init()
    await init({ cwd: other })
    expect(await distrust()).toEqual([])
    await project.selfStart("Still governed", [declares("yes")], { cwd: other })
    expect(await project.json(["session", "ls"], { cwd: other })).toMatchObject([{ note: "yes" }])
    expect(await distrust(other)).toMatchObject([{ path: project.config }])
    expect(config()).toBe(original)
  })

  it("keeps what the user changed in between", async () => {
    project.write(project.config, JSON.stringify({ theme: "dark", hooks: ownHook, plugins: { dirs: ["/mine"] } }))
    await init()
    project.write(project.config, config().replace("dark", "light"))
    await distrust()
    expect(config()).toBe(JSON.stringify({ theme: "light", hooks: ownHook, plugins: { dirs: ["/mine"] } }))
  })

  it.for([
    ["{\n// mine\n}", "ConfigInvalid", "config.json:2"],
    ["\ufeff{}", "ConfigInvalid", "byte order mark"],
    ['{"hooks": {"events": {\n"Notification": []}}}', "ConfigInvalid", "config.json:2"],
    ['{"plugins": {"dirs": "/x"}}', "ConfigInvalid", "plugins.dirs"],
    ['{"plugins": {"enabled": false}}', "HooksWouldNotRun", "plugins.enabled"]
  ])("refuses %j and leaves it alone", async ([text, tag, words]) => {
    project.write(project.config, text)
    const error = await project.fails(["init", "--harness", "zcode"])
    expect(error).toMatchObject({ tag, message: expect.stringContaining(words) })
    expect(config()).toBe(text)
  })

  it("refuses a launch whose hooks wouldn't fire", async () => {
    await init()
    const { plugins } = JSON.parse(config())
    const { name } = JSON.parse(readFileSync(join(plugins.dirs[0], ".zcode-plugin/plugin.json"), "utf8"))
    const before = await project.json(["session", "ls"])
    const refusal = async (settings) => {
      project.write(project.config, JSON.stringify({ plugins: settings }))
      const { tag, message } = await project.fails(["session", "new", "x", "--launcher", "zcode"])
      expect(tag).toBe("HooksWouldNotRun")
      return message
    }
    expect(await refusal({})).toContain("plugins.dirs")
    expect(await refusal({ ...plugins, enabledPlugins: { [`${name}@inline`]: false } })).toContain("enabledPlugins")
    rmSync(join(plugins.dirs[0], "hooks/hooks.json"))
    expect(await refusal(plugins)).toContain("hooks.json")
    expect(await project.json(["session", "ls"])).toEqual(before)
  })
})
