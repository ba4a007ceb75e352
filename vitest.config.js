import { defineConfig } from "vitest/config"
import { EveryTagRaised } from "./test/support/every-tag-raised.js"

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    // End-to-end tests wait on real processes. None asserts a time, so these limits only catch a hang.
    testTimeout: 480_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // Anything that a test starts without a scratch environment fails, instead of using the real home's.
    env: { CODEX_HOME: "/dev/null/codex", SPEX_HOME: "/dev/null/spex" },
    globalSetup: ["test/support/code-cache.js"],
    setupFiles: ["test/support/raised-tags.js"],
    reporters: ["default", new EveryTagRaised()],
    maxWorkers: 3
  }
})
