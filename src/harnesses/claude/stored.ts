/** What is kept beside a session's record. The worker's sandbox hides the folder. */

import { Effect, Schema } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { Image } from "../../domain/image.ts"
import { ProcessIdentity } from "../../domain/process.ts"
import { FailureKind } from "../../domain/record/queue-state.ts"
import { runFolder } from "../../domain/state-paths.ts"
import { Files, Project } from "../../services/index.ts"
import { readStored, storedText } from "../shared/stored.ts"
import { Asked, Fields } from "./protocol.ts"

const Text = Schema.String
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
  requests: Schema.Array(Asked),
  retrying: Schema.NullOr(Text),
  /** The messages that the agent has finished with. One that a hook refused is among them, though it is not saved. */
  finished: Schema.Array(Text),
  /** The keeper takes no more orders. */
  isClosing: Schema.Boolean,
  /** Set once nothing of the turn is left. */
  outcome: Schema.NullOr(Outcome)
})
export type Turn = typeof Turn.Type

/** A keeper's Claude Code, which outlives a keeper that is killed. Not every system can find it by its environment. */
const Child = Schema.Struct({ version, run: Text, process: ProcessIdentity })

export const runFiles = (id: SessionId) =>
  Effect.map(Project, ({ stateDir }) => {
    const folder = `${runFolder(stateDir, id)}/claude`
    return {
      folder,
      owner: `${folder}/owner.json`,
      child: `${folder}/child.json`,
      order: `${folder}/order.json`,
      turn: `${folder}/turn.json`,
      settings: `${folder}/settings.json`,
      shellStart: `${folder}/shell-start.sh`,
      wrapper: `${folder}/wrapper.sh`,
      servers: `${folder}/servers.json`,
      log: `${folder}/keeper.log`
    }
  })

const storedAs = <A, I>(name: "owner" | "child" | "order" | "turn", schema: Schema.Schema<A, I>) => ({
  read: (id: SessionId) => Effect.flatMap(runFiles(id), (run) => readStored(run[name], schema)),
  write: (id: SessionId, value: A & object) =>
    Effect.flatMap(Effect.all([Files, runFiles(id)]), ([files, run]) => files.write(run[name], storedText(value)))
})

export const stored = {
  owner: storedAs("owner", Owner),
  child: storedAs("child", Child),
  order: storedAs("order", Order),
  turn: storedAs("turn", Turn)
}

/** Null until that run's keeper has written anything. */
export const turnOf = (id: SessionId, run: string) =>
  Effect.map(stored.turn.read(id), (turn) => (turn?.run === run ? turn : null))
