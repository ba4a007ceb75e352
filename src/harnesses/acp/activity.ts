/** What the agent was told, said and did. The keeper writes it down, since the agent's own files are opened only in the sandbox. */
import { Clock, Effect, Either, Schema, Stream } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { type Activity, addUsage, type Pulse, Usage } from "../../domain/observation.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { Files, logFailure } from "../../services/index.ts"
import { keptFolder, type Place } from "../shared/keeper/stored.ts"

const [Text, MaybeText] = [Schema.String, Schema.NullOr(Schema.String)]

/** A later line replaces an earlier one with the same id. */
const Entry = Schema.Union(
  Schema.Struct({ id: Text, usage: Usage }),
  Schema.Struct({
    ...{
      id: Text,
      kind: Schema.Literal("prompt", "message", "command", "edit", "tool"),
      text: Text,
      detail: MaybeText
    },
    state: Schema.optionalWith(Schema.Literal("running", "failed", "denied", "interrupted"), { exact: true })
  })
)
export type Entry = typeof Entry.Type

const decode = jsonDecoder(Schema.Struct({ version: Schema.Literal(1), conversation: Text, at: Text, entry: Entry }))

type Observed = Place & { readonly session: Session }

const fileOf = (place: Place) => Effect.map(keptFolder(place), (folder) => `${folder}/activity.jsonl`)

export const note = (place: Place, conversation: string, entry: Entry) =>
  Effect.gen(function* () {
    const at = new Date(yield* Clock.currentTimeMillis).toISOString()
    // The line starts afresh, in case a kill cut the last one short.
    yield* (yield* Files).append(yield* fileOf(place), `\n${JSON.stringify({ version: 1, conversation, at, entry })}\n`)
  }).pipe(logFailure("Noting what the agent did"))

const linesOf = (observed: Observed, follow: boolean) =>
  Stream.unwrap(Effect.flatMap(Effect.all([Files, fileOf(observed)]), ([{ lines }, file]) => lines(file, follow))).pipe(
    Stream.filterMap((line) => Either.getRight(decode(line))),
    Stream.filter(({ conversation }) => conversation === observed.session.agent.nativeId),
    Stream.map(({ at, entry }) => ({ ...entry, at }))
  )

const read = (observed: Observed) =>
  Effect.gen(function* () {
    const [entries, usages] = [new Map<string, Activity>(), new Map<string, Usage>()]
    const lines = yield* Stream.runCount(
      Stream.map(linesOf(observed, false), (line) =>
        "usage" in line ? usages.set(line.id, line.usage) : entries.set(line.id, line)
      )
    )
    const isCutShort = ({ state }: Activity) => state === "running" && !inTurn(observed.session)
    return {
      lines,
      entries: [...entries.values()].map(
        (one): Activity => (isCutShort(one) ? { ...one, detail: null, state: "interrupted" } : one)
      ),
      usage: [...usages.values()].reduce<Usage | null>(addUsage, null)
    }
  })

export const history = (observed: Observed) =>
  Stream.fromIterableEffect(Effect.map(read(observed), ({ entries }) => entries))

export const follow = (observed: Observed, backlog: number) =>
  Stream.flatMap(read(observed), ({ entries, lines }) =>
    Stream.concat(
      Stream.fromIterable(backlog === 0 ? [] : entries.slice(-backlog)),
      Stream.mapConcat(Stream.drop(linesOf(observed, true), lines), (line) => ("usage" in line ? [] : [line]))
    )
  )

export const pulse = (observed: Observed) =>
  Effect.map(read(observed), ({ entries, usage }): Pulse => ({ usage, lastActivity: entries.at(-1) ?? null }))
