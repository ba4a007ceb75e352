/** What a turn's output adds up to. */
import { Schema } from "effect"
import { shortened } from "../../domain/approval.ts"
import type { FailureCause, TurnOutcome } from "../../domain/lifecycle.ts"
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
    case "assistant":
      return { ...progress, retrying: null, ...(line.parent_tool_use_id === null && { fault: line.error ?? null }) }
    case "rate_limit_event": {
      const { status, resetsAt = null } = line.rate_limit_info
      return { ...progress, resetsAt: status === "rejected" ? resetsAt : null }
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
  overloaded: "overload"
}

const causeOf = (
  { fault, resetsAt }: Progress,
  { terminal_reason: reason, api_error_status: status }: Result
): FailureCause => {
  const isFull = reason === "prompt_too_long" || reason === "blocking_limit" || reason === "rapid_refill_breaker"
  const ofApi = status == null ? "network" : status >= 500 ? "overload" : "other"
  const kind = isFull ? "contextFull" : (faults[fault ?? ""] ?? (reason === "api_error" ? ofApi : "other"))
  return { kind, resetAt: resetsAt === null ? null : new Date(resetsAt * 1000).toISOString() }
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
