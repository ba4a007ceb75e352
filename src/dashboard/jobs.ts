import { Effect, Fiber, Stream } from "effect"
import { Unexpected } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import { keepErrors, startChild } from "../layers/node/child.ts"
import { outputLines } from "../layers/node/line-stream.ts"

import { Installation, Processes, Project } from "../services/index.ts"
import type { CommandName } from "./commands.ts"
import type { Job, JobReport } from "./protocol.ts"

const keptOutput = 256 * 1024
const keptFor = "1 hour"

const advance = (job: Job, report: JobReport): Job => {
  if ("notice" in report) return { ...job, notices: [...job.notices, report.notice] }
  if (!("output" in report)) return { ...job, ...report }
  const output = job.output + report.output
  return { ...job, output: output.slice(-keptOutput), outputCut: job.outputCut || output.length > keptOutput }
}

/**
 * Each command runs in a spex process of its own, outside the terminal's process group. Closing the tab, pressing
 * Ctrl-C or killing the dashboard can then never leave a launch or a merge half done.
 */
export const makeJobs = Effect.gen(function* () {
  const [{ node, entry }, { root, tree, inSessionTree }, { newId }, scope] = yield* Effect.all([
    Installation,
    Project,
    Processes,
    Effect.scope
  ])
  const jobs = new Map<string, Job>()

  const start = (name: CommandName, sessionId: SessionId, body: string) =>
    Effect.gen(function* () {
      const id = yield* newId
      let job: Job = { id, progress: null, notices: [], output: "", outputCut: false, outcome: null }
      const take = (report: JobReport) => {
        job = advance(job, report)
        jobs.set(id, job)
      }
      jobs.set(id, job)
      const running = yield* Effect.gen(function* () {
        // A session's own tree goes when that session is closed.
        const cwd = inSessionTree ? root : tree
        const child = yield* startChild([node, entry, "internal", "dashboard", name, sessionId], {
          cwd,
          detached: true
        })
        const stderr = keepErrors(child, 2000)
        const handedOver = new Promise<void>((done) => child.process.stdin?.on("error", () => done()).end(body, done))
        yield* Stream.runForEach(outputLines(child), (line) => Effect.sync(() => take(JSON.parse(line)))).pipe(
          // The command needs the whole of its request, even if the dashboard is ending.
          Effect.onInterrupt(() => Effect.promise(() => handedOver))
        )
        return { exitCode: yield* child.closed, stderr: stderr() }
      }).pipe(
        Effect.match({
          onFailure: ({ message }) => message,
          onSuccess: ({ exitCode, stderr }) => stderr || `the command exited ${exitCode} with no result`
        }),
        Effect.map((detail) => {
          const { _tag: tag, message } = new Unexpected({ detail })
          const outcome = job.outcome ?? { error: { tag, message } }
          take({ outcome })
          return outcome
        }),
        Effect.forkIn(scope)
      )
      const forget = Effect.delay(
        Effect.sync(() => jobs.delete(id)),
        keptFor
      )
      yield* Effect.forkIn(Effect.zipRight(Fiber.await(running), forget), scope)
      return { job, outcome: Fiber.join(running) }
    })

  return { start, find: (id: string) => jobs.get(id) }
})
