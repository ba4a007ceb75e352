/** What is kept beside a session's record. The worker's sandbox hides the folder. */

import { Effect, Schema } from "effect"
import { Image } from "../../../domain/image.ts"
import { ProcessIdentity } from "../../../domain/process.ts"
import { FailureKind } from "../../../domain/record/queue-state.ts"
import { runFolder } from "../../../domain/state-paths.ts"
import { Files, Project } from "../../../services/index.ts"
import { readStored, storedText } from "../stored.ts"

const Text = Schema.String

/** A request or a response in the agent's own form. */
const Fields = Schema.Record({ key: Text, value: Schema.Unknown })
export type Fields = typeof Fields.Type

const version = Schema.Literal(1)

/** The process that holds the conversation, or last did: a turn's keeper, or `attach`. Only a ticket's holder writes it. */
export const Owner = Schema.Struct({
  version,
  kind: Schema.Literal("keeper", "attach"),
  /** The run's id, which everything that the owner starts has in its environment. */
  run: Text,
  process: ProcessIdentity
})
export type Owner = typeof Owner.Type

const Instruction = Schema.Union(
  Schema.Struct({
    kind: Schema.Literal("send"),
    message: Schema.Struct({ id: Text, text: Text, images: Schema.optionalWith(Schema.Array(Image), { exact: true }) })
  }),
  Schema.Struct({ kind: Schema.Literal("answer"), key: Text, response: Fields }),
  Schema.Struct({ kind: Schema.Literal("interrupt") })
)
export type Instruction = typeof Instruction.Type

/**
 * What a command wants of the keeper. The command holds the session's ticket until the keeper has obeyed, so one file
 * is enough.
 */
export const Order = Schema.Struct({ version, id: Text, run: Text, instruction: Instruction })

const Outcome = Schema.Struct({
  kind: Schema.Literal("failed", "interrupted", "completed"),
  detail: Text,
  cause: Schema.optionalWith(
    Schema.Struct({
      kind: FailureKind,
      resetAt: Schema.NullOr(Text)
    }),
    { exact: true }
  )
})

/** How the turn stands. Only its keeper writes it. */
export const Turn = Schema.Struct({
  version,
  run: Text,
  /** The last order that was carried out. */
  obeyed: Schema.NullOr(Text),
  requests: Schema.Array(Fields),
  retrying: Schema.NullOr(Text),
  /** The messages that the agent has finished with. One that a hook refused is among them, though it is not saved. */
  finished: Schema.Array(Text),
  /** The keeper takes no more orders. */
  isClosing: Schema.Boolean,
  /** Set once nothing of the turn is left. */
  outcome: Schema.NullOr(Outcome)
})
export type Turn = typeof Turn.Type

/** A keeper's agent, which outlives a keeper that is killed. Not every system can find it by its environment. */
const Child = Schema.Struct({ version, run: Text, process: ProcessIdentity })

/** One agent's part of one session. A session that is handed over has several. */
export interface Place {
  readonly agent: { readonly id: string }
  readonly session: { readonly id: string }
}

export const keptFolder = ({ agent, session }: Place) =>
  Effect.map(Project, ({ stateDir }) => `${runFolder(stateDir, session.id)}/${agent.id}`)

const storedAs = <A, I>(name: string, schema: Schema.Schema<A, I>) => {
  const file = (place: Place) => Effect.map(keptFolder(place), (folder) => `${folder}/${name}.json`)
  return {
    file,
    read: (place: Place) => Effect.flatMap(file(place), (path) => readStored(path, schema)),
    write: (place: Place, value: A & object) =>
      Effect.flatMap(Effect.all([Files, file(place)]), ([files, path]) => files.write(path, storedText(value)))
  }
}

export const stored = {
  owner: storedAs("owner", Owner),
  child: storedAs("child", Child),
  order: storedAs("order", Order),
  turn: storedAs("turn", Turn)
}

/** Null until that run's keeper has written anything. */
export const turnOf = (place: Place, run: string) =>
  Effect.map(stored.turn.read(place), (turn) => (turn?.run === run ? turn : null))
