/** Settings that spex gives Codex for one thread or one process, in place of writing them to a file. */

import { Predicate } from "effect"

export const inlineToml = (value: unknown): string => {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`
  if (!Predicate.isRecord(value)) return JSON.stringify(value)
  return `{${Object.entries(value)
    .map(([key, one]) => `${JSON.stringify(key)}=${inlineToml(one)}`)
    .join(",")}}`
}

export const trustedProject = (folder: string) => ({ [folder]: { trust_level: "trusted" } })
