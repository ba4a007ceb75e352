import type { HookBinding } from "../../services/index.ts"

export const surfaceId = "zcode"
export const defaultCommand = ["zcode"]

/** The `spex internal` command that a run's waiting shell calls once z-code has exited. */
export const runEndedCommand = "run-ended"

/** z-code has no Notification, StopFailure or Interrupt, and one unknown event can void a whole file. */
export const bindings: ReadonlyArray<HookBinding> = [
  { event: "SessionStart" },
  { event: "UserPromptSubmit" },
  // Only edits are gated, so no other call waits for a hook.
  { event: "PreToolUse", group: { matcher: "Edit|Write" } },
  { event: "PermissionRequest" },
  { event: "PostToolUse" },
  { event: "PostToolUseFailure" },
  { event: "Stop" }
]
