/** The agent has no hooks of spex's, so its keeper puts each event to the gates. */
import { Effect } from "effect"
import type { HookEvent, HookEventName, ToolCall } from "../../domain/hook.ts"
import type { Session } from "../../domain/record/session.ts"
import { AgentReports } from "../../services/index.ts"

const nothing = {
  ...{ nativeId: "", turnId: null, occurrence: null, subagentId: null, transcript: null, source: null, text: null },
  ...{ blockedBefore: false, hasBusySubagents: false, hasBackgroundCommands: false, isReport: false, tool: null }
}

const tool = (fields: Partial<ToolCall>) => ({
  tool: { name: "", callId: null, subject: "", reason: null, edits: [], error: null, ...fields }
})

/** Each step gives the gate's reason for a refusal, or null. */
export const gatesOf = ({ id, cwd }: Session) =>
  Effect.map(AgentReports, ({ gate }) => {
    const pass = (name: HookEventName, fields: Partial<HookEvent>) =>
      Effect.map(gate(id, { ...nothing, name, cwd, ...fields }), (reply) => reply?.text ?? null)
    return {
      read: (text: string) => pass("UserPromptSubmit", { text }),
      edit: (edits: ReadonlyArray<string>) => pass("PreToolUse", tool({ edits })),
      succeeded: pass("PostToolUse", tool({})),
      failed: (callId: string, error: string | null) => pass("PostToolUseFailure", tool({ callId, error })),
      stop: (text: string | null, blockedBefore: boolean) => pass("Stop", { text, blockedBefore })
    }
  })
