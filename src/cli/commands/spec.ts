import type { Command } from "commander"

export const addSpecCommands = (_: Command) => {}
