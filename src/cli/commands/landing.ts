import type { Command } from "commander"

export const addLandingCommands = (_: Command) => {}
