import { Effect } from "effect"
import type { Harness } from "../../services/index.ts"
import { codex } from "./interactive.ts"
import {
  firstTurnCommand,
  preflight,
  releaseThread,
  requireReady,
  runFirstTurn,
  terminalInterface
} from "./launch.ts"
import { threadSettings } from "./thread-settings.ts"

/** The same project surface as `codex`, with nothing resident but the shared server. */
export const codexHeadless: Harness = {
  ...codex,
  id: "codex-headless",
  headless: true,
  launchOneShot: true,
  resumeArg: () => [],
  runtime: {
    firstTurnCommand,
    preflight,
    start: runFirstTurn,
    liveness: ({ stopped }) => Effect.succeed(stopped ? "offline" : "online"),
    release: releaseThread,
    channel: {
      settings: threadSettings,
      requireReady,
      present: () => Effect.succeed(null),
      dismiss: () => Effect.void,
      attach: (session, socket) => Effect.succeed(terminalInterface(session, socket))
    }
  }
}
