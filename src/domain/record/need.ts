import { approvalId } from "../approval.ts"
import { holdsText } from "../holds/hold.ts"
import { shortId } from "../naming.ts"
import { declarationOf, nextStep, outcomeOf } from "./pending-work.ts"
import type { Phase } from "./phase.ts"
import { shownAs } from "./phase.ts"
import { waitingSentence } from "./phase-text.ts"
import type { Session } from "./session.ts"
import type { AskCause } from "./standing.ts"

/** What a session needs a person for. The report and the dashboard both draw this, and work none of it out again. */

export type Remedy = "send" | "answer" | "approve" | "deny" | "review" | "retry" | "handOver" | "resume" | "close"

export interface Need {
  /**
   * `ready` is work, or a result, that was never to land by itself. Only the report has `behind`: a task that waits for
   * another one's work, which won't land until a person acts.
   */
  readonly kind: "question" | "approval" | "held" | "failure" | "ready" | "behind"
  readonly cause: string
  /** What a person can do about it, the likeliest first. */
  readonly remedies: ReadonlyArray<{ readonly action: Remedy; readonly command: string }>
}

const commandFor = (action: Remedy, { id, state: { approval } }: Session) => {
  const request = approval ? ` --request ${approvalId(approval)}` : ""
  const [verb, rest = ""] = {
    send: ["send", " 'YOUR MESSAGE'"],
    answer: ["approve", `${request} --answer 'YOUR ANSWER'`],
    approve: ["approve", request],
    deny: ["deny", request],
    review: ["review", " --diff"],
    retry: ["retry"],
    handOver: ["retry", " --launcher NAME"],
    resume: ["resume"],
    close: ["close"]
  }[action]
  return `spex session ${verb} ${shortId(id)}${rest}`
}

type Sort = readonly [Need["kind"], ...ReadonlyArray<Remedy>]

const byCause: Readonly<Record<AskCause, Sort>> = {
  question: ["question", "send"],
  undeclared: ["question", "send"],
  answer: ["question", "answer", "deny"],
  approval: ["approval", "approve", "deny"],
  refused: ["failure", "send", "review"],
  interrupted: ["failure", "send"],
  limit: ["failure", "send"],
  stalled: ["failure", "send", "handOver"],
  forerunnerClosed: ["failure", "retry", "close"],
  cannotLand: ["failure", "retry", "review"]
}

const sortOf = (session: Session, phase: Phase): Sort | null => {
  const outcome = outcomeOf(session)
  if (outcome?.kind === "blocked" && outcome.isWorkersFault) return ["failure", "send", "handOver", "review"]
  switch (phase.name) {
    case "asking":
      return byCause[phase.cause]
    case "failed":
      return ["failure", "retry", "handOver"]
    case "held":
      return ["held", "review"]
    case "finished":
      return ["ready", declarationOf(session)?.proposal === "merge" ? "review" : "close"]
    case "queued":
      return phase.waitingFor.kind === "resume" ? ["ready", "resume", "close"] : null
    case "shipping": {
      const waitsFor = outcome?.kind === "shipping" && outcome.waitsFor
      return waitsFor === "review" ? ["approval", "review"] : waitsFor === "base" ? ["failure", "review"] : null
    }
    case "preparing":
    case "working":
    case "inLine":
    case "checking":
    case "reviewing":
    case "landing":
    case "landed":
    case "reverted":
      return null
  }
}

export const needOf = (session: Session, phase: Phase): Need | null => {
  const sort = nextStep(session) === "message" ? null : sortOf(session, phase)
  if (sort === null) return null
  const [kind, ...usual] = sort
  const needsAgent = usual[0] === "send" || usual[0] === "retry"
  // An agent that the user started is answered in its own terminal.
  const actions = session.origin === "self-started" ? usual.filter((one) => one === "review" || one === "close") : usual
  const lead =
    phase.name === "held"
      ? `It is held, as ${holdsText(phase.holds)}.`
      : "waitingFor" in phase && waitingSentence(phase.waitingFor, String)
  return {
    kind,
    cause: [lead, shownAs(session).note].filter(Boolean).join("\n"),
    remedies: [...(session.state.stopped && needsAgent ? (["resume"] as const) : []), ...actions].map((action) => ({
      action,
      command: commandFor(action, session)
    }))
  }
}
