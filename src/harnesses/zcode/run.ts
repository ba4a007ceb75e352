/** One `zcode --prompt`, from its launch to its exit. */

import { Deferred, Effect, Either } from "effect"
import { shellWord } from "../../domain/naming.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import type { Session } from "../../domain/record/session.ts"
import type { TurnOutcome } from "../../domain/turn-outcome.ts"
import { observingVariable, runVariable, sessionVariables } from "../../domain/variables.ts"
import type { Exit, Hosted } from "../../services/index.ts"
import {
  AgentHost,
  AgentReports,
  asRecorded,
  endedAs,
  Files,
  HookPlane,
  logFailureAs,
  Processes,
  ProcessProbe,
  Project,
  policyOfSession,
  Sandbox,
  SessionStore,
  workingFolder
} from "../../services/index.ts"
import { parseHook, renderReply } from "../shared/claude-family.ts"
import { heldBy } from "../shared/keeper/owner.ts"
import type { Keeper, KeptAgent, KeptTurn } from "../shared/keeper/protocol.ts"
import { stored } from "../shared/keeper/stored.ts"
import { surfaceId } from "./hooks.ts"
import { requirePlugin } from "./plugin.ts"
import { packPrompt } from "./prompt.ts"
import { runFiles } from "./run-files.ts"
import { enclose, isSandboxed, itsArguments, refusal, withoutSandbox } from "./sandbox.ts"

/** z-code's own default is `yolo`. */
const defaultMode = "guarded"

/** Nobody is there to answer the first three, and the last would start a second top-level worker in the worktree. */
const withheldTools = "AskUserQuestion EnterPlanMode ExitPlanMode CreateSession"

export const preflight = Effect.fn("preflight")(function* (given: Launcher) {
  const command = yield* (yield* Processes).resolve(given.command)
  const launcher = { ...given, command, settings: { mode: defaultMode, sandbox: "workspace-write", ...given.settings } }
  yield* requirePlugin
  if (isSandboxed(launcher)) yield* Effect.mapError((yield* Sandbox).prove, refusal(launcher))
  return launcher
})

const argumentsFor = (session: Session, prompt: string) =>
  Effect.gen(function* () {
    const [files, { task }, { text, parts }] = [yield* Files, yield* runFiles(session.id), packPrompt(prompt)]
    const attachments = yield* Effect.forEach(parts, (part, index) => {
      const path = `${task}/task-${String(index + 1).padStart(3, "0")}.txt`
      return Effect.as(files.write(path, part), `--attach=${path}`)
    })
    return [
      ...["--cwd", yield* workingFolder(session), "--mode", session.launcher.settings.mode ?? defaultMode],
      ...["--output-format", "stream-json", "--no-color"],
      // With sub-agents in the background, the turn would reach its Stop gate before their work was done.
      ...["--agent-always-background", "off", `--disallowed-tools=${withheldTools}`],
      ...[...attachments, `--prompt=${text}`]
    ]
  })

/** Gives the step that answers a hook from inside the sandbox. A worker can send these too, so none reaches another session. */
const makeHookAnswer = (id: string) =>
  Effect.map(
    Effect.all([SessionStore, AgentReports]),
    ([store, reports]) =>
      (payload: string) =>
        Effect.gen(function* () {
          const [event, { agent }] = [Either.getOrNull(parseHook(payload)), yield* store.read(id)]
          if (event === null || (event.name === "UserPromptSubmit" && agent.turn !== null)) return ""
          if (agent.nativeId === null && (yield* store.findNative(event.nativeId)) === null)
            yield* reports.learned(id, { kind: "runsAs", nativeId: event.nativeId })
          else if (agent.nativeId !== event.nativeId) return ""
          return renderReply(event.name, yield* reports.gate(id, { ...event, transcript: null }))
        }).pipe(logFailureAs("Answering a hook", ""))
  )

const signals: Readonly<Record<number, string>> = { 129: "SIGHUP", 130: "SIGINT", 137: "SIGKILL", 143: "SIGTERM" }

