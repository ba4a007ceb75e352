import { shortened } from "../approval.ts"
import type { SpexError } from "../errors/index.ts"
import { retriedAs } from "../errors/index.ts"
import type { Check } from "../pull-request.ts"
import { blockedBy, finishedAs, nextAttemptAt, patience } from "./finishing.ts"
import type { Shipping } from "./landing-state.ts"
import { outcomeOf, stands } from "./pending-work.ts"
import type { Session } from "./session.ts"
import type { Transition } from "./transition.ts"
import { when } from "./transition.ts"

/** Following a pull request to its merge: what its checks come to, and how often its forge is asked. */

const minuteMs = 60_000

/** A CI posts its checks one by one, so green has to last this long before it is believed. */
export const settleMs = 5000

/** However long its checks take, a pull request that shows no change for a day needs a person. */
export const longestQuietMs = 24 * 60 * minuteMs

const timeAfter = (at: string, millis: number) => new Date(Date.parse(at) + millis).toISOString()

/** Soon after a change, more is likely. After a quiet minute, the forge gets one request a minute at most. */
export const pauseAfterLook = (quietMs: number, requests: number) =>
  quietMs < minuteMs ? Math.max(settleMs, quietMs / 2) : requests * minuteMs

/** `none` is no checks yet, or only ones that were skipped. Neither that nor a cancelled one is a pass. */
export const checksComeTo = (checks: ReadonlyArray<Check>) =>
  (["unknown", "failed", "pending", "cancelled", "passed"] as const).find((state) =>
    checks.some((one) => one.state === state)
  ) ?? "none"

export const shippingOf = (session: Session) => {
  const outcome = outcomeOf(session)
  return outcome?.kind === "shipping" && !session.state.stopped && stands(session, "done") ? outcome : null
}

const editShipping =
  (fieldsFor: (shipping: Shipping, at: string) => Partial<Shipping>): Transition =>
  (session, at) => {
    const shipping = shippingOf(session)
    return shipping && finishedAs({ ...shipping, ...fieldsFor(shipping, at) })(session, at)
  }

export const beginShipping: Transition = (session, at) =>
  finishedAs({
    ...{ kind: "shipping", waitsFor: "checks", checks: [], since: at, lookAt: timeAfter(at, settleMs) },
    ...{ isParked: false, failures: 0, trouble: null }
  })(session, at)

const summaryOf = (checks: ReadonlyArray<Check>) =>
  checks.map(({ name, state }) => ({ name, state })).sort((a, b) => (a.name + a.state < b.name + b.state ? -1 : 1))

/** For how long the forge has shown these very checks. */
export const quietFor = (shipping: Shipping, checks: ReadonlyArray<Check>, now: string) =>
  JSON.stringify(shipping.checks) === JSON.stringify(summaryOf(checks))
    ? Date.parse(now) - Date.parse(shipping.since)
    : 0

/** Only a person can review it or mend the base, and nothing stays running for that. */
export const lookedAt = (waitsFor: Shipping["waitsFor"], checks: ReadonlyArray<Check>, requests: number) =>
  editShipping((shipping, at) => {
    const quietMs = quietFor(shipping, checks, at)
    return {
      ...{ waitsFor, checks: summaryOf(checks), since: timeAfter(at, -quietMs), failures: 0, trouble: null },
      lookAt: timeAfter(at, pauseAfterLook(quietMs, requests)),
      isParked: waitsFor === "review" || waitsFor === "base"
    }
  })

/** Like `finishingFailed`, for a pull request that is already open. */
export const lookFailed =
  (error: SpexError): Transition =>
  (session, at) => {
    const failures = (shippingOf(session)?.failures ?? 0) + 1
    if (retriedAs(error) === "never" || failures > patience.attempts) return blockedBy(error, failures)(session, at)
    return editShipping(() => ({
      failures,
      trouble: shortened(error.summary),
      lookAt: nextAttemptAt(error, failures + 3, at)
    }))(session, at)
  }

export const unpark = when(
  (session) => shippingOf(session)?.isParked === true,
  editShipping(() => ({ isParked: false }))
)

/** The forge would merge a push that spex no longer follows, as after a message or a failure. */
export const isArmedInVain = (session: Session) =>
  session.landing.pushed?.isArmed === true && shippingOf(session) === null
