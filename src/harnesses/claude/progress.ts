/** What a turn's output adds up to. */
import { Schema } from "effect"
import { shortened } from "../../domain/approval.ts"
import type { FailureCause, TurnOutcome } from "../../domain/turn-outcome.ts"
import type { Exit } from "../../services/index.ts"
import { Asked, type Output, type Result } from "./protocol.ts"

export interface Progress {
  /** Neither the agent nor any of its sub-agents is at work. */
  readonly isIdle: boolean
  /** The messages that the agent was given and has not finished with. */
  readonly open: ReadonlyArray<string>
  readonly finished: ReadonlyArray<string>
  readonly requests: ReadonlyArray<Asked>
  readonly retrying: string | null
  /** Claude Code's name for the fault in the agent's last reply. */
  readonly fault: string | null
  /** Why a full context could not be compacted. */
  readonly compactionError: string | null
  /** When a used-up allowance comes back, in Unix seconds. */
  readonly resetsAt: number | null
  readonly result: Result | null
}

export const noProgress: Progress = {
  isIdle: true,
  open: [],
  finished: [],
  requests: [],
  retrying: null,
  fault: null,
  compactionError: null,
  resetsAt: null,
  result: null
}

export const isAsked = Schema.is(Asked)

export const withoutRequest = (progress: Progress, key: string): Progress => ({
  ...progress,
  requests: progress.requests.filter(({ request_id }) => request_id !== key)
})

export const advance = (progress: Progress, line: Output): Progress => {
  switch (line.type) {
    case "system": {
      if (line.subtype === "session_state_changed") return { ...progress, isIdle: line.state === "idle" }
      const why = line.error_status === null ? "no connection" : `HTTP ${line.error_status}, ${line.error}`
      return { ...progress, retrying: `Claude Code can't reach its model (${why}), and is on retry ${line.attempt}.` }
    }
    case "command_lifecycle": {
      if (line.state === "queued" || line.state === "started") return progress
      const finished = line.state === "completed" ? [...progress.finished, line.command_uuid] : progress.finished
      return { ...progress, finished, open: progress.open.filter((id) => id !== line.command_uuid) }
    }
    case "assistant": {
      const own = { fault: line.error ?? null, compactionError: line.api_error_params?.compaction_error ?? null }
      return { ...progress, retrying: null, ...(line.parent_tool_use_id === null && own) }
    }
    case "rate_limit_event": {
      // On extra usage, the plan's own allowance reads as rejected while requests go on being served.
      const { status, resetsAt = null, isUsingOverage } = line.rate_limit_info
      return { ...progress, resetsAt: status === "rejected" && !isUsingOverage ? resetsAt : null }
    }
    case "control_request":
      return isAsked(line) ? { ...progress, requests: [...progress.requests, line] } : progress
    case "control_cancel_request":
      return withoutRequest(progress, line.request_id)
    case "result":
      return { ...progress, retrying: null, result: line }
    case "control_response":
      return progress
  }
}

export const isOver = ({ isIdle, open }: Progress) => isIdle && open.length === 0

const faults: Readonly<Record<string, FailureCause["kind"]>> = {
  authentication_failed: "login",
  oauth_org_not_allowed: "login",
  cloud_credential_error: "login",
  billing_error: "quota",
  account_on_hold: "quota",
  rate_limit: "rateLimit",
  overloaded: "overload",
  // Such as a refusal by the model's safeguards, which has no HTTP status.
  invalid_request: "other"
}

/** Claude Code gives the fault of a compaction only in words. */
const faultOfCompaction = (words: string): FailureCause["kind"] => {
  if (/\b429\b|\b(rate|usage|session|weekly|your) limit\b/i.test(words)) return "rateLimit"
  return /\b5\d\d\b|overloaded|connect|timed out/i.test(words) ? "overload" : "contextFull"
}

const causeOf = (
  { fault, compactionError, resetsAt }: Progress,
  { terminal_reason: reason, api_error_status: status }: Result
): FailureCause => {
  const isFull = reason === "prompt_too_long" || reason === "blocking_limit" || reason === "rapid_refill_breaker"
  const ofApi = status == null ? "network" : status >= 500 ? "overload" : "other"
  const kind = isFull
    ? faultOfCompaction(compactionError ?? "")
    : (faults[fault ?? ""] ?? (reason === "api_error" ? ofApi : "other"))
  const isLimit = (kind === "rateLimit" || kind === "quota") && resetsAt !== null
  return { kind, resetAt: isLimit ? new Date(resetsAt * 1000).toISOString() : null }
}

export const describeExit = ({ exitCode, errors }: Exit) =>
  `Claude Code ended with exit code ${exitCode}.\n${errors}`.trim()

/** How the turn ended. The record takes this outcome only if the Stop gate has not already published one. */
export const outcomeOf = (progress: Progress, exit: Exit): TurnOutcome => {
  const { result } = progress
  if (!isOver(progress))
    return { kind: "failed", detail: describeExit(exit), cause: { kind: "agentDied", resetAt: null } }
  const said = shortened(result?.result || result?.errors?.join("\n") || "")
  return result?.is_error
    ? { kind: "failed", detail: said || "The turn failed.", cause: causeOf(progress, result) }
    : { kind: "completed", detail: `The turn ended without passing the Stop gate.\n${said}`.trim() }
}
