/** Why a Codex turn failed, from the code and the words that Codex saved with it. */

import type { FailureCause } from "../../domain/turn-outcome.ts"
import type { Turn } from "./client/contract.ts"

type Kind = FailureCause["kind"]

const byCode: Readonly<Record<string, Kind>> = {
  rateLimitExceeded: "rateLimit",
  serverOverloaded: "overload",
  internalServerError: "overload",
  flexUnavailable: "overload",
  policyCapacityUnavailable: "overload",
  httpConnectionFailed: "network",
  responseStreamConnectionFailed: "network",
  responseStreamDisconnected: "network",
  responseTooManyFailedAttempts: "network",
  unauthorized: "login",
  usageLimitExceeded: "quota",
  sessionBudgetExceeded: "quota",
  apiKeySpendLimitExceeded: "quota",
  projectSpendLimitExceeded: "quota",
  organizationSpendLimitExceeded: "quota",
  contextWindowExceeded: "needsCompaction"
}

const byStatus = (status: number): Kind => {
  if (status === 429) return "rateLimit"
  if (status === 401 || status === 403) return "login"
  return status >= 500 || status === 408 ? "overload" : "other"
}

/** Codex gives a reset only in words: a delay, or a local time to the minute, with its date unless that is today's. */
const resetIn = (message: string, endedAt: number) => {
  const [, delay, unit] = /try again in ([\d.]+) ?(ms|s)/i.exec(message) ?? []
  if (delay !== undefined) return endedAt + Number(delay) * (unit === "ms" ? 1 : 1000)
  const [, day, year, time] = /try again at (?:(\w+ \d+)\w*, (\d+) )?(\d+:\d+ [AP]M)/i.exec(message) ?? []
  const date = day === undefined ? new Date(endedAt).toDateString() : `${day} ${year}`
  return time === undefined ? Number.NaN : Date.parse(`${date} ${time}`) + 60_000
}

export const failureCause = ({ error, failure }: Turn): FailureCause => {
  const message = error ?? ""
  const coded = failure?.httpStatus ? byStatus(failure.httpStatus) : byCode[failure?.code ?? ""]
  const reset = failure ? resetIn(message, failure.endedAt) : Number.NaN
  return {
    kind: coded ?? (message.startsWith("stream disconnected") ? "network" : "other"),
    resetAt: Number.isFinite(reset) ? new Date(reset).toISOString() : null
  }
}
