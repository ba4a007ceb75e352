import { defineConfig } from "vitest/config"

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    // End-to-end tests wait on real processes. None asserts a time, so these limits only catch a hang.
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // Anything that a test starts without a scratch environment fails, instead of using the real home's.
    env: { CODEX_HOME: "/dev/null/codex", SPEX_HOME: "/dev/null/spex" },
    maxWorkers: 3
  }
})
