import type { Command } from "commander"

export const addDashboardCommand = (_: Command) => {}
