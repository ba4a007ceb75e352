import { execFileSync } from "node:child_process"
import { mkdirSync, writeFileSync } from "node:fs"
import { ConfigProvider, Effect, Layer } from "effect"
import { onTestFinished, vi } from "vitest"
import { liveAt } from "../../src/live.ts"
import { scratchFolder } from "./store.js"

/** A repository with one commit on `main`, a scratch home, and the live services for it. Use it inside a test. */
export const scratchRepository = Effect.map(scratchFolder, (home) => {
  const repo = `${home}/repo`
  writeFileSync(`${home}/.gitconfig`, "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n")
  vi.stubEnv("HOME", home)
  vi.stubEnv("XDG_CONFIG_HOME", home)
  onTestFinished(() => vi.unstubAllEnvs())
  const sh = (script, cwd = repo) =>
    execFileSync("sh", ["-ec", script], { cwd, env: { PATH: process.env.PATH, HOME: home }, encoding: "utf8" }).trim()
  mkdirSync(repo)
  sh("git init -q; git commit -q --allow-empty -m First")
  const settings = Layer.setConfigProvider(ConfigProvider.fromMap(new Map([["SPEX_HOME", `${home}/state`]])))
  return {
    home,
    repo,
    sh,
    layer: (swap) => Layer.provide(liveAt({ cwd: repo, entry: `${home}/spex.cjs` }, swap), settings)
  }
})
