import { Config, Effect } from "effect"
import { runVariable } from "../../domain/variables.ts"
import type { HookBinding, Surface } from "../../services/index.ts"
import { keptRunPrefix } from "../shared/keeper/names.ts"

export const surfaceId = "claude"
export const sessionVariable = "CLAUDE_CODE_SESSION_ID"
export const settingsFolder = ".claude"

/** The hooks that every session needs. */
export const gateBindings: ReadonlyArray<HookBinding> = [
  { event: "UserPromptSubmit" },
  // Only edits are gated, so no other call waits for a hook.
  { event: "PreToolUse", group: { matcher: "Edit|Write|NotebookEdit" } },
  { event: "PermissionRequest" },
  { event: "PostToolUse" },
  { event: "PostToolUseFailure" },
  { event: "Stop" },
  { event: "StopFailure" }
]

/** The extra hook, SessionStart, adopts an agent that spex did not start and tells it its duties. */
export const bindings: ReadonlyArray<HookBinding> = [{ event: "SessionStart" }, ...gateBindings]

/** A keeper knows a request's id and a failure's cause, and would race with these hooks. */
export const isLeftToDriver: NonNullable<Surface["isLeftToDriver"]> = ({ name }) =>
  name === "PermissionRequest" || name === "StopFailure"
    ? Effect.match(Config.string(runVariable), {
        onFailure: () => false,
        onSuccess: (run) => run.startsWith(keptRunPrefix)
      })
    : Effect.succeed(false)
