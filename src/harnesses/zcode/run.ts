/** One detached `zcode --prompt`, from its launch to its exit. */

import { Effect, Schedule, Schema } from "effect"
import { NoControlChannel } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { ProcessIdentity } from "../../domain/process.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import type { TurnOutcome } from "../../domain/turn-outcome.ts"
import { observingVariable, runVariable, sessionVariables } from "../../domain/variables.ts"
import { tellEnded, tellRecord } from "../../services/agent-reports.ts"
import {
  asRecorded,
  endedAs,
  Files,
  HookPlane,
  neverBegan,
  Processes,
  ProcessProbe,
  Project,
  policyOfSession,
  SessionStore,
  Strays,
  workingFolder
} from "../../services/index.ts"
import { readStored, storedText } from "../shared/stored.ts"
import { runEndedCommand } from "./hooks.ts"
import { requirePlugin } from "./plugin.ts"
import { packPrompt } from "./prompt.ts"
import { runFiles } from "./stored.ts"

const Waiter = Schema.Struct({ version: Schema.Literal(1), ...ProcessIdentity.fields })

/** z-code's own default is `yolo`. */
const defaultMode = "guarded"

/** Nobody is there to answer the first three, and the last would start a second top-level worker in the worktree. */
const withheldTools = "AskUserQuestion EnterPlanMode ExitPlanMode CreateSession"

/** Only a parent learns an exit code, so a shell stays to note it, and then becomes the command that reports it. */
const waiterScript = (spex: string) =>
  `file=$1 root=$2; shift 2; "$@"; echo $? >"$file"; cd "$root" && exec ${spex} internal ${runEndedCommand} "$${runVariable}" >/dev/null`

export const preflight = Effect.fn("preflight")(function* (launcher: Launcher) {
  const command = yield* (yield* Processes).resolve(launcher.command)
  yield* requirePlugin
  return { ...launcher, command, settings: { mode: defaultMode, ...launcher.settings } }
})

export const start = Effect.fn("start")(function* (session: Session, prompt: string) {
  const { id, launcher, worktree } = session
  const [files, { root }, run] = yield* Effect.all([Files, Project, runFiles(id)])
  const { text, parts } = packPrompt(prompt)
  const attachments = yield* Effect.forEach(parts, (part, index) => {
    const path = `${run.folder}/task-${String(index + 1).padStart(3, "0")}.txt`
    return Effect.as(files.write(path, part), `--attach=${path}`)
  })
  const agent = [
    ...launcher.command,
    ...[
      "--cwd",
      yield* workingFolder(session),
      "--mode",
      launcher.settings.mode ?? defaultMode,
      "--output-format",
      "stream-json",
      "--no-color"
    ],
    // With sub-agents in the background, the turn would reach its Stop gate before their work was done.
    ...["--agent-always-background", "off", `--disallowed-tools=${withheldTools}`],
    ...attachments,
    `--prompt=${text}`
  ]
  yield* (yield* Processes).spawnDetached(
    {
      argv: ["/bin/sh", "-c", waiterScript((yield* HookPlane).workerCommand), "spex", run.exit, root, ...agent],
      cwd: worktree,
      // z-code fills unset variables from the repository's `.env`, which must not be able to switch the hooks off.
      // Its tools use the caches that `setup` used.
      env: {
        ...(yield* policyOfSession(session)).variables,
        ...sessionVariables(session, root),
        [runVariable]: id,
        [observingVariable]: ""
      },
      stdout: run.stream,
      stderr: run.errors
    },
    // The shell stands for the run until z-code's first hook names the exact process. The prompt is never sent again.
    (process) =>
      Effect.zipRight(
        files.write(run.waiter, storedText({ version: 1, ...process })),
        tellRecord(id, { kind: "runsAs", process }, { kind: "lookedFor", checked: [id], saved: new Set([id]) })
      )
  )
})

/** The waiting shell is ended first, or it would report z-code's end as a failure. */
export const release = Effect.fn("release")(function* ({ id, agent: { process } }: Session) {
  const { terminate } = yield* Processes
  const waiter = yield* readStored((yield* runFiles(id)).waiter, Waiter)
  if (process !== null && process.group !== waiter?.pid && (yield* (yield* ProcessProbe).verify(process)) !== "dead") {
    const refusal = `Someone has resumed this session in a z-code that spex did not start (process ${process.pid}); end that first.`
    return yield* new NoControlChannel({ refusal })
  }
  yield* terminate([waiter, process].filter((one) => one !== null))
  yield* terminate(yield* (yield* Strays).carrying(runVariable, id))
})

/**
 * z-code's exit code, or null if the waiting shell was killed too. A reader can find z-code gone just before the shell
 * has written the code.
 */
const exitCode = (id: string) =>
  Effect.gen(function* () {
    const [files, probe, run] = yield* Effect.all([Files, ProcessProbe, runFiles(id)])
    const waiter = yield* readStored(run.waiter, Waiter)
    const written = Effect.map(files.read(run.exit), (text) => (text?.endsWith("\n") ? Number(text) : null))
    const settled = Effect.gen(function* () {
      return (yield* written) !== null || waiter === null || (yield* probe.verify(waiter)) !== "alive"
    })
    yield* Effect.timeoutOption(Effect.repeat(settled, { until: Boolean, schedule: Schedule.spaced(20) }), "2 seconds")
    return yield* written
  })

const signals: Readonly<Record<number, string>> = { 129: "SIGHUP", 130: "SIGINT", 137: "SIGKILL", 143: "SIGTERM" }

const describeExit = (code: number | null) =>
  code === null
    ? "z-code was killed, or the machine went down, before it finished."
    : `z-code ended with exit code ${code}${code in signals ? ` (${signals[code]})` : ""}.`

export const outcome = Effect.fn("outcome")(function* (session: Session) {
  const [code, { errors }] = yield* Effect.all([exitCode(session.id), runFiles(session.id)])
  const governed = session.agent.nativeId !== null
  if (code === 0 && governed) {
    const detail = 'z-code ended without passing the Stop gate. Run "spex doctor" to check the hooks.'
    return { kind: "interrupted", detail } satisfies TurnOutcome
  }
  // No gate saw this run, so nothing that it claims can count.
  if (!governed) yield* (yield* HookPlane).retract(session)
  const said = yield* Effect.orElseSucceed((yield* Files).read(errors), () => `Its output is in ${errors}.`)
  const ungoverned = 'It fired no hook, so anything that it did was ungoverned. Run "spex doctor" to check the hooks.'
  const detail = [describeExit(code), said?.trim().slice(-2000), !governed && ungoverned].filter(Boolean).join("\n")
  return { kind: "failed", detail } satisfies TurnOutcome
})

export const turnStateOf = (session: Session) =>
  Effect.gen(function* () {
    if (session.agent.process === null) return endedAs(neverBegan)
    const hasExited = (yield* (yield* ProcessProbe).verify(session.agent.process)) === "dead"
    return hasExited ? endedAs(yield* outcome(session)) : asRecorded
  })

/** Run by the waiting shell, so that a failure is recorded and announced with nobody watching. */
export const reportExit = Effect.fn("reportExit")(function* (id: SessionId) {
  const session = yield* (yield* SessionStore).read(id)
  if (inTurn(session)) yield* tellEnded(id, yield* outcome(session))
})
