import type { Phase } from "../../../domain/record/phase.ts"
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

/** Where the board lists each phase, and so also the colour that it has everywhere. */
export const groupOfPhase: Readonly<Record<Phase["name"], Group>> = {
  ...{ queued: "queued", asking: "asking", failed: "error", finished: "review", held: "review" },
  ...{ preparing: "working", working: "working", inLine: "working", checking: "working", reviewing: "working" },
  ...{ landing: "working", shipping: "working", landed: "landed", reverted: "landed" }
}

export const groupOf = ({ phase, stopped, need, next }: SessionView): Group => {
  const group = groupOfPhase[phase.name]
  if (next === "message") return "working"
  if (stopped && group !== "landed") return "stopped"
  return group === "working" && need !== null ? "asking" : group
}

export const needsYou = ({ need }: SessionView) => need !== null
