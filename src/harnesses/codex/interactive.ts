import { Effect } from "effect"
import { PaneFailed } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/session.ts"
import { amend } from "../../domain/transition.ts"
import { AppServer, type Harness, Panes, Processes, processLiveness, SessionStore } from "../../services/index.ts"
import { parseHook } from "../shared/claude-family.ts"
import { bundledBubblewrap } from "./bubblewrap.ts"
import { diagnose } from "./diagnose.ts"
import { isReviewedByAgent, renderReply, tryPrompt } from "./gates.ts"
import { anchor, bindings, hooksFile, surfaceId } from "./hooks.ts"
import { observer } from "./observer.ts"
import { command } from "./reader.ts"
import { sharedLimits } from "./shared-limits.ts"
import {
  firstTurnCommand,
  preflight,
  releaseThread,
  requireReady,
  resumeArg,
  runFirstTurn,
  terminalInterface
} from "./launch.ts"
import { threadSettings } from "./thread-settings.ts"
import { distrust, trust } from "./trust.ts"
import { requireSupported } from "./version.ts"

const present = (session: Session, socket: string) =>
  Effect.flatMap(Panes, (panes) =>
    Effect.zipRight(panes.require, panes.open(session.id, terminalInterface(session, socket), session.worktree))
  )

const dismiss = Effect.fn("dismiss")(function* ({ id, process }: Session) {
  yield* (yield* Processes).terminate(process === null ? [] : [process])
  yield* (yield* Panes).close(id)
})

/** Codex with its terminal interface, in a tmux pane. */
export const codex: Harness = {
  id: surfaceId,
  command,
  settings: ["model", "sandbox", "approval"],
  sharedLimits,
  headless: false,
  launchOneShot: false,
  paneTitleIsSelfSummary: false,
  resumeArg,
  observer,
  bundledBubblewrap,
  surface: {
    id: surfaceId,
    hooksFile,
    hooks: bindings,
    anchor,
    contractFile: "AGENTS.md",
    skillsFolder: `${anchor}/skills`,
    commandsFolder: null,
    sessionVariable: "CODEX_THREAD_ID",
    sandboxProgram: "codex-linux-sandbox",
    ownsItsEnvironment: false,
    parseHook,
    renderReply,
    refusesByExitCode: true,
    isReviewedByAgent,
    tryPrompt,
    requireSupported,
    trust,
    diagnose,
    distrust
  },
  runtime: {
    firstTurnCommand,
    preflight: (launcher) => Effect.flatMap(Panes, (panes) => Effect.zipRight(panes.require, preflight(launcher))),
    start: Effect.fn("start")(function* (session, ticket) {
      const store = yield* SessionStore
      yield* runFirstTurn(session, ticket)
      const { socket } = yield* (yield* AppServer).prove
      const process = yield* Effect.mapError(
        present(yield* store.read(session.id), socket),
        ({ summary }) => new PaneFailed({ sessionId: session.id, detail: summary })
      )
      yield* store.update(session.id, amend({ process }))
    }),
    liveness: processLiveness,
    release: (session) => Effect.zipRight(dismiss(session), releaseThread(session)),
    channel: {
      settings: threadSettings,
      requireReady,
      present,
      dismiss,
      attach: ({ id }) => Effect.map(Panes, (panes) => panes.attachCommand(id))
    }
  }
}
