import { Effect } from "effect"
import type { HookEvent } from "../../domain/hook.ts"
import { headline } from "../../domain/naming.ts"
import { learn } from "../../domain/record/agent-facts.ts"
import { newSession, type Session } from "../../domain/record/session.ts"
import { when } from "../../domain/record/transition.ts"
import {
  Git,
  type Harness,
  Harnesses,
  Locks,
  Processes,
  type ProcessInfo,
  ProcessProbe,
  Project,
  SessionStore
} from "../../services/index.ts"
import { launcherFor } from "../config/launchers.ts"
import { isInitialised } from "../config/manifest.ts"
import { change, now } from "../records/change.ts"

const shells = /^(sh|bash|dash|zsh|fish|ksh|ash|busybox)$/

/** The agent is this hook's nearest ancestor that isn't a shell. */
export const agentProcess = Effect.gen(function* () {
  const probe = yield* ProcessProbe
  let ancestor: ProcessInfo | null = yield* probe.inspect((yield* probe.self).parent)
  while (ancestor !== null && shells.test(ancestor.name)) ancestor = yield* probe.inspect(ancestor.parent)
  return ancestor?.identity ?? null
}).pipe(Effect.orElseSucceed(() => null))

/** A self-started session has this title until its first prompt. */
export const untitled = "(no prompt yet)"

const adopt = (row: Harness, event: HookEvent) =>
  Effect.gen(function* () {
    const [git, { root, tree, cwd }] = yield* Effect.all([Git, Project])
    const here = yield* git.position(tree)
    const session: Session = newSession(
      {
        id: yield* (yield* Processes).newId,
        title: (event.name === "UserPromptSubmit" && headline(event.text ?? "")) || untitled,
        launcher: launcherFor(row),
        origin: "self-started",
        worktree: tree,
        cwd,
        branch: here.branch,
        base: tree === root ? here.branch : (yield* git.position(root)).branch,
        baseCommit: here.commit,
        agent: { nativeId: event.nativeId, process: yield* agentProcess }
      },
      yield* now
    )
    yield* (yield* SessionStore).create({ session, events: [] })
    return session
  })

/**
 * A launch that couldn't know the agent's id put the session's id in the environment. The first hook records the
 * agent's id on that session.
 */
const bind = (row: Harness, event: HookEvent, launchedAs: string) =>
  Effect.flatMap(Effect.all([agentProcess, Harnesses]), ([agent, { rows }]) =>
    change(
      launchedAs,
      when(
        // A hook names its surface, which several rows can share.
        ({ launcher, agent: { nativeId } }) =>
          nativeId === null && rows.some(({ id, surface }) => id === launcher.harness && surface.id === row.surface.id),
        learn({ kind: "runsAs", nativeId: event.nativeId }),
        // `stop` signals this process, so it has to be in the group that the launch made.
        when(
          ({ agent: { process } }) => agent !== null && agent.group === process?.pid,
          learn({ kind: "runsAs", process: agent })
        )
      )
    )
  ).pipe(
    Effect.map((session) => (session.agent.nativeId === event.nativeId ? session : null)),
    Effect.catchTag("UnknownSession", () => Effect.succeed(null))
  )

/** An old conversation was opened, perhaps only to be read. It is adopted if a prompt follows. */
export const isReopening = ({ name, source }: HookEvent) => name === "SessionStart" && source === "resume"

/** The session that a hook is about, by the id in its payload. An agent that spex didn't start is adopted. */
export const identify = (row: Harness, event: HookEvent, launchedAs: string | null) =>
  Effect.gen(function* () {
    const [store, locks] = yield* Effect.all([SessionStore, Locks])
    const known = yield* store.findNative(event.nativeId)
    if (known !== null || event.name === "Interrupt" || isReopening(event) || !(yield* isInitialised)) return known
    // Two hooks can fire for one event.
    yield* locks.lock("adoption", "30 seconds")
    return (
      (yield* store.findNative(event.nativeId)) ??
      (launchedAs !== null && row.surface.ownsItsEnvironment ? yield* bind(row, event, launchedAs) : null) ??
      (yield* adopt(row, event))
    )
  }).pipe(Effect.scoped)
