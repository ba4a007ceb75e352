import { inTurn } from "./pending-work.ts"
import type { Session } from "./session.ts"
import { amend, amendWith, remark, together, when } from "./transition.ts"

/** The transitions of what the hooks keep. */

/** This many failed tool calls in a row make a worker stuck. */
export const stuckAfter = 3

export const toolFailed = (lastCallId: string | null, lastError: string) =>
  amendWith(({ gates: { toolFailures } }) =>
    lastCallId !== null && toolFailures?.lastCallId === lastCallId
      ? null
      : { gates: { toolFailures: { count: (toolFailures?.count ?? 0) + 1, lastError, lastCallId } } }
  )

export const endFailureStreak = when(
  ({ gates }) => gates.toolFailures !== null,
  amend({ gates: { toolFailures: null } })
)

/** Whether the hook after a tool call could change the record. If not, the hook script ends before Node starts. */
export const watchesTools = (session: Session) =>
  inTurn(session) && (session.state.approval !== null || session.gates.toolFailures !== null)

export const hookFailed = (event: string, detail: string) =>
  together(
    amendWith((_, at) => ({ gates: { hookFailure: { event, detail, at } } })),
    remark(`The ${event} hook failed: ${detail}`)
  )

/** Tool calls run side by side, so a repeat of a hook event need not come straight after its original. */
const occurrencesKept = 16

export const sawOccurrence = (occurrence: string) =>
  amendWith(({ gates }) => ({ gates: { occurrences: [...gates.occurrences, occurrence].slice(-occurrencesKept) } }))

export const gaveSpecs = (nodes: ReadonlyArray<string>) =>
  amendWith(({ gates }) => ({ gates: { specsSeen: [...new Set([...gates.specsSeen, ...nodes])] } }))
