import type { Harness } from "../../services/index.ts"
import { threadDriver } from "./driver.ts"
import { codex } from "./interactive.ts"

/** The same project surface as `codex`, with nothing resident but the shared server. */
export const codexHeadless: Harness = {
  ...codex,
  id: "codex-headless",
  headless: true,
  launchOneShot: true,
  resumeArg: () => [],
  driver: threadDriver
}
