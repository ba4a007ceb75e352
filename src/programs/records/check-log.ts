/** What the supervisor's latest check has printed, for anyone who is watching. */
import { Effect } from "effect"
import { limits } from "../../domain/limits.ts"
import { queueFolder } from "../../domain/state-paths.ts"
import { Files, logFailure, logFailureAs, Project, Reporter } from "../../services/index.ts"

const file = Effect.map(Project, ({ stateDir }) => `${queueFolder(stateDir)}/check.log`)

export const checkLog = Effect.flatMap(Effect.all([Files, file]), ([{ read }, path]) => read(path)).pipe(
  Effect.map((text) => text?.slice(-limits.outputCharacters) ?? ""),
  logFailureAs("Reading the check's output", "")
)

/** Starts the log afresh with `heading`, and adds what the effect reports. Only about the last million characters are kept. */
export const withCheckLog =
  (heading: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.gen(function* () {
      const [files, path, reporter] = yield* Effect.all([Files, file, Reporter])
      let length = Number.POSITIVE_INFINITY
      const add = (text: string) =>
        Effect.suspend(() => {
          const isFull = length > 1_000_000
          length = (isFull ? 0 : length) + text.length
          return isFull ? files.write(path, text) : files.append(path, text)
        }).pipe(logFailure("Keeping the check's output"))
      yield* add(`${heading}\n`)
      return yield* Effect.provideService(effect, Reporter, {
        ...reporter,
        output: add,
        progress: (text) => add(`${text}\n`)
      })
    })
