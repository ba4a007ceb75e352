import type { SessionView } from "../../protocol.ts"

/** In the order that they need a person. */
export const groups = {
  asking: "Asking",
  review: "Ready to review",
  error: "Error",
  working: "Working",
  queued: "Queued",
  stopped: "Stopped",
  landed: "Landed"
}
export type Group = keyof typeof groups

export const groupNames = Object.keys(groups) as ReadonlyArray<Group>

const byStatus = { active: "working", awaiting: "review", asking: "asking", error: "error", queued: "queued" } as const

export const groupOf = ({ status, stopped, landed, next }: SessionView): Group => {
  // The supervisor is about to send a queued message, or to check the work, so it needs nobody yet.
  if (next !== null) return "working"
  if (landed !== null && status === "awaiting") return "landed"
  return stopped ? "stopped" : byStatus[status]
}

export const needsYou = (session: SessionView) => ["asking", "review", "error"].includes(groupOf(session))
