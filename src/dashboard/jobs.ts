import { Clock, Effect } from "effect"
import { Unexpected } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import { headline } from "../domain/naming.ts"
import { keepErrors, startChild } from "../layers/node/child.ts"
import { now } from "../programs/records/change.ts"
import { Installation, logFailure, ProcessProbe, Project, SessionStore } from "../services/index.ts"
import type { CommandName } from "./commands.ts"
import { type JobRecord, jobRecords } from "./job-record.ts"
import { problemFrom } from "./problem.ts"
import type { Job, JobRequest } from "./protocol.ts"

const dayMs = 86_400_000

/** A launch that failed may hold the only copy of its prompt, so it stays until it is dismissed. */
const keptMs = ({ command, outcome }: Job, dismissed: boolean) => {
  if (outcome === null) return Number.POSITIVE_INFINITY
  if (dismissed || !outcome.error) return dayMs
  return command === "launch" ? Number.POSITIVE_INFINITY : 7 * dayMs
}

/** An answer may be a secret, and the session keeps a message itself. */
const worthKeeping = (body: string): JobRequest => {
  const { answer: _, text: __, ...rest } = JSON.parse(body || "{}")
  return rest
}

const endedWith = (job: Job, detail: string): Job => ({
  ...job,
  outcome: { error: problemFrom(new Unexpected({ detail })) }
})

/**
 * Each command runs in a spex process of its own, outside the terminal's process group. Closing the tab, pressing
 * Ctrl-C or killing the dashboard can then never leave a launch or a merge half done.
 */
export const makeDuties = Effect.gen(function* () {
  const [{ node, entry }, { root, tree, inSessionTree }, records, probe, store, scope] = yield* Effect.all([
    Installation,
    Project,
    jobRecords,
    ProcessProbe,
    SessionStore,
    Effect.scope
  ])
  const oneStartAtATime = (yield* Effect.makeSemaphore(1)).withPermits(1)
  const ended = new Map<string, Job>()
  const ownChildren = new Set<string>()

  const isRunning = ({ job, process }: JobRecord) =>
    ownChildren.has(job.id) || process === null
      ? Effect.succeed(ownChildren.has(job.id))
      : Effect.map(probe.verify(process), (verdict) => verdict !== "dead")

  const find = (id: string) =>
    Effect.gen(function* () {
      const known = ended.get(id)
      if (known !== undefined) return known
      const record = yield* records.read(id)
      if (record === null) return null
      if (record.job.outcome === null && (yield* isRunning(record))) return record.job
      // It may have recorded its outcome since the first read.
      const { job } = (yield* records.read(id)) ?? record
      const last = job.outcome ? job : endedWith(job, "the command was ended before it gave a result")
      ended.set(id, last)
      return last
    })

  /** Oldest first. It forgets those that have had their time. */
  const list = Effect.gen(function* () {
    const time = yield* Clock.currentTimeMillis
    const found = []
    for (const { id, dismissed } of yield* records.list) {
      const job = yield* find(id)
      if (job === null) continue
      if (time - Date.parse(job.startedAt) < keptMs(job, dismissed)) found.push({ ...job, dismissed })
      else yield* Effect.tap(records.remove(id), () => ended.delete(id))
    }
    return found.sort((a, b) => a.startedAt.localeCompare(b.startedAt))
  })

  const spawn = (id: string, command: CommandName, session: SessionId | null, body: string) =>
    Effect.gen(function* () {
      const request = worthKeeping(body)
      const title =
        session === null
          ? (request.title ?? (request.prompt ? headline(request.prompt) : null))
          : yield* Effect.match(store.read(session), { onSuccess: (one) => one.title, onFailure: () => null })
      const blank = { progress: null, notices: [], output: "", outputCut: false, outcome: null }
      const job: Job = { id, command, session, title, request, startedAt: yield* now, ...blank }
      const child = yield* startChild([node, entry, "internal", "dashboard", id], {
        // A session's own tree goes when that session is closed.
        cwd: inSessionTree ? root : tree,
        detached: true,
        stdio: ["pipe", "ignore", "pipe"]
      }).pipe(Effect.mapError(({ message }) => new Unexpected({ detail: message })))
      const stderr = keepErrors(child, 2000)
      ownChildren.add(id)
      // The child does nothing until its input ends, so the record is there before it looks.
      yield* Effect.flatMap(probe.inspect(child.process.pid ?? 0), (found) =>
        records.write({ job, process: found?.identity ?? null })
      ).pipe(Effect.tapError(() => Effect.tap(child.end, () => ownChildren.delete(id))))
      yield* Effect.promise(
        () => new Promise<void>((done) => child.process.stdin?.on("error", () => done()).end(body, done))
      )
      const recordCrash = Effect.gen(function* () {
        const exitCode = yield* child.closed
        const last = yield* records.read(id)
        const detail = stderr() || `the command exited ${exitCode} with no result`
        if (last?.job.outcome === null) yield* records.write({ ...last, job: endedWith(last.job, detail) })
      })
      yield* recordCrash.pipe(
        logFailure("Recording how a job ended"),
        Effect.tap(() => ownChildren.delete(id)),
        Effect.interruptible,
        Effect.forkIn(scope)
      )
      return job
    })

  return {
    find,
    list,
    dismiss: records.dismiss,
    /** A request that is repeated with the same id, as after a dropped connection, starts nothing more. */
    start: (id: string, command: CommandName, session: SessionId | null, body: string) =>
      Effect.flatMap(find(id), (known) => (known ? Effect.succeed(known) : spawn(id, command, session, body))).pipe(
        Effect.uninterruptible,
        oneStartAtATime
      ),
    outcomeOf: (id: string) =>
      Effect.repeat(
        Effect.delay(
          Effect.map(find(id), (job) => job?.outcome),
          25
        ),
        { until: (outcome) => outcome !== null }
      )
  }
})

export type Jobs = Effect.Effect.Success<typeof makeDuties>
