/** The `spex internal` command that sends a launch's prompt. */
export const firstTurnCommand = "codex-launch"
