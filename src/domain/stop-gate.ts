import type { Declaration } from "./declaration.ts"
import { standingOf } from "./declaration.ts"
import type { Merging } from "./obstacles.ts"
import { obstaclesTo, obstacleText } from "./obstacles.ts"
import type { Standing } from "./record/standing.ts"
import { asking } from "./record/standing.ts"
import { backgroundWarning, declarationCommands, noVerdictReason, undeclaredReason } from "./teaching.ts"
import type { Work } from "./work.ts"
import { describeUnlanded } from "./work.ts"

/** A declaration, with the state of the tree if it proposes anything. */
export interface Declared {
  readonly declaration: Declaration
  readonly work: Work | null
  /** What is left of a conflict or a failed check that was sent back to the worker. */
  readonly merging?: Merging | null
}

export type GateVerdict = { readonly block: string } | { readonly publish: Standing }

/** Beside the obstacles, it is a mistake to propose from another branch, or to propose what has landed. */
const whyNotMerge = (work: Work, merging: Merging | null) => {
  const [obstacle] = obstaclesTo({ work, merging })
  if (work.elsewhere !== null && (obstacle === undefined || obstacle.kind === "empty"))
    return `the worktree is on ${work.elsewhere}, and not on the session's branch`
  return obstacle ? obstacleText(obstacle) : work.landed ? "this work has already landed" : null
}

const objection = ({ declaration, work, merging = null }: Declared): string | null => {
  if (work === null) return null
  if (declaration.proposal === "close") {
    const unlanded = describeUnlanded(work)
    return unlanded && `Close was proposed, but that would drop ${unlanded}.`
  }
  const why = whyNotMerge(work, merging)
  return why && `Merge was proposed, but ${why}.`
}

/** The standing that a declaration leads to when the agent can't be sent back. */
export const finalStanding = (declared: Declared): Standing => {
  const reason = objection(declared)
  return reason === null
    ? standingOf(declared.declaration)
    : asking("refused", `${reason}\n\n${declared.declaration.note}`)
}

/** Blocks a turn's end at most once, so that an agent is never looped. */
export const stopGate = (stop: {
  readonly declared: Declared | null
  readonly blockedBefore: boolean
  readonly lastMessage: string | null
  readonly hasBackgroundCommands?: boolean
  readonly isReviewer?: boolean
  readonly spex: string
}): GateVerdict => {
  if (stop.declared === null) {
    const lastWords = stop.lastMessage?.trim() || "The agent stopped without saying how its turn ended."
    if (stop.blockedBefore) return { publish: asking("undeclared", lastWords) }
    if (stop.isReviewer) return { block: noVerdictReason(stop.spex) }
    return { block: (stop.hasBackgroundCommands ? `${backgroundWarning}\n\n` : "") + undeclaredReason(stop.spex) }
  }
  const reason = objection(stop.declared)
  return reason === null || stop.blockedBefore
    ? { publish: finalStanding(stop.declared) }
    : { block: `${reason} Put that right or declare again, then stop.\n\n${declarationCommands(stop.spex)}` }
}
