import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import { ProcessIdentity } from "../domain/process.ts"
import { jobFiles } from "../layers/dashboard/job-files.ts"
import { Project } from "../services/index.ts"
import type { Job, Outcome } from "./protocol.ts"

const Text = Schema.String

const StoredJob = Schema.Struct({
  version: Schema.Literal(1),
  /** What runs the command. Null if it had ended before it could be identified. */
  process: Schema.NullOr(ProcessIdentity),
  job: Schema.Struct({
    id: Text,
    command: Text,
    session: Schema.NullOr(Text),
    title: Schema.NullOr(Text),
    request: Schema.Record({ key: Text, value: Schema.Unknown }),
    startedAt: Text,
    progress: Schema.NullOr(Text),
    notices: Schema.Array(Text),
    output: Text,
    outputCut: Schema.Boolean,
    outcome: Schema.NullOr(Schema.declare((value): value is Outcome<unknown> => typeof value === "object"))
  })
})

export interface JobRecord {
  readonly process: ProcessIdentity | null
  readonly job: Job
}

const decode = jsonDecoder(StoredJob)

export const jobRecords = Effect.map(Project, ({ stateDir }) => {
  const files = jobFiles(stateDir)
  return {
    ...files,
    /** Null for one that is gone or damaged. No session depends on it. */
    read: (id: string) => Effect.map(files.read(id), (text): JobRecord | null => Either.getOrNull(decode(text ?? ""))),
    write: ({ process, job }: JobRecord) => files.write(job.id, JSON.stringify({ version: 1, process, job }))
  }
})
