import type { NativeId, TurnId } from "./ids.ts"

export const hookEventNames = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "PostToolUseFailure",
  "Interrupt",
  "Stop",
  "StopFailure"
] as const
export type HookEventName = (typeof hookEventNames)[number]

export interface ToolCall {
  readonly name: string
  readonly callId: string | null
  /** The shell command or the patch, else the tool's input as JSON. */
  readonly subject: string
  readonly reason: string | null
  /** The files that it would change, as the agent spelled them. */
  readonly edits: ReadonlyArray<string>
  readonly error: string | null
}

/** A hook's payload in spex's own words. */
export interface HookEvent {
  readonly name: HookEventName
  readonly nativeId: NativeId
  readonly turnId: TurnId | null
  readonly cwd: string
  /** The same for every hook that one occurrence of the event runs. Null if the payload can't tell two apart. */
  readonly occurrence: string | null
  /** The sub-agent that the event is about, if any. `nativeId` is still the parent's. */
  readonly subagentId: NativeId | null
  /** The file that the harness saves the conversation in. */
  readonly transcript: string | null
  /** Why a session starts: `startup`, `resume` and so on. */
  readonly source: string | null
  /** The prompt, or at Stop the agent's last message. */
  readonly text: string | null
  readonly blockedBefore: boolean
  /** At Stop: sub-agents are still at work, and their reports will bring the agent back. */
  readonly hasBusySubagents: boolean
  /** At Stop: commands still run in the background, and would be killed with the turn's process. */
  readonly hasBackgroundCommands: boolean
  /** The prompt is the harness's own, such as a sub-agent's report. */
  readonly isReport: boolean
  readonly tool: ToolCall | null
}

/** Null lets the agent go on. */
export type HookReply = { readonly kind: "block" | "deny" | "context"; readonly text: string } | null

/** What the hook program exits with to have its script refuse the action. Node itself never gives this code. */
export const refusalExitCode = 42
