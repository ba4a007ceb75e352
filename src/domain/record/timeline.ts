/** What has happened to a session. An event holds facts, and its sentence is derived from them. */

import { Schema } from "effect"
import { Hold, holdsText } from "../holds/hold.ts"
import { Images } from "../image.ts"
import { duration, lastLines } from "../naming.ts"
import type { Delivery } from "./delivery.ts"
import { LandedChange, SendBackCause, Verdict } from "./landing-state.ts"
import { AskCause, Proposal, Status } from "./standing.ts"

const Text = Schema.String
const MaybeText = Schema.NullOr(Text)

const event = <Type extends string, Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({
    type: Schema.Literal(type),
    at: Text,
    by: Schema.Literal("user", "worker", "reviewer", "spex"),
    ...fields
  })

export const StoredEvent = Schema.Union(
  event("message", { id: MaybeText, text: Text, images: Images }),
  event("status", { status: Status, proposal: Proposal, note: MaybeText, cause: Schema.NullOr(AskCause) }),
  event("stopped", {}),
  event("resumed", { text: MaybeText }),
  /** A remark that is only for a person to read. */
  event("notice", { text: Text }),
  /** The machine slept in the middle of a turn, from this time until the event's own. */
  event("slept", { from: Text }),
  event("sentBack", { cause: SendBackCause, branch: Text, conflicts: Schema.Array(Text) }),
  /** The check failed with this output, and passed on the same commit when it was run again. */
  event("flake", { command: Text, output: Text }),
  event("delayed", { tag: Text, message: Text }),
  event("held", { holds: Schema.Array(Hold) }),
  /** `cleared` are the holds that an approval lifts. */
  event("verdict", {
    ...Verdict.fields,
    launcher: Text,
    cleared: Schema.Array(Hold),
    tokens: Schema.NullOr(Schema.Number)
  }),
  event("pushed", { remote: Text, branch: Text, commit: Text }),
  event("pullRequest", { url: Text }),
  event("landed", {
    ...{ branch: Text, commit: Text },
    head: Schema.optionalWith(Text, { exact: true }),
    change: Schema.optionalWith(LandedChange, { exact: true })
  }),
  event("reverted", { branch: Text, commit: Text }),
  event("handedOver", { from: Text, to: Text }),
  /** The message with this id was taken back before the agent had it. */
  event("withdrawn", { id: Text }),
  /** A change of phase that is none of status. The report draws these, and `log` leaves them out. */
  event("phase", { name: Text })
)
export type StoredEvent = typeof StoredEvent.Type

const causes: Readonly<Record<SendBackCause, string>> = {
  conflict: "It conflicts",
  check: "Its check failed",
  review: "The reviewer asked for changes"
}

export const sentBackText = (cause: SendBackCause) => `${causes[cause]}, and it goes back to the worker.`

type Reviewed = Verdict & { readonly launcher: string; readonly cleared: ReadonlyArray<Hold> }

export const verdictText = ({ decision, note, launcher, cleared }: Reviewed) =>
  `The reviewer (${launcher}) ${decision === "approve" ? "approved it" : "asked for changes"}` +
  `${cleared.length === 0 ? "" : `, although ${holdsText(cleared)}`}: ${note}`

export const flakeText = ({ command, output }: { readonly command: string; readonly output: string }) =>
  `A flake: "${command}" failed once, and passed when it was run again.${output.trim() && ` The failed run ended:\n${lastLines(output)}`}`

export const eventText = (one: Exclude<StoredEvent, { type: "status" | "message" | "phase" }>) => {
  switch (one.type) {
    case "resumed":
    case "notice":
      return one.text
    case "stopped":
      return null
    case "slept":
      return `The machine slept for ${duration(Math.round((Date.parse(one.at) - Date.parse(one.from)) / 1000))}.`
    case "sentBack":
      return sentBackText(one.cause)
    case "verdict":
      return verdictText(one)
    case "flake":
      return flakeText(one)
    case "delayed":
      return `Its work could not be finished yet, and is tried again. ${one.message}`
    case "held":
      return `It is checked, and left for you to review, as ${holdsText(one.holds)}.`
    case "reverted":
      return `Taken back on ${one.branch} by ${one.commit.slice(0, 12)}.`
    case "handedOver":
      return `Handed over from ${one.from} to ${one.to}.`
    case "withdrawn":
      return "A queued message was withdrawn."
    case "pushed":
      return `Pushed ${one.commit.slice(0, 12)} to ${one.remote}/${one.branch}.`
    case "pullRequest":
      return `Pull request: ${one.url}`
    case "landed":
      return `Landed on ${one.branch} as ${one.commit.slice(0, 12)}.`
  }
}

/** Each event but a status has its sentence as `text`. */
export const withText = (one: Exclude<StoredEvent, { type: "phase" }>) =>
  one.type === "status" || one.type === "message" ? one : { ...one, text: eventText(one) }

export type TimelineEvent = ReturnType<typeof withText> & { readonly delivery?: Delivery }

/** A timeline as `log` gives it. `agent` is from the session's record, if that can be read. */
export const logOf = (
  events: ReadonlyArray<StoredEvent>,
  agent?: { readonly outbox: ReadonlyArray<{ id: string; state: string }>; readonly forNextTurn: ReadonlyArray<string> }
) => {
  const deliveries = new Map<string | null, Delivery>([
    ...(agent?.forNextTurn ?? []).map((id) => [id, "queued"] as const),
    ...(agent?.outbox ?? []).flatMap(({ id, state }) =>
      state === "queued" || state === "steered" ? [[id, "unread"] as const] : []
    ),
    ...events.flatMap((one) => (one.type === "withdrawn" ? [[one.id, "withdrawn"] as const] : []))
  ])
  return events.flatMap((one, index): ReadonlyArray<TimelineEvent> => {
    if (one.type === "phase") return []
    const delivery = one.type === "message" && deliveries.get(one.id)
    // A prompt has a version for each edit and each agent, and only its last can still be on its way.
    const isLast =
      delivery && index === events.findLastIndex((other) => other.type === "message" && other.id === one.id)
    return [{ ...withText(one), ...(isLast && { delivery }) }]
  })
}

/** What the user has asked of the session: the last version of each of their messages, without those withdrawn. */
export const usersMessages = (events: ReadonlyArray<StoredEvent>) => {
  const byId = new Map<string, Extract<StoredEvent, { type: "message" }>>()
  for (const one of events) {
    if (one.type === "message" && one.by === "user") byId.set(one.id ?? one.at, one)
    if (one.type === "withdrawn") byId.delete(one.id)
  }
  return [...byId.values()]
}

/** The worker's notes on the work that its latest landing has, or with `isToLand` that its next will. */
export const accountOf = (events: ReadonlyArray<StoredEvent>, { isToLand }: { readonly isToLand: boolean }) => {
  const isProposal = (one: StoredEvent) => one.type === "status" && one.proposal === "merge"
  const upTo = isToLand
    ? events
    : events.slice(
        0,
        events.findLastIndex(({ type }) => type === "landed")
      )
  const before = upTo.slice(0, upTo.findLastIndex(isProposal) + 1)
  return workersNotes(upTo.slice(before.findLastIndex(({ type }) => type === "landed") + 1).filter(isProposal))
}

/** Each note with which the worker has finished a turn, oldest first. */
export const workersNotes = (events: ReadonlyArray<StoredEvent>) => [
  ...new Set(
    events.flatMap((one) => (one.type === "status" && one.status === "awaiting" && one.note ? [one.note.trim()] : []))
  )
]
