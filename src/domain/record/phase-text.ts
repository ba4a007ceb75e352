import type { SessionId } from "../ids.ts"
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
  held: "held for you",
  landed: "landed"
}

interface Naming {
  readonly session: (id: SessionId) => string
  readonly time: (at: string) => string
}

export const waitingSentence = (waiting: WaitingFor, name: Naming) => {
  switch (waiting.kind) {
    case "slot":
      return "Waits for a slot."
    case "session":
      return `Waits for ${waiting.sessions.map(name.session).join(" and ")} to land.`
    case "retry":
      return `Retry${waiting.attempt > 0 ? ` ${waiting.attempt}` : ""} is at ${name.time(waiting.at)}.${waiting.reason ? ` ${waiting.reason}` : ""}`
    case "pause":
      return `The queue is paused: ${waiting.reason}`
    case "resume":
      return "Waits to be resumed."
    case "check":
      return "Waits to be checked."
    case "base":
      return `Waits for its base to be mended: the check fails there too, at ${waiting.commit.slice(0, 7)}.`
    case "halted":
      return 'The queue is halted. "spex session resume --all" starts it again.'
  }
}

export const askCauseOf = (phase: Phase) => (phase.name === "asking" ? phase.cause : null)
