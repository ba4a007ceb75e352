import { headline } from "../naming.ts"
import type { SendBackCause } from "./landing-state.ts"
import type { Phase } from "./phase.ts"
import { phaseWords } from "./phase-text.ts"
import type { StoredEvent } from "./timeline.ts"
import { eventText, flakeText, verdictText } from "./timeline.ts"

/** What a timeline says of how a session's night went. */

type Timeline = ReadonlyArray<StoredEvent>

const sendBackCauses: Readonly<Record<SendBackCause, string>> = {
  conflict: "for a conflict",
  check: "for a failed check",
  review: "by the reviewer"
}

const times = (n: number) => (n === 1 ? "once" : `${n} times`)

/** A sentence for each thing that did not go smoothly. */
export const odditiesIn = (events: Timeline) => {
  const sendBacks = Object.entries(sendBackCauses).flatMap(([cause, words]) => {
    const n = events.filter((one) => one.type === "sentBack" && one.cause === cause).length
    return n === 0 ? [] : [`${times(n)} ${words}`]
  })
  const statuses = events.filter((one) => one.type === "status")
  const cutShort = statuses.filter(
    ({ status, note }, index) => status === "queued" && note && statuses[index - 1]?.status === "active"
  )
  const told = events.flatMap((one) => {
    if (one.type === "flake") return [flakeText(one)]
    if (one.type === "verdict") return [verdictText(one)]
    return one.type === "handedOver" || one.type === "slept" || one.type === "delayed" ? [eventText(one) ?? ""] : []
  })
  return [
    ...(sendBacks.length === 0 ? [] : [`Sent back ${sendBacks.join(", and ")}.`]),
    ...(cutShort.length === 0
      ? []
      : [`Its turn was cut short ${times(cutShort.length)}: ${headline(cutShort.at(-1)?.note ?? "")}`]),
    ...told
  ]
}

const phaseByStatus = { queued: "queued", active: "working", asking: "asking", error: "failed" } as const

const isPhaseName = (name: string): name is Phase["name"] => name in phaseWords

/** Each phase that it has been in, with when that began. */
export const phasesIn = (createdAt: string, events: Timeline, { finish }: { readonly finish: string | null }) => {
  const phases = [{ name: "working" as Phase["name"], at: createdAt }]
  for (const one of events) {
    const afterTurn = one.type === "status" && finish !== null && one.proposal === "merge" ? "inLine" : "finished"
    const name =
      one.type === "phase"
        ? one.name
        : one.type !== "status"
          ? ""
          : one.status === "awaiting"
            ? afterTurn
            : phaseByStatus[one.status]
    if (!isPhaseName(name) || phases.at(-1)?.name === name) continue
    if (phases.at(-1)?.at === one.at) phases.pop()
    phases.push({ name, at: one.at })
  }
  return phases
}
