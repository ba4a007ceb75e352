import { type Declaration, standingOf } from "./declaration.ts"
import { asking, type Standing } from "./lifecycle.ts"
import { count } from "./naming.ts"
import { declarationCommands, undeclaredReason } from "./teaching.ts"
import { describeUnlanded, listPaths, type Work } from "./work.ts"

/** A declaration, with the state of the tree if it proposes anything. */
export interface Claim {
  readonly declaration: Declaration
  readonly work: Work | null
  /** Why a conflict or a failed check that was sent back to the worker still stands. */
  readonly unresolved?: string | null
}

export type GateVerdict = { readonly block: string } | { readonly publish: Standing }

const objection = ({ declaration, work, unresolved }: Claim): string | null => {
  if (work === null) return null
  if (declaration.proposal === "close") {
    const unlanded = describeUnlanded(work)
    return unlanded && `Close was proposed, but that would drop ${unlanded}.`
  }
  const refuse = (why: string) => `Merge was proposed, but ${why}.`
  if (work.unfinished.length > 0) return refuse(`the worktree has ${work.unfinished.join(" and ")}`)
  if (work.uncommitted.length > 0) return refuse(`these files are not committed: ${listPaths(work.uncommitted)}`)
  if (work.stray > 0)
    return refuse(
      `the worktree has ${count(work.stray, "commit")} outside the session's branch${work.elsewhere ? `, on ${work.elsewhere}` : ""}`
    )
  if (work.elsewhere !== null) return refuse(`the worktree is on ${work.elsewhere}, and not on the session's branch`)
  if (work.diverged !== null) {
    return refuse(`the developer has committed on this branch too, so it needs "git merge ${work.diverged}"`)
  }
  if (unresolved) return refuse(unresolved)
  if (work.landed) return refuse("this work has already landed")
  return work.ahead === 0 ? refuse("the branch has no commits ahead of its base") : null
}

/** The status that a declaration leads to when the agent can't be sent back. */
export const finalStanding = (claim: Claim): Standing => {
  const reason = objection(claim)
  return reason === null ? standingOf(claim.declaration) : asking(`${reason}\n\n${claim.declaration.note}`)
}

/** Blocks a turn's end at most once, so that an agent is never looped. */
export const stopGate = (stop: {
  readonly claim: Claim | null
  readonly blockedBefore: boolean
  readonly lastMessage: string | null
  readonly spex: string
}): GateVerdict => {
  if (stop.claim === null) {
    return stop.blockedBefore
      ? { publish: asking(stop.lastMessage?.trim() || "The agent stopped without saying how its turn ended.") }
      : { block: undeclaredReason(stop.spex) }
  }
  const reason = objection(stop.claim)
  return reason === null || stop.blockedBefore
    ? { publish: finalStanding(stop.claim) }
    : { block: `${reason} Put that right or declare again, then stop.\n\n${declarationCommands(stop.spex)}` }
}
