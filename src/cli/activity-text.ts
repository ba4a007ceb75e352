import { count } from "../domain/naming.ts"
import type { Activity, Pulse } from "../domain/observation.ts"
import { clock } from "./session-text.ts"
import { age, type Colour, fit, indent, oneLine, paint, plain } from "./text.ts"

const labels: Record<Activity["kind"], readonly [Colour, string]> = {
  prompt: ["bold", "prompt"],
  message: ["green", "agent"],
  command: ["cyan", "command"],
  edit: ["yellow", "edit"],
  tool: ["cyan", "tool"]
}

const abridged = (text: string, most: number) => {
  const lines = text.split("\n")
  if (lines.length <= most + 1) return text
  return [...lines.slice(0, most), `… ${count(lines.length - most, "more line")}`].join("\n")
}

export const activityEntry = ({ at, kind, text, detail, state }: Activity, detailLines = Number.POSITIVE_INFINITY) =>
  [
    `${at === null ? "" : `${clock(at)}  `}${paint(...labels[kind])}${state ? paint(state === "running" ? "dim" : "red", ` (${state})`) : ""}`,
    indent(plain(text).trimEnd()),
    ...(detail === null ? [] : [paint("dim", indent(abridged(plain(detail).trimEnd(), detailLines), "    "))])
  ].join("\n")

const thousands = (n: number) => n.toLocaleString("en")

export const pulseFacts = ({ usage, lastActivity: last }: Pulse) =>
  [
    [
      "tokens",
      usage &&
        `${thousands(usage.totalTokens)} (${thousands(usage.inputTokens)} in, ${thousands(usage.outputTokens)} out)`
    ],
    [
      "last did",
      last &&
        fit(
          `${last.at ? `${age(last.at)} ago, ` : ""}${labels[last.kind][1]}: ${oneLine(last.text.slice(0, 2000))}`,
          68
        )
    ]
  ] as const
