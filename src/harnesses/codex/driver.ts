/**
 * What both Codex rows do with a thread on the shared server. Every hook loads this module, so each step loads its code
 * on demand.
 */

import { Effect } from "effect"
import type { Driver } from "../../services/index.ts"
import { AppServer, Panes, processLiveness } from "../../services/index.ts"
import { firstTurnCommand } from "./first-turn-command.ts"
import { closePane } from "./pane.ts"

const launching = Effect.promise(() => import("./launch.ts"))
const controlling = Effect.promise(() => import("./control.ts"))
const inspecting = Effect.promise(() => import("./inspect.ts"))
const listening = Effect.promise(() => import("./events.ts"))
const serving = Effect.promise(() => import("./server.ts"))
const trying = Effect.promise(() => import("./sandbox-trial.ts"))
const firstTurning = Effect.promise(() => import("./first-turn.ts"))

const startingBy = (standBy: NonNullable<Driver["standBy"]>): Pick<Driver, "start" | "standBy"> => ({
  standBy,
  start: ({ ticket }) => Effect.scoped(Effect.flatten(standBy(ticket)))
})

/** A session is its record and its thread, with no process of its own. */
export const threadDriver: Driver = {
  capabilities: {
    ...{ messages: true, steers: true, images: true, approvals: true, leavesSandbox: true },
    ...{ givesContract: true, tracksProcess: true }
  },
  preflight: (launcher) => Effect.flatMap(launching, ({ preflight }) => preflight(launcher)),
  ...startingBy((ticket) => Effect.flatMap(launching, ({ standBy }) => standBy(ticket))),
  liveness: ({ state: { stopped } }) => Effect.succeed(stopped ? "offline" : "online"),
  inspect: (sessions, thorough) => Effect.flatMap(inspecting, ({ inspect }) => inspect(sessions, thorough)),
  events: (session) => Effect.map(listening, ({ threadEvents }) => threadEvents(session)),
  release: (session) => Effect.flatMap(launching, ({ releaseThread }) => releaseThread(session)),
  control: Effect.map(controlling, ({ control }) => control),
  server: {
    status: Effect.flatMap(serving, ({ status }) => status),
    keepStopped: Effect.flatMap(AppServer, ({ keepStopped }) => keepStopped),
    stopIfUnused: Effect.flatMap(launching, ({ stopIfUnused }) => stopIfUnused),
    endStrays: (sessions) => Effect.flatMap(launching, ({ endStrays }) => endStrays(sessions)),
    diagnose: (sessions) => Effect.flatMap(serving, ({ diagnoseServer }) => diagnoseServer(sessions))
  },
  runInSandbox: (session, script) => Effect.flatMap(trying, ({ runInSandbox }) => runInSandbox(session, script)),
  internalCommands: {
    [firstTurnCommand]: (sessionId, [holder = ""]) =>
      Effect.flatMap(firstTurning, ({ firstTurn }) => firstTurn({ sessionId, holder }))
  }
}

/** The thread driver, with Codex's own interface on the thread in a tmux pane. */
export const paneDriver: Driver = {
  ...threadDriver,
  preflight: (launcher) =>
    Effect.flatMap(Panes, (panes) => Effect.zipRight(panes.require, threadDriver.preflight(launcher))),
  ...startingBy((ticket) =>
    Effect.flatMap(launching, ({ standBy, showInPane }) =>
      Effect.map(standBy(ticket), Effect.zipRight(showInPane(ticket.sessionId)))
    )
  ),
  liveness: processLiveness,
  release: (session) => Effect.zipRight(closePane(session), threadDriver.release(session)),
  control: Effect.map(controlling, ({ paneControl }) => paneControl)
}
