import { holdsText } from "../../../domain/holds/hold.ts"
import { waitingSentence } from "../../../domain/record/phase-text.ts"
import type { SessionView } from "../../protocol.ts"

const clock = (at: string) => {
  const time = new Date(at)
  return time.toDateString() === new Date().toDateString() ? time.toLocaleTimeString() : time.toLocaleString()
}

const underWay: Partial<Record<SessionView["phase"]["name"], string>> = {
  preparing: "Its worktree is being set up.",
  checking: "Its work is being checked.",
  reviewing: "A second agent is reading its work.",
  landing: "Its work has passed, and is on its way.",
  reverted: "Its work was taken back."
}

/** What a session waits for, or what is about to be done with it. Null if it is neither. */
export const waitingWords = ({
  waitingFor,
  phase,
  next = null
}: Pick<SessionView, "waitingFor" | "phase"> & Partial<Pick<SessionView, "next">>) => {
  // The board says once why the queue is paused.
  if (waitingFor?.kind === "pause") return "Waits, as the queue is paused."
  if (waitingFor !== null) return waitingSentence(waitingFor, clock)
  if (next === "message") return "Its queued message goes next."
  return phase.name === "held"
    ? `Held for you to review, as ${holdsText(phase.holds)}.`
    : (underWay[phase.name] ?? null)
}
