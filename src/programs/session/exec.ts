import { Effect } from "effect"
import { BadUsage, SessionQueued, WorktreeMissing } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { shellWord, shortId } from "../../domain/naming.ts"
import { isUnstarted } from "../../domain/pending-work.ts"
import type { Session } from "../../domain/session.ts"
import { sessionVariables } from "../../domain/variables.ts"
import {
  type Attachment,
  CheckSandbox,
  Files,
  foldersDownTo,
  Git,
  Project,
  Reporter,
  SessionStore,
  workingFolder
} from "../../services/index.ts"
import { loadConfig } from "../helpers/config.ts"
import { findBubblewrap, namesToSeal } from "../helpers/sandbox.ts"
import { showSession } from "../observe/sessions.ts"

export interface ExecOptions {
  /**
   * Lets the command use the user's network. Otherwise it has a loopback of its own, which can be reached only on the
   * session's ports.
   */
  readonly network?: boolean | undefined
}

/** The session, once its worktree is known to be there. */
export const worktreeOf = (sessionId: SessionId) =>
  Effect.gen(function* () {
    const session = yield* (yield* SessionStore).read(sessionId)
    if (yield* (yield* Files).exists(session.worktree)) return session
    return yield* isUnstarted(session) ? new SessionQueued({ sessionId }) : new WorktreeMissing({ sessionId })
  })

const reserveWhenFree = (id: SessionId, path: string) =>
  Effect.gen(function* () {
    const reserve = (yield* CheckSandbox).reserve(path)
    if (yield* reserve) return
    yield* (yield* Reporter).notice(`Waiting for the agent's running command to end, as its sandbox holds ${path}`)
    // Looking at the session clears away the placeholders of an agent that was killed.
    yield* Effect.repeat(Effect.zipRight(Effect.delay(showSession(id), 100), reserve), { until: (isDone) => isDone })
  })

const confined = (session: Session, cwd: string, command: string, network: boolean) =>
  Effect.gen(function* () {
    const [{ notice }, names] = yield* Effect.all([Reporter, namesToSeal(session)])
    const { worktree: tree, ports } = session
    const confine = yield* (yield* CheckSandbox).open(yield* findBubblewrap(session), {
      ports: network ? null : ports,
      onPort: (port, problem) =>
        notice(problem === null ? `Serving http://localhost:${port}` : `Port ${port} can't be reached: ${problem}`)
    })
    const folders = foldersDownTo(tree, cwd)
    const live = { folders, sealed: folders.flatMap((folder) => names.map((name) => `${folder}/${name}`)) }
    for (const path of live.sealed) yield* reserveWhenFree(session.id, path)
    return yield* confine(command, { tree, access: yield* (yield* Git).commitAccess(session), network, live })
  })

/** Gives the command that runs `argv` where the session's agent works, in the checks' sandbox. It lasts as long as the scope. */
export const prepareExec = Effect.fn("prepareExec")(function* (
  id: SessionId,
  argv: ReadonlyArray<string>,
  { network = false }: ExecOptions = {}
) {
  const session = yield* worktreeOf(id)
  if (session.origin !== "dispatched") {
    return yield* new BadUsage({ detail: `You started ${shortId(id)} yourself, so it has no worktree of its own` })
  }
  const [{ checkSandbox = true }, { root }, cwd] = yield* Effect.all([loadConfig, Project, workingFolder(session)])
  const command = `exec ${argv.map(shellWord).join(" ")}`
  return {
    argv: ["/bin/sh", "-c", checkSandbox ? yield* confined(session, cwd, command, network) : command],
    cwd,
    env: { ...sessionVariables(session, root), PWD: cwd }
  } satisfies Attachment
})

/** Returns once the session's record is gone. */
export const untilClosed = (id: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const changed = yield* store.changes
    while ((yield* store.ids).includes(id)) yield* Effect.timeoutOption(changed, "5 seconds")
  }).pipe(Effect.scoped)
