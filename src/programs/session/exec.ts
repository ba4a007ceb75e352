import { Effect } from "effect"
import { BadUsage, SessionQueued, type SpawnRefused, WorktreeMissing } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { shellWord, shortId } from "../../domain/naming.ts"
import { isUnstarted } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { sessionVariables } from "../../domain/variables.ts"
import {
  type Attachment,
  Files,
  Project,
  policyOfSession,
  Reporter,
  reserveAgentSettings,
  Sandbox,
  SessionStore,
  withUsersRights,
  workingFolder
} from "../../services/index.ts"
import { loadConfig } from "../config/load.ts"
import { showSession } from "../observe/sessions.ts"
import { pinSandbox } from "../sandbox/confinement.ts"

export interface ExecOptions {
  /**
   * Lets the command use the user's whole network. Otherwise it reaches what the session does, and has a loopback of
   * its own, which can be reached only on the session's ports.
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

const openFor = (session: Session, policy: SandboxPolicy, network: boolean) =>
  Effect.gen(function* () {
    const { notice } = yield* Reporter
    const told = new Set<string>()
    yield* reserveAgentSettings(policy, (path) =>
      Effect.gen(function* () {
        if (!told.has(path))
          yield* notice(`Waiting for the agent's running command to end, as its sandbox holds ${path}`)
        told.add(path)
        // Looking at the session clears away the placeholders of an agent that was killed.
        yield* Effect.delay(showSession(session.id), 100)
      })
    )
    const onPort = (port: number, problem: string | null) =>
      notice(problem === null ? `Serving http://localhost:${port}` : `Port ${port} can't be reached: ${problem}`)
    return yield* (yield* Sandbox).open(policy, {
      network,
      ...(session.ports && { ports: { range: session.ports, onPort } })
    })
  })

/** Has `attach` run `argv` where the session's agent works, in the session's sandbox, and gives its exit code. */
export const execInSession = Effect.fn("execInSession")(function* (
  id: SessionId,
  argv: ReadonlyArray<string>,
  { network = false }: ExecOptions,
  attach: (command: Attachment) => Effect.Effect<number, SpawnRefused>
) {
  const session = yield* worktreeOf(id)
  if (session.origin !== "dispatched") {
    return yield* new BadUsage({ detail: `You started ${shortId(id)} yourself, so it has no worktree of its own` })
  }
  yield* pinSandbox(yield* loadConfig)
  const [policy, { root }, cwd] = yield* Effect.all([policyOfSession(session), Project, workingFolder(session)])
  const sandbox = policy.checkSandbox ? yield* openFor(session, policy, network) : withUsersRights
  const env = { ...policy.variables, ...sessionVariables(session, root), PWD: cwd }
  return yield* sandbox.confine(`exec ${argv.map(shellWord).join(" ")}`, cwd, (script) =>
    attach({ argv: ["/bin/sh", "-c", script], cwd, env })
  )
})

/** Returns once the session's record is gone. */
export const untilClosed = (id: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const changed = yield* store.changes
    while ((yield* store.ids).includes(id)) yield* Effect.timeoutOption(changed, "5 seconds")
  }).pipe(Effect.scoped)
