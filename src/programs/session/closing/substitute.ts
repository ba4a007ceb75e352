/** A record to close a damaged session by, so that it is stopped, rescued and removed like any other. */
import { Effect } from "effect"
import { GitFailed } from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { branchName, shortId } from "../../../domain/naming.ts"
import { type Identity, rebuild } from "../../../domain/record/identity.ts"
import { newSession } from "../../../domain/record/session.ts"
import { worktreePath } from "../../../domain/state-paths.ts"
import {
  type Damaged,
  Files,
  Git,
  Harnesses,
  Processes,
  Project,
  Reporter,
  SessionStore,
  StoreRepair
} from "../../../services/index.ts"
import { launcherFor } from "../../config/launchers.ts"
import { harnessNamed } from "../../harness/registry.ts"
import { now } from "../../records/change.ts"
import { damageOf, mendedRecord } from "../../records/damage.ts"

/** The branches in the folder that is named after a session, under any prefix. */
const branchesOf = (id: SessionId) =>
  Effect.gen(function* () {
    const argv = ["git", "for-each-ref", "--format=%(refname:lstrip=2)", `refs/heads/**/${shortId(id)}/*`]
    const { exitCode, stdout, stderr } = yield* (yield* Processes).run(argv, { cwd: (yield* Project).root })
    if (exitCode !== 0) return yield* new GitFailed({ command: "for-each-ref", detail: stderr })
    return stdout.split("\n").filter(Boolean)
  })

/**
 * The guessed launcher has the tightest settings, so that resuming a session whose close failed gives its worker no
 * more than it had.
 */
const guessedLauncher = Effect.flatMap(Harnesses, ({ defaultLauncher: name }) =>
  Effect.map(harnessNamed(name), (row) => launcherFor(row, name, row.tightestSettings))
)

/** Works out a session's identity from its id alone. Work counts as landed only if the main checkout's branch holds it. */
const traceIdentity = ({ id, nativeIds }: Damaged) =>
  Effect.gen(function* () {
    const [git, files, { root, stateDir }] = yield* Effect.all([Git, Files, Project])
    const worktree = worktreePath(stateDir, id)
    const [hasWorktree, branches] = [yield* files.exists(worktree), yield* branchesOf(id)]
    const checkedOut = hasWorktree ? yield* Effect.orElseSucceed(git.position(worktree), () => null) : null
    const branch = branches.find((name) => name === checkedOut?.branch) ?? branches[0]
    const base = (yield* git.position(root)).branch
    const place =
      hasWorktree || branch !== undefined
        ? ({ origin: "dispatched", worktree, branch: branch ?? branchName("spex", id, "") } as const)
        : ({ origin: "self-started", worktree: root, branch: null } as const)
    const known = {
      id,
      title: "(damaged record)",
      agent: { nativeId: nativeIds[0] ?? null },
      launcher: yield* guessedLauncher
    }
    const identity: Identity = newSession(
      { ...known, ...place, base: base === branch ? null : base, baseCommit: null },
      yield* now
    )
    return identity
  })

/** Works out the substitute for a damaged record, and stores nothing. */
export const substituteFor = (damaged: Damaged) =>
  Effect.gen(function* () {
    const mended = yield* mendedRecord(damaged)
    if (mended !== null) return mended
    const identity = damaged.identity ?? (yield* traceIdentity(damaged))
    const { events } = yield* (yield* SessionStore).salvage(damaged.id)
    const known = yield* Effect.isSuccess(harnessNamed(identity.launcher.harness))
    return rebuild(known ? identity : { ...identity, launcher: yield* guessedLauncher }, events, yield* now)
  })

/** Puts a substitute in the place of a damaged record, and leaves a sound one alone. The caller holds the ticket. */
export const replaceIfDamaged = Effect.fn("replaceIfDamaged")(function* (id: SessionId) {
  const damaged = yield* damageOf(id)
  if (damaged === null) return
  const session = yield* substituteFor(damaged)
  // Where the harness is only a guess, any of them may be running the worker.
  if (session.origin === "dispatched" && session.launcher.harness !== damaged.identity?.launcher.harness) {
    for (const { driver } of (yield* Harnesses).rows) {
      yield* Effect.catchIf(driver.release(session), ({ _tag }) => _tag === "NoControlChannel", Effect.succeed)
    }
  }
  const kept = yield* (yield* StoreRepair).replace(session)
  yield* (yield* Reporter).notice(`The damaged record of ${shortId(id)} is kept at ${kept}.`)
})
