/** Words for what a session waits for, how its check went, and the report. */

import { count, duration, shortId } from "../domain/naming.ts"
import type { WaitingFor } from "../domain/pending-work.ts"
import type { CheckResult } from "../domain/unattended.ts"
import type { Report, ReportEntry } from "../programs/schedule/report.ts"
import { indent, oneLine, paint, plain } from "./text.ts"

const localTime = (at: string) => new Date(at).toLocaleString("sv")

export const waitingText = (waiting: WaitingFor) => {
  switch (waiting.kind) {
    case "slot":
      return "Waits for a slot."
    case "session":
      return `Waits for ${waiting.sessions.map(shortId).join(", ")} to land.`
    case "retry":
      return `Retry${waiting.attempt > 0 ? ` ${waiting.attempt}` : ""} at ${localTime(waiting.at)}.`
    case "pause":
      return `The queue is paused: ${waiting.reason}`
    case "resume":
      return "Waits to be resumed."
  }
}

export const checkText = ({ passed, head }: CheckResult) =>
  `Check ${passed ? "passed" : "failed"} at ${head.slice(0, 7)}.`

export const pauseAdvice = 'Once that is put right, run "spex session retry --all".'

const tokens = (total: number) => `${total.toLocaleString("en")} tokens`

const entryText = (entry: ReportEntry) => {
  const { id, title, status, proposal, landed, base, check, waitingFor, reason, usage, seconds } = entry
  const state = landed ? `on ${base} as ${landed.slice(0, 7)}` : [status, proposal].filter(Boolean).join(" ")
  const cost = [duration(seconds), ...(usage ? [tokens(usage.totalTokens)] : [])].join(", ")
  const lines = [waitingFor && waitingText(waitingFor), check && checkText(check), reason].flatMap((one) => one || [])
  const heading = `${paint("bold", shortId(id))}  ${oneLine(title)}  ${paint("dim", `(${oneLine(state)}; ${cost})`)}`
  return [heading, ...lines.map((line) => indent(plain(line).trimEnd(), "        "))].join("\n")
}

export const reportText = ({ since, paused, landed, needsYou, working, closed }: Report) => {
  const groups = { "Needs you": needsYou, Landed: landed, "Still working": working, "Closed without landing": closed }
  const all = Object.values(groups).flat()
  if (all.length === 0) return `Nothing has happened since ${localTime(since)}.`
  const total = (of: (entry: ReportEntry) => number) => all.reduce((sum, entry) => sum + of(entry), 0)
  const cost = `${duration(total(({ seconds }) => seconds))} of turns, ${tokens(total(({ usage }) => usage?.totalTokens ?? 0))}`
  return [
    `Since ${localTime(since)}: ${count(all.length, "session")}, ${cost}.`,
    ...(paused === null ? [] : [paint("yellow", `The queue is paused: ${oneLine(paused)} ${pauseAdvice}`)]),
    ...Object.entries(groups).flatMap(([name, entries]) =>
      entries.length === 0 ? [] : [[paint("bold", `${name} (${entries.length})`), ...entries.map(entryText)].join("\n")]
    )
  ].join("\n\n")
}
