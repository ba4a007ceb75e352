/** Claude Code gives each hook, MCP server and shell command, as one word, to the program in `CLAUDE_CODE_SHELL_PREFIX`. */
import { shellWord } from "../../domain/naming.ts"

export const prefixVariable = "CLAUDE_CODE_SHELL_PREFIX"

interface Wrapping {
  /** The commands that run as they are. Each is compared whole, so nothing can be added to one. */
  readonly free: ReadonlyArray<string>
  /** The shell text that starts each MCP server that keeps the user's rights, by the word that stands for its command. */
  readonly servers: ReadonlyMap<string, string>
  readonly confine: ReadonlyArray<string>
  /** The user's own prefix, if they have one. */
  readonly usersPrefix: string | null
}

/**
 * A command of the Bash tool is already in Claude Code's sandbox, or has been approved to run outside it. Only hooks and
 * servers have `CLAUDE_PROJECT_DIR`, which their own settings can empty but not remove.
 */
export const wrapperScript = ({ free, servers, confine, usersPrefix }: Wrapping) => `#!/bin/sh
[ -n "\${CLAUDE_PROJECT_DIR+x}" ] || exec ${usersPrefix === null ? `"\${SHELL:-/bin/bash}" -c` : usersPrefix} "$1"
case $1 in
${free.map(shellWord).join(" | ")}) exec /bin/sh -c "$1" ;;
${[...servers].map(([word, start]) => `${word} | "'${word}'") ${start}; exit ;;\n`).join("")}esac
exec ${confine.map(shellWord).join(" ")} /bin/sh -c "$1"
`
