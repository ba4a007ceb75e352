import { Effect } from "effect"
import type { SpexError } from "../../domain/errors/index.ts"
import { type Finding, failed, type Repair } from "../../domain/finding.ts"
import { HookPlane, Locks, Reporter, SessionStore, StoreRepair } from "../../services/index.ts"
import { installedRows, requireInitialised } from "../config/manifest.ts"
import { mendAll } from "../records/damage.ts"
import { resumeAll } from "../session/resume.ts"
import { restartServer } from "../session/server.ts"
import { checkGitInSandbox, checkSigning, checkTheCheck } from "./checks/git.ts"
import { checkSandboxWorks } from "./checks/sandbox.ts"
import {
  checkConfig,
  checkFailureLog,
  checkFiles,
  checkGit,
  checkHarness,
  checkHookRuns,
  checkNode,
  checkScripts
} from "./checks/setup.ts"
import { checkLeftovers, checkRecords, checkServers } from "./checks/state.ts"
import { init } from "./init.ts"

/** A check that can't be made is itself a finding. */
const checking = <R>(check: string, findings: Effect.Effect<ReadonlyArray<Finding>, SpexError, R>) =>
  Effect.flatMap(Reporter, ({ progress }) => progress(`Checking ${check}`)).pipe(
    Effect.zipRight(findings),
    Effect.catchAll((error) => Effect.succeed([failed(check, error)]))
  )

const examine = Effect.gen(function* () {
  const tools = [
    ...(yield* checking("node", checkNode)),
    ...(yield* checking("git", checkGit)),
    ...(yield* checking("configuration", checkConfig))
  ]
  const project = Effect.gen(function* () {
    yield* requireInitialised()
    const rows = yield* installedRows
    return [
      yield* checking("project files", checkFiles(rows)),
      yield* checking("repository", checkGitInSandbox),
      yield* checking("signing", checkSigning),
      yield* checking("check", checkTheCheck),
      yield* checking("hook scripts", checkScripts),
      ...(yield* Effect.forEach(rows, (row) => checking(row.surface.id, checkHarness(row)))),
      ...(yield* Effect.forEach(rows, (row) => checking(`${row.surface.id} hook`, checkHookRuns(row)))),
      ...(yield* Effect.forEach(rows, (row) => checking(`${row.surface.id} sandbox`, checkSandboxWorks(row)))),
      yield* checking("failure log", checkFailureLog),
      yield* checking("records", checkRecords),
      yield* checking("server", checkServers),
      yield* checking("tickets", checkLeftovers)
    ].flat()
  })
  return [...tools, ...(yield* checking("project", project))]
})

const sweep = Effect.gen(function* () {
  const [repairs, locks, store] = yield* Effect.all([StoreRepair, Locks, SessionStore])
  for (const id of (yield* repairs.leftovers).pending)
    yield* Effect.scoped(Effect.flatMap(locks.acquireTicket(id), store.clearStalePending))
  yield* repairs.sweep
})

/** In the order that they are applied: a resume needs the hooks back, the records whole and the stale marks gone. */
const repairs = {
  init: Effect.flatMap(installedRows, (rows) => init(rows.map(({ id }) => id))),
  mend: mendAll,
  sweep,
  restart: restartServer,
  resume: resumeAll,
  clearLog: Effect.flatMap(HookPlane, ({ clearFailures }) => clearFailures)
} satisfies Record<Repair, unknown>

/** Gives the findings as they stand at the end, and those that `fix` has dealt with. */
export const doctor = Effect.fn("doctor")(function* (fix: boolean) {
  const found = yield* examine
  const due = Object.entries(repairs).filter(([name]) => fix && found.some(({ repair }) => repair === name))
  if (due.length === 0) return { findings: found, fixed: [] }

  const failures: Array<Finding> = []
  for (const [name, repair] of due) {
    const attempt: Effect.Effect<unknown, SpexError, Effect.Effect.Context<typeof repair>> = repair
    failures.push(...(yield* checking(`the repair "${name}"`, Effect.as(attempt, []))))
  }
  const findings = [...(yield* examine), ...failures]
  return {
    findings,
    fixed: found.filter(({ repair, detail }) => repair !== null && !findings.some((left) => left.detail === detail))
  }
})
