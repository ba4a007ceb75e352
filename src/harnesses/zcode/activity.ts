import { Effect, Schema, Stream } from "effect"
import { NoControlChannel } from "../../domain/errors/index.ts"
import { type Activity, addUsage, type Pulse, type Usage } from "../../domain/observation.ts"
import type { Session } from "../../domain/record/session.ts"
import { type RunEvent, runEvents, textAt } from "./stream.ts"

const isUsage = Schema.is(
  Schema.Struct({ inputTokens: Schema.Number, outputTokens: Schema.Number, totalTokens: Schema.Number })
)

const describeCall = ({ toolName, input }: RunEvent["payload"]): Pick<Activity, "kind" | "text"> => {
  const [command, file] = [textAt(input, "command"), textAt(input, "file_path")]
  if (toolName === "Bash" && command !== null) return { kind: "command", text: command }
  if ((toolName === "Edit" || toolName === "Write") && file !== null) return { kind: "edit", text: file }
  return { kind: "tool", text: `${toolName} ${file ?? textAt(input, "description") ?? JSON.stringify(input ?? {})}` }
}

/** Folds events into entries. A tool call becomes an entry when it ends, and takes the tool's name from its first event. */
const makeTranscript = () => {
  const entries: Array<Activity> = []
  const calls = new Map<unknown, Activity>()
  let words = ""
  let [usage, ofEndedTurns]: [Usage | null, Usage | null] = [null, null]

  const take = ({ type, eventId: id, timestamp, payload }: RunEvent) => {
    const entry = (what: Pick<Activity, "kind" | "text">): Activity => ({
      id,
      at: new Date(timestamp).toISOString(),
      ...what,
      detail: null
    })
    const call = calls.get(payload.toolCallId)
    if (type === "turn.started") {
      entries.push(entry({ kind: "prompt", text: textAt(payload, "input") ?? "" }))
    } else if (type === "model.streaming" && payload.kind === "text_delta") {
      words += textAt(payload, "delta") ?? ""
    } else if (type === "model.streaming" && payload.kind === "text_end") {
      if (words.trim() !== "") entries.push(entry({ kind: "message", text: words }))
      words = ""
    } else if (type === "tool.updated" && payload.kind === "scheduled") {
      calls.set(payload.toolCallId, entry(describeCall(payload)))
    } else if (type === "tool.updated" && call && (payload.kind === "result" || payload.kind === "error")) {
      calls.delete(payload.toolCallId)
      const detail = textAt(payload, "result", "content") ?? textAt(payload, "error", "message")
      entries.push({ ...call, detail: detail || null, ...(payload.kind === "error" && { state: "failed" }) })
    } else if (type === "turn.completed" && isUsage(payload.usage)) {
      ofEndedTurns = addUsage(ofEndedTurns, payload.usage)
      usage = ofEndedTurns
    } else if (type === "session.updated" && "stopReason" in payload && isUsage(payload.usage)) {
      usage = addUsage(usage, payload.usage)
    }
  }
  return { take, entries, unfinished: () => [...calls.values()], usage: () => usage }
}

const read = (session: Session) =>
  Effect.gen(function* () {
    if (session.origin === "self-started") {
      const refusal = "spex did not start this z-code run, so it has none of its output; read it in z-code itself."
      return yield* new NoControlChannel({ refusal })
    }
    const transcript = makeTranscript()
    const events = yield* Stream.runCount(Stream.map(runEvents(session), transcript.take))
    return { ...transcript, events }
  })

export const history = (session: Session) =>
  Stream.fromIterableEffect(Effect.map(read(session), ({ entries, unfinished }) => [...entries, ...unfinished()]))

export const follow = (session: Session, backlog: number) =>
  Stream.flatMap(read(session), ({ entries, events, take }) => {
    const recent = entries.splice(0).slice(backlog === 0 ? Number.POSITIVE_INFINITY : -backlog)
    const fresh = Stream.mapConcat(Stream.drop(runEvents(session, true), events), (event) => {
      take(event)
      return entries.splice(0)
    })
    return Stream.concat(Stream.fromIterable(recent), fresh)
  })

export const pulse = (session: Session) =>
  Effect.gen(function* () {
    if (session.origin === "self-started") return { usage: null, lastActivity: null } satisfies Pulse
    const { entries, unfinished, usage } = yield* read(session)
    return { usage: usage(), lastActivity: unfinished().at(-1) ?? entries.at(-1) ?? null } satisfies Pulse
  })