const outcomeOf = (session: Session, { exitCode, errors }: Exit) =>
  Effect.gen(function* () {
    const isGoverned = session.agent.nativeId !== null
    if (exitCode === 0 && isGoverned) {
      const detail = 'z-code ended without passing the Stop gate. Run "spex doctor" to check the hooks.'
      return { kind: "interrupted", detail } satisfies TurnOutcome
    }
    // No gate saw this run, so nothing that it claims can count.
    if (!isGoverned) yield* (yield* HookPlane).retract(session)
    const lines = [
      `z-code ended with exit code ${exitCode}${exitCode in signals ? ` (${signals[exitCode]})` : ""}.`,
      errors,
      !isGoverned && 'It fired no hook, so anything that it did was ungoverned. Run "spex doctor" to check the hooks.',
      !isGoverned &&
        isSandboxed(session.launcher) &&
        `The sandbox may be the cause. ${withoutSandbox(session.launcher)}.`
    ]
    return { kind: "failed", detail: lines.filter(Boolean).join("\n") } satisfies TurnOutcome
  })

const begin = (session: Session, { run, started }: Keeper) =>
  Effect.gen(function* () {
    const [{ root }, { stream }, child] = yield* Effect.all([Project, runFiles(session.id), Deferred.make<Hosted>()])
    return {
      send: ({ text }) =>
        Effect.gen(function* () {
          const argv = [...session.launcher.command, ...(yield* argumentsFor(session, text))]
          const confine = yield* enclose(session, yield* makeHookAnswer(session.id))
          // z-code fills unset variables from the repository's `.env`, which must not be able to switch the hooks off.
          // Its tools use the caches that `setup` used.
          const env = {
            ...{ ...(yield* policyOfSession(session)).variables, ...sessionVariables(session, root) },
            ...{ [runVariable]: run, [observingVariable]: "" }
          }
          const [host, cwd] = [yield* AgentHost, session.worktree]
          const start = (script: string) => {
            const redirected = ["/bin/sh", "-c", `exec </dev/null >${shellWord(stream)}; ${script}`, "spex", ...argv]
            return Effect.tap(
              host.start({ argv: redirected, cwd, env }, () => {}),
              ({ pid }) => started(pid)
            )
          }
          const hosted = yield* confine(itsArguments, cwd, start, ({ exited }) => exited)
          return yield* Deferred.succeed(child, hosted)
        }),
      ...{ answer: () => Effect.void, interrupt: Effect.void, close: Effect.void },
      progress: () => ({ requests: [], retrying: null, finished: [], isOver: false }),
      ended: Effect.gen(function* () {
        const exit = yield* (yield* Deferred.await(child)).exited
        return yield* outcomeOf(yield* (yield* SessionStore).read(session.id), exit)
      })
    } satisfies KeptTurn
  })

/** A person can take a finished run up again in a z-code of their own, whose prompt hook records that process. */
const ownProcessOf = (session: Session) =>
  Effect.gen(function* () {
    const [{ process }, owner] = [session.agent, yield* stored.owner.read({ agent: { id: surfaceId }, session })]
    if (process === null || process.group === owner?.process.pid) return null
    return { pid: process.pid, isAlive: (yield* (yield* ProcessProbe).verify(process)) !== "dead" }
  })

export const keptZcode: KeptAgent = {
  id: surfaceId,
  name: "z-code",
  begin,
  conversation: null,
  elsewhere: {
    requireNobody: (session) =>
      Effect.flatMap(ownProcessOf(session), (found) =>
        found?.isAlive ? heldBy(session, `A z-code that spex did not start (process ${found.pid})`) : Effect.void
      ),
    turnState: (session) =>
      Effect.map(ownProcessOf(session), (found) => {
        if (found === null) return null
        return found.isAlive ? asRecorded : endedAs({ kind: "failed", detail: "z-code ended in the middle of a turn." })
      })
  }
}
