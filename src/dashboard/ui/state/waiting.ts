import { shortId } from "../../../domain/naming.ts"
import type { SessionView } from "../../protocol.ts"

const clock = (at: string) => {
  const time = new Date(at)
  return time.toDateString() === new Date().toDateString() ? time.toLocaleTimeString() : time.toLocaleString()
}

/** What a session waits for, or what is about to be done with it. Null if it is neither. */
export const waitingWords = (
  { waitingFor, next = null }: Pick<SessionView, "waitingFor"> & Partial<Pick<SessionView, "next">>,
  sessions: ReadonlyArray<SessionView>
) => {
  const named = (id: string) => `"${sessions.find((one) => one.id === id)?.title ?? shortId(id)}"`
  switch (waitingFor?.kind) {
    case "slot":
      return "Waits for a free slot."
    case "session":
      return `Waits for ${waitingFor.sessions.map(named).join(" and ")} to land.`
    case "retry":
      return `Retry${waitingFor.attempt > 0 ? ` ${waitingFor.attempt}` : ""} is at ${clock(waitingFor.at)}.`
    case "pause":
      return "Waits, as the queue is paused."
    case "resume":
      return "Waits to be resumed."
    case undefined:
      return next === null
        ? null
        : next === "finish"
          ? "Its work is being checked and finished."
          : "Its queued message goes next."
  }
}

/** No agent has heard of it yet, and it has no worktree. */
export const isUnstarted = ({ status, nativeId }: SessionView) => status === "queued" && nativeId === null
