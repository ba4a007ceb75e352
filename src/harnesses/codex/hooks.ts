import { Either } from "effect"
import { HooksWouldNotRun } from "../../domain/errors/index.ts"
import { hookCommand } from "../../domain/hook-command.ts"
import type { HookBinding } from "../../services/index.ts"
import type { HookListing } from "./client/contract.ts"

export const surfaceId = "codex"
export const anchor = ".codex"
export const hooksFile = `${anchor}/hooks.json`

export const bindings: ReadonlyArray<HookBinding> = [
  { event: "SessionStart" },
  { event: "UserPromptSubmit" },
  // Only edits are gated, so a shell call waits for no hook.
  { event: "PreToolUse", group: { matcher: "^apply_patch$" } },
  { event: "PermissionRequest" },
  { event: "PostToolUse", hook: { async: true } },
  // Codex gives this hook one second unless it asks for more.
  { event: "Interrupt", hook: { timeout: 3 } },
  { event: "Stop" }
]

const ourCommands = bindings.map(({ event }) => hookCommand(surfaceId, event))

export const isOurs = (hook: HookListing["hooks"][number]) => ourCommands.includes(hook.command ?? "")

/** Our hooks in a listing, or why one of them wouldn't run even if it were trusted. */
export const requireOurHooks = ({ hooks, problems }: HookListing) => {
  const absent = bindings.filter((_, i) => !hooks.some(({ command, enabled }) => enabled && command === ourCommands[i]))
  if (absent.length === 0) return Either.right(hooks.filter(isOurs))
  const events = absent.length === bindings.length ? "any of them" : absent.map(({ event }) => event).join(", ")
  const why =
    problems.join("; ") || `they are missing from ${hooksFile}, are switched off, or the project is not trusted`
  return Either.left(new HooksWouldNotRun({ detail: `Codex doesn't load ${events} (${why})` }))
}

/**
 * A thread's configuration trusts spex's hooks. But if they have lost their trust in the user's settings while other
 * hooks are unreviewed, someone has reordered the file, and hooks that the user relies on may have lost their trust
 * too.
 */
export const requireRunnableHooks = (listing: HookListing) =>
  Either.filterOrLeft(
    requireOurHooks(listing),
    (ours) =>
      ours.every(({ trusted }) => trusted) ||
      !listing.hooks.some((hook) => hook.enabled && !hook.trusted && !isOurs(hook)),
    () => new HooksWouldNotRun({ detail: "Codex no longer trusts them, and other hooks there are unreviewed" })
  )
