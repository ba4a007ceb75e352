/** What a job's own process does: it runs one command, and keeps the job's record up to date. */
import { Effect, Either, Schedule } from "effect"
import { BadUsage } from "../domain/errors/index.ts"
import { logFailure, Reporter } from "../services/index.ts"
import { type CommandName, programFor } from "./commands.ts"
import { jobRecords } from "./job-record.ts"
import { problemOf } from "./problem.ts"
import type { Job, Outcome } from "./protocol.ts"

export { bodyBytes } from "./commands.ts"

const keptOutput = 256 * 1024

export const perform = (jobId: string, body: string) =>
  Effect.gen(function* () {
    const records = yield* jobRecords
    const record = yield* records.read(jobId)
    if (record === null) return yield* new BadUsage({ detail: `There is no job ${jobId}` })
    let { job } = record
    let saved = job
    const amend = (fields: () => Partial<Job>) =>
      Effect.sync(() => {
        job = { ...job, ...fields() }
      })
    const save = Effect.suspend(() => {
      if (saved === job) return Effect.void
      saved = job
      return records.write({ ...record, job })
    })
    yield* Effect.forkScoped(Effect.repeat(logFailure("Recording a job's progress")(save), Schedule.spaced(100)))

    const program = programFor(job.command as CommandName, job.session ?? "", body)
    const outcome = yield* Either.getOrElse(program, (detail) => Effect.fail(new BadUsage({ detail }))).pipe(
      Effect.provideService(Reporter, {
        progress: (progress) => amend(() => ({ progress })),
        notice: (notice) => amend(() => ({ notices: [...job.notices, notice] })),
        output: (more) =>
          amend(() => ({
            output: (job.output + more).slice(-keptOutput),
            outputCut: job.outputCut || job.output.length + more.length > keptOutput
          }))
      }),
      Effect.matchCause({
        onSuccess: (result): Outcome<unknown> => ({ result }),
        onFailure: (cause): Outcome<unknown> => ({ error: problemOf(cause) })
      })
    )
    yield* Effect.zipRight(
      amend(() => ({ outcome })),
      save
    )
  }).pipe(Effect.scoped)
