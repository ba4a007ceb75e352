import type { TurnId } from "../ids.ts"
import type { Message } from "./outbox.ts"
import { accepted, checked } from "./outbox.ts"
import type { Session } from "./session.ts"
import type { Transition } from "./transition.ts"
import { amend, amendWith, remark } from "./transition.ts"

/** What a driver, or a hook, finds out about a session's agent, and what each finding does to the record. */

export type AgentFact =
  /** The agent has this conversation, or runs as this process. */
  | ({ readonly kind: "runsAs" } & Partial<Pick<Session["agent"], "nativeId" | "process">>)
  /** The agent has accepted a message that is in the outbox. */
  | {
      readonly kind: "accepted"
      readonly message: Message
      readonly state: "started" | "steered"
      readonly turnId: TurnId | null
    }
  /** These messages were looked for in the saved conversation, and those were found. */
  | { readonly kind: "lookedFor"; readonly checked: ReadonlyArray<string>; readonly saved: ReadonlySet<string> }
  /** The agent has begun on the only prompt that it will get from spex. */
  | { readonly kind: "began"; readonly turnId: TurnId | null }
  | { readonly kind: "remark"; readonly text: string }

export const learn = (fact: AgentFact): Transition => {
  switch (fact.kind) {
    case "runsAs": {
      const { kind: _, ...agent } = fact
      return amend({ agent })
    }
    case "accepted":
      return accepted(fact.message, fact.state, fact.turnId)
    case "lookedFor":
      return checked(fact.checked, fact.saved)
    case "began":
      return amendWith((_, at) => ({ agent: { turn: { id: fact.turnId, at } } }))
    case "remark":
      return remark(fact.text)
  }
}
