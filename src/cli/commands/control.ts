import type { Command } from "commander"

export const addControlCommands = (_: Command) => {}
