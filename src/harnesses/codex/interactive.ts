import { Effect } from "effect"
import type { Session } from "../../domain/session.ts"
import { amend } from "../../domain/transition.ts"
import { AppServer, type Harness, Panes, Processes, processLiveness, SessionStore } from "../../services/index.ts"
import { parseHook, renderReply } from "../claude-family.ts"
import { bundledBubblewrap } from "./bubblewrap.ts"
import { diagnose } from "./diagnose.ts"
import { anchor, bindings, hooksFile, surfaceId } from "./hooks.ts"
import { observer } from "./observer.ts"
import { command } from "./reader.ts"
import { sharedLimits } from "./shared-limits.ts"
import {
  firstTurnCommand,
  preflight,
  releaseThread,
  resumeArg,
  runFirstTurn,
  terminalInterface
} from "./thread-runtime.ts"
import { threadSettings } from "./thread-settings.ts"
import { distrust, trust } from "./trust.ts"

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
    ownsItsEnvironment: false,
    parseHook,
    renderReply,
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
      const process = yield* present(yield* store.read(session.id), (yield* (yield* AppServer).prove).socket)
      yield* store.update(session.id, amend({ process }))
    }),
    liveness: processLiveness,
    release: (session) => Effect.zipRight(dismiss(session), releaseThread(session)),
    channel: {
      settings: threadSettings,
      present,
      dismiss,
      attach: ({ id }) => Effect.map(Panes, (panes) => panes.attachCommand(id))
    }
  }
}
