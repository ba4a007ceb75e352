import { Schema } from "effect"

/** Names one process for all time: a PID can be reused, but never with the same start token on the same boot. */
export const ProcessIdentity = Schema.Struct({
  pid: Schema.Number,
  start: Schema.String,
  boot: Schema.String,
  group: Schema.Number,
  /** From `/proc` on Linux. Null on macOS, whose `ps` has no usable session id. */
  session: Schema.NullOr(Schema.Number)
})
export type ProcessIdentity = typeof ProcessIdentity.Type

export type Aliveness = "alive" | "dead" | "unproven"

/** Written when the shared server is spawned. spex signals only a server that the receipt names. */
export const Receipt = Schema.Struct({
  version: Schema.Literal(4),
  ...ProcessIdentity.fields,
  /** Empty if the receipt was lost, and has been worked out from the running processes. */
  command: Schema.Array(Schema.String),
  /** The resolved path of the server's socket, once the server is ready. */
  socket: Schema.optional(Schema.String),
  /**
   * The rest of the server's process group when it became ready. The real server can outlive the npm wrapper that leads
   * the group.
   */
  members: Schema.Array(ProcessIdentity)
})
export type Receipt = typeof Receipt.Type

/** Compares a recorded identity with whatever holds its PID now. */
export const compare = (recorded: ProcessIdentity, live: ProcessIdentity | null): Aliveness => {
  if (live === null || live.boot !== recorded.boot || live.start !== recorded.start) return "dead"
  return live.group === recorded.group && live.session === recorded.session ? "alive" : "unproven"
}

/** The verdict on several processes that count as one while any of them runs. */
export const anyOf = (verdicts: ReadonlyArray<Aliveness>): Aliveness =>
  verdicts.includes("alive") ? "alive" : verdicts.includes("unproven") ? "unproven" : "dead"
