import type { CheckResult } from "../domain/record/landing-state.ts"
import type { WaitingFor } from "../domain/record/phase.ts"
import { phaseWords, waitingSentence } from "../domain/record/phase-text.ts"
import type { SessionView } from "../domain/record/view.ts"
import { age } from "./text.ts"

/** Words for what a session waits for, and how its check went. */

export const localTime = (at: string) => new Date(at).toLocaleString("sv")

export const waitingText = (waiting: WaitingFor) => waitingSentence(waiting, localTime)

/** How long a session has been in its phase. */
export const phaseText = ({ name, since }: SessionView["phase"]) => `${phaseWords[name]} for ${age(since)}`

export const checkText = ({ passed, head, train }: CheckResult) =>
  `Check ${passed ? "passed" : "failed"} at ${head.slice(0, 7)}${train ? `, in a train of ${train}` : ""}.`

export const pauseAdvice = 'Once that is put right, run "spex session retry --all".'
