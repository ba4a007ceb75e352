import { Effect, Schema, Struct } from "effect"
import type { FailedCommand } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Commands } from "../../domain/project-commands.ts"
import { isFinishDue, outcomeOf } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { Git, logFailureAs, Project } from "../../services/index.ts"
import { storedValue } from "./queue-files.ts"

/** How `setup` and `check` went on the base's own commits. */

const MaybeText = Schema.NullOr(Schema.String)

const BaseResult = Schema.Struct({
  commit: Schema.String,
  commands: Schema.Struct({ setup: MaybeText, check: MaybeText }),
  /** Null if both passed. `times` counts the runs in a row that failed. */
  failure: Schema.NullOr(
    Schema.Struct({
      command: Schema.String,
      exitCode: Schema.Number,
      output: Schema.String,
      cutOffAfterMinutes: Schema.optionalWith(Schema.Number, { exact: true }),
      times: Schema.Number
    })
  )
})
type BaseResult = typeof BaseResult.Type

const stored = storedValue("base-results.json", Schema.Array(BaseResult))

/** Each base that has work waiting needs only its latest. */
const mostKept = 20

/** The latest first. */
export const baseResults = Effect.map(stored.read, (results) => results ?? [])

export const isWith = ({ commands }: BaseResult, { setup, check }: Commands) =>
  commands.setup === setup && commands.check === check

const isFor = (commit: string, commands: Commands) => (result: BaseResult) =>
  result.commit === commit && isWith(result, commands)

export const baseResultAt = (commit: string, commands: Commands) =>
  Effect.map(baseResults, (results) => results.find(isFor(commit, commands)) ?? null)

/** A download that failed says nothing about the commit, and is not kept. */
export const recordBaseResult = (commit: string, { setup, check }: Commands, failed: FailedCommand | null) =>
  Effect.gen(function* () {
    if (failed?.cause !== undefined) return
    const [results, commands] = [yield* baseResults, { setup, check }]
    const before = results.find(isFor(commit, commands))
    const failure = failed && { ...Struct.omit(failed, "advice", "cause"), times: (before?.failure?.times ?? 0) + 1 }
    yield* stored.write([{ commit, commands, failure }, ...results.filter((one) => one !== before)].slice(0, mostKept))
  })

/** The next work that fails has the base checked again. */
export const forgetBaseFailures = Effect.flatMap(baseResults, (results) =>
  results.some(({ failure }) => failure !== null)
    ? stored.write(results.filter(({ failure }) => failure === null))
    : Effect.void
)

/** Of the sessions whose work waits for a base that fails, those for which nothing has changed, each with the base's failure. */
export const onFailingBase = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const [git, { root }] = yield* Effect.all([Git, Project])
    const tips = new Map<string | null, string | null>()
    const found = new Map<SessionId, NonNullable<BaseResult["failure"]> & { readonly commit: string }>()
    for (const session of sessions) {
      const [outcome, { base, instructions }] = [outcomeOf(session), session]
      if (outcome?.kind !== "baseFails" || instructions.pinned === null || !isFinishDue(session)) continue
      if (!tips.has(base)) {
        const tip = Effect.map(git.resolveBase(root, base), ({ baseCommit }) => baseCommit)
        tips.set(base, yield* tip.pipe(logFailureAs("Looking up a base", null)))
      }
      const failure = (yield* baseResultAt(outcome.commit, instructions.pinned))?.failure
      if (failure && tips.get(base) === outcome.commit) found.set(session.id, { ...failure, commit: outcome.commit })
    }
    return found
  })
