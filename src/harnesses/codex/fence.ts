/** The readiness fence: this session, and no other, owns a thread that is loaded in one particular run of the server. */

import { Effect, Scope } from "effect"
import { ServerRestarted, ThreadUnloaded } from "../../domain/errors/index.ts"
import { firstPrompt, inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { withFields } from "../../domain/record/session.ts"
import {
  AppServer,
  type Control,
  type Generation,
  neverBegan,
  processLiveness,
  Reporter
} from "../../services/index.ts"
import type { Ownership } from "../shared/ownership.ts"
import { requireSoleOwner } from "../shared/ownership.ts"
import { currentCommand } from "../shared/program.ts"
import type { Connection } from "./client/contract.ts"
import { reopenPane } from "./pane.ts"
import { requireProxy, threadSettings } from "./thread-settings.ts"
import { endedTurn, isBusy } from "./turn-end.ts"

export interface FenceSubject extends Ownership {
  readonly generation: Generation
}

const keyOf = ({ generation: { receipt, socketIdentity }, threadId }: FenceSubject) =>
  [receipt.boot, receipt.pid, receipt.start, socketIdentity, threadId].join(" ")

export const proveFence = Effect.fn("proveFence")(function* (connection: Connection, subject: FenceSubject) {
  const generation = yield* (yield* AppServer).prove
  if (keyOf({ ...subject, generation }) !== keyOf(subject))
    return yield* new ServerRestarted({ sessionId: subject.owner })
  if ((yield* connection.threadState(subject.threadId)) === "notLoaded") {
    return yield* new ThreadUnloaded({ threadId: subject.threadId })
  }
  yield* requireSoleOwner(subject)
})

/** Gives the thread's id, which is a new one only if Codex never saved the first prompt. */
const loadOrRestart = (connection: Connection, session: Session, isLoaded: boolean) =>
  Effect.gen(function* () {
    const settings = yield* threadSettings(connection, session)
    const { nativeId } = session.agent
    const threadId = yield* nativeId === null
      ? connection.startThread(settings)
      : connection.loadThread(nativeId, settings).pipe(
          Effect.as(nativeId),
          Effect.catchTag("ThreadMissing", (missing) =>
            Effect.if(firstPrompt(session) !== undefined, {
              onTrue: () => connection.startThread(settings),
              onFalse: () => missing
            })
          )
        )
    // A loaded thread keeps the settings that it was loaded with.
    if (!isLoaded) yield* requireProxy(connection, threadId, settings)
    return threadId
  })

/** Spawns the server if it is absent, loads the thread, and opens a pane on it if the row has one. */
export const prepareResume: Control["prepareResume"] = (session, resumeArg, lasting) =>
  Effect.gen(function* () {
    const server = yield* AppServer
    const { id: owner } = session
    const { nativeId: recorded } = session.agent
    // Loading a thread applies this session's settings to it, so it must not be another session's.
    if (recorded !== null) yield* requireSoleOwner({ threadId: recorded, owner, recorded })
    yield* (yield* Reporter).progress("Starting the server")
    const launcher = { ...session.launcher, command: yield* currentCommand(session) }
    const generation = yield* server.ensure(launcher.command)
    // Only the connection that started a thread can keep it from being unloaded, and so lost, before its first message.
    const connection = yield* Scope.extend(server.connect, lasting)

    const before = recorded === null ? "notLoaded" : yield* connection.threadState(recorded)
    const hasEnded = inTurn(session) && !isBusy(before)
    const ended = !hasEnded
      ? null
      : recorded === null
        ? neverBegan
        : yield* endedTurn(connection, session, recorded, before)
    const threadId = yield* loadOrRestart(connection, session, before !== "notLoaded")

    const hasPane = resumeArg(threadId).length > 0
    const isOnline = hasPane ? (yield* processLiveness(session)) === "online" : !session.state.stopped
    const wasReady = before !== "notLoaded" && threadId === recorded && isOnline
    const reopen = reopenPane(withFields(session, { launcher, agent: { nativeId: threadId } }), generation.socket)
    const process = hasPane && !wasReady ? yield* reopen : null

    const subject = { generation, threadId, owner, recorded }
    const notice = threadId === recorded ? null : "Codex never saved the first prompt, so this is a new thread."

    return {
      key: keyOf(subject),
      prove: proveFence(connection, subject),
      ended,
      found: wasReady ? null : { launcher, agent: { nativeId: threadId, process } },
      notice
    }
  })
