/** What has happened to a session. An event holds facts, and its sentence is derived from them. */

import { Schema } from "effect"
import { Hold, holdsText } from "../holds/hold.ts"
import { Images } from "../image.ts"
import { duration, lastLines } from "../naming.ts"
import { SendBackCause, Verdict } from "./landing-state.ts"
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
  event("landed", { branch: Text, commit: Text })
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

const textOf = (one: Exclude<StoredEvent, { type: "status" | "message" }>) => {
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
    case "pushed":
      return `Pushed ${one.commit.slice(0, 12)} to ${one.remote}/${one.branch}.`
    case "pullRequest":
      return `Pull request: ${one.url}`
    case "landed":
      return `Landed on ${one.branch} as ${one.commit.slice(0, 12)}.`
  }
}

/** An event as `log` gives it. Each but a status has its sentence as `text`. */
export const withText = (one: StoredEvent) =>
  one.type === "status" || one.type === "message" ? one : { ...one, text: textOf(one) }

export type TimelineEvent = ReturnType<typeof withText>

/** Each note with which the worker has finished a turn, oldest first. */
export const workersNotes = (events: ReadonlyArray<StoredEvent>) => [
  ...new Set(
    events.flatMap((one) => (one.type === "status" && one.status === "awaiting" && one.note ? [one.note.trim()] : []))
  )
]
