import type { HookBinding } from "../../services/index.ts"

export const surfaceId = "zcode"
export const defaultCommand = ["zcode"]

/** A launcher's `sandbox` that switches it off, in the same words as for Codex. */
export const noSandbox = "danger-full-access"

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
