import type { SessionView } from "../../protocol.ts"

/** In the order that they need a person. */
export const groups = {
  asking: "Asking",
  review: "Ready to review",
  error: "Error",
  working: "Working",
  stopped: "Stopped",
  landed: "Landed"
}
export type Group = keyof typeof groups

export const groupNames = Object.keys(groups) as ReadonlyArray<Group>

const byStatus = { active: "working", queued: "working", awaiting: "review", asking: "asking", error: "error" } as const

export const groupOf = ({ status, stopped, landed }: SessionView): Group => {
  if (landed !== null && status === "awaiting") return "landed"
  return stopped ? "stopped" : byStatus[status]
}

export const needsYou = (session: SessionView) => ["asking", "review", "error"].includes(groupOf(session))
