// What the real binary does only under a subscription or with a tool server. The lines follow its SDK's type declarations.
import { Either } from "effect"
import { describe, expect, it } from "vitest"
import { advance, noProgress, outcomeOf } from "../../src/harnesses/claude/progress.ts"
import { readOutput } from "../../src/harnesses/claude/protocol.ts"
import { replyTo, requestOf } from "../../src/harnesses/claude/requests.ts"

const after = (...lines) => lines.map((line) => readOutput(JSON.stringify(line))).reduce(advance, noProgress)
const causeAfter = (...lines) => outcomeOf(after(...lines), { exitCode: 1, errors: "" }).cause

describe("Claude Code's output", () => {
  it("gives the time at which a used-up allowance comes back", () => {
    const limit = (status) => ({ type: "rate_limit_event", rate_limit_info: { status, resetsAt: 1_800_000_000 } })
    const failure = [
      { type: "assistant", parent_tool_use_id: null, error: "rate_limit" },
      { type: "result", is_error: true, terminal_reason: "api_error", api_error_status: 429 }
    ]
    expect(causeAfter(limit("rejected"), ...failure)).toEqual({
      kind: "rateLimit",
      resetAt: "2027-01-15T08:00:00.000Z"
    })
    expect(causeAfter(limit("allowed_warning"), ...failure).resetAt).toBe(null)
  })

  it("backs off from an overload on extra usage, where the plan's allowance reads as rejected", () => {
    const limit = {
      type: "rate_limit_event",
      rate_limit_info: { status: "rejected", resetsAt: 2e9, isUsingOverage: true }
    }
    const failure = (api_error_status, error) => [
      { type: "assistant", parent_tool_use_id: null, error },
      { type: "result", is_error: true, terminal_reason: "api_error", api_error_status }
    ]
    expect(causeAfter(limit, ...failure(529, "overloaded"))).toEqual({ kind: "overload", resetAt: null })
    expect(causeAfter(limit, ...failure(429, "rate_limit"))).toEqual({ kind: "rateLimit", resetAt: null })
  })

  it("tells a full context from other failures", () => {
    expect(causeAfter({ type: "result", is_error: true, terminal_reason: "prompt_too_long" }).kind).toBe("contextFull")
    expect(causeAfter({ type: "result", is_error: true, terminal_reason: "max_turns" }).kind).toBe("other")
  })

  it("holds a tool server's form until it is answered or withdrawn", () => {
    const requested_schema = { properties: { region: { type: "string" } }, required: ["region"] }
    const request = { subtype: "elicitation", mcp_server_name: "deploy", message: "Where?", requested_schema }
    const line = { type: "control_request", request_id: "1", request }
    const [asked] = after(line).requests
    expect(requestOf({ agent: { nativeId: "n" } }, asked)).toMatchObject({ kind: "form", subject: "deploy: Where?" })
    expect(replyTo(asked, { allow: true, answer: "{}" })).toEqual(
      Either.left("Give --answer a JSON object with region")
    )
    expect(replyTo(asked, { allow: true, answer: '{"region":"eu"}' })).toEqual(
      Either.right({ action: "accept", content: { region: "eu" } })
    )
    expect(replyTo(asked, { allow: false })).toEqual(Either.right({ action: "decline" }))
    expect(after(line, { type: "control_cancel_request", request_id: "1" }).requests).toEqual([])
  })
})
