import { defineConfig } from "vitest/config"
import { EveryTagRaised } from "./test/support/every-tag-raised.js"

/** What "npm test" runs: everything on the fakes, and the main job on both real agents. */
const quick = [
  "test/*.test.js",
  "test/{cli,dashboard,domain,formats,programs}/*.test.js",
  "test/harnesses/{claude,zcode}.test.js",
  "test/layers/{holds,session-store,damaged-store,hook-plane,git-contract}.test.js",
  "test/e2e/{main-job,overnight,reviewer}.test.js"
]

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "quick" ? quick : ["test/**/*.test.js"],
    // End-to-end tests wait on real processes. None asserts a time, so these limits only catch a hang.
    testTimeout: 480_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 60_000, interval: 150 } },
    // Anything that a test starts without a scratch environment fails, instead of using the real home's.
    env: { CODEX_HOME: "/dev/null/codex", SPEX_HOME: "/dev/null/spex" },
    globalSetup: ["test/support/code-cache.js"],
    setupFiles: ["test/support/raised-tags.js"],
    reporters: ["default", new EveryTagRaised()],
    // Loading Effect afresh for each file would take a second each time.
    isolate: false,
    // With fewer to keep, the pool ends an idle worker's busy neighbour.
    minWorkers: 3,
    maxWorkers: 3
  }
}))
