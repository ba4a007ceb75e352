import type { SessionId } from "../ids.ts"
import { shortId } from "../naming.ts"
import { listPaths } from "../work.ts"
import type { Phase, WaitingFor } from "./phase.ts"

/** A phase in words, for the command line and the page alike. */

export const phaseWords: Readonly<Record<Phase["name"], string>> = {
  queued: "queued",
  preparing: "preparing",
  working: "working",
  asking: "waiting for you",
  failed: "failed",
  finished: "finished",
  inLine: "in line",
  checking: "checking",
  reviewing: "reviewing",
  landing: "landing",
  shipping: "shipping",
  held: "held for you",
  landed: "landed",
  reverted: "reverted"
}

export const needHeadings = {
  question: "Questions",
  approval: "Approvals",
  held: "Held for you",
  failure: "Failures",
  ready: "Ready for you",
  behind: "Waiting behind those"
} as const

export const named = (id: SessionId, title?: string) => (title ? `"${title}" (${shortId(id)})` : shortId(id))

const forgeSentence = ({ waitsFor, checks }: Extract<WaitingFor, { kind: "forge" }>) => {
  const those = (state: string) => listPaths(checks.flatMap((one) => (one.state === state ? [one.name] : [])))
  return {
    checks: `Waits for the checks of its pull request${those("pending") ? `: ${those("pending")}` : checks.length === 0 ? ", which has none yet" : ""}.`,
    base: `Waits for its base to be mended: ${those("failed")} fails there too.`,
    review: "Its checks have passed, and it waits for a person's review on the forge.",
    merge: "Its checks have passed, and it waits for the forge to merge it."
  }[waitsFor]
}

/** `timeText` writes a time as its reader would. */
export const waitingSentence = (waiting: WaitingFor, timeText: (at: string) => string) => {
  switch (waiting.kind) {
    case "slot":
      return "Waits for a slot."
    case "session":
      return `Waits for ${waiting.sessions.map((id, index) => named(id, waiting.titles?.[index])).join(" and ")} to land.`
    case "retry":
      return `Retry${waiting.attempt > 0 ? ` ${waiting.attempt}` : ""} is at ${timeText(waiting.at)}.${waiting.reason ? ` ${waiting.reason}` : ""}`
    case "pause":
      return `The queue is paused: ${waiting.reason}`
    case "resume":
      return "Waits to be resumed."
    case "check":
      return "Waits to be checked."
    case "base":
      return `Waits for its base to be mended: the check fails there too, at ${waiting.commit.slice(0, 7)}.`
    case "forge":
      return `${forgeSentence(waiting)}${waiting.trouble ? ` ${waiting.trouble}` : ""}`
    case "halted":
      return 'The queue is halted. "spex session resume --all" starts it again.'
  }
}

export const askCauseOf = (phase: Phase) => (phase.name === "asking" ? phase.cause : null)
