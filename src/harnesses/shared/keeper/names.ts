/** The `spex internal` command that keeps one turn of this agent. */
export const keeperCommand = (surfaceId: string) => `${surfaceId}-turn`

/** How a run's id starts when a keeper is the agent's parent. */
export const keptRunPrefix = "turn-"
