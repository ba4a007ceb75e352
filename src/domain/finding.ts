import type { SpexError } from "./errors/index.ts"
import { taxonomy } from "./errors/taxonomy.ts"

/** A remedy that can lose nothing, and so one that `doctor --fix` applies. */
export type Repair = "init" | "mend" | "sweep" | "resume" | "restart" | "clearLog"

export interface Finding {
  readonly check: string
  readonly level: "ok" | "warning" | "problem"
  readonly detail: string
  readonly remedy: string | null
  readonly repair: Repair | null
}

export const fine = (check: string, detail: string): Finding => ({
  check,
  level: "ok",
  detail,
  remedy: null,
  repair: null
})

export const problem = (check: string, detail: string, remedy: string, repair: Repair | null = null): Finding => ({
  check,
  level: "problem",
  detail,
  remedy,
  repair
})

export const warning = (...facts: Parameters<typeof problem>): Finding => ({ ...problem(...facts), level: "warning" })

export const failed = (check: string, error: SpexError, repair: Repair | null = null) =>
  problem(check, error.summary, taxonomy[error._tag].remedy, repair)

export const versionIn = (text: string) => /\d+\.\d+(\.\d+)?(-[\w.]+)?/.exec(text)?.[0] ?? null

const numbersOf = (version: string) => version.split(".", 3).map((part) => Number.parseInt(part, 10))

/** A pre-release counts as its release. `localeCompare` could do this, but loading its tables takes 13 ms. */
export const isAtLeast = (version: string, minimum: string) => {
  const numbers = numbersOf(version)
  return (
    (numbersOf(minimum)
      .map((least, place) => (numbers[place] ?? 0) - least)
      .find(Boolean) ?? 0) >= 0
  )
}
