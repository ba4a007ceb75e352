/** A committed `spex.json` can tighten a worker's sandbox and approvals, but can't loosen them. */
import type { LauncherEntry } from "./config.ts"

/** What one harness lets the committed file say. Anything else is refused. */
export interface SharedLimits {
  /** For each setting that limits a worker, the values that are allowed, and what a session pins for each. */
  readonly policies: Readonly<Record<string, Readonly<Record<string, string>>>>
  /**
   * Settings that name a set of the user's own settings, such as a profile. A session pins `atMost` the name, and its
   * driver checks what the set holds.
   */
  readonly references?: ReadonlyArray<string>
  /** Matches an option of the agent's that can't loosen anything: one word, or two with a space between. */
  readonly harmlessOption: RegExp | null
}

/** Pins a value that holds only where the user's own setting for the agent is no tighter. */
export const atMost = (value: string) => `at most ${value}`

/** Lets `npx` fetch the agent without asking. */
const assumeYes = /^(-y|--yes)$/

/** The index of the first option or `NAME=value` in a command that isn't known to be harmless, or -1. */
const firstUnsafeWord = (command: ReadonlyArray<string>, { harmlessOption }: SharedLimits) => {
  for (let index = 0; index < command.length; index++) {
    const word = command[index] ?? ""
    if (!/^(-|\w+=)/.test(word) || assumeYes.test(word) || harmlessOption?.test(word)) continue
    if (!harmlessOption?.test(`${word} ${command[index + 1] ?? ""}`)) return index
    index++
  }
  return -1
}

/** The first of a committed launcher's settings that could loosen a worker's limits, as a path and a phrase. */
export const firstLoosening = (settings: LauncherEntry, limits: SharedLimits) => {
  for (const [policy, allowed] of Object.entries(limits.policies)) {
    const value = settings[policy]
    if (typeof value === "string" && !(value in allowed)) {
      return { path: [policy], what: `sets "${policy}" to "${value}"` }
    }
  }
  const command = [settings.command ?? []].flat()
  const index = firstUnsafeWord(command, limits)
  return index < 0 ? null : { path: ["command", index], what: `has "${command[index]}" in its "command"` }
}
