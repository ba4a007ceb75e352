import type { HookEventName } from "./hook.ts"

const script = `h="\${SPEX_HOME:-\${XDG_STATE_HOME:-$HOME/.local/state}/spex}/bin/hook"; [ ! -r "$h" ] || . "$h"`

/**
 * The command in a project's hooks file. It names no machine path, does nothing where spex isn't installed, and finds
 * the script without asking git, whose answer a worker can forge. `sh -c` keeps it valid in any login shell.
 */
export const hookCommand = (surface: string, event: HookEventName) => `sh -c '${script}' spex ${surface} ${event}`
