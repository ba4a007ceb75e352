import type { Command } from "commander"

export const addChildrenCommand = (_: Command) => {}
