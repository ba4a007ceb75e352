/** Words for what a session waits for, how its check went, and the report. */

import { endingOf } from "../domain/errors/index.ts"
import { count, duration, shortId } from "../domain/naming.ts"
import type { CheckResult } from "../domain/record/landing-state.ts"
import type { WaitingFor } from "../domain/record/phase.ts"
import { phaseWords, waitingSentence } from "../domain/record/phase-text.ts"
import { flakeText, verdictText } from "../domain/record/timeline.ts"
import type { SessionView } from "../domain/record/view.ts"
import type { FailingBase, Report, ReportEntry } from "../programs/schedule/report.ts"
import { age, indent, oneLine, paint, plain } from "./text.ts"

const localTime = (at: string) => new Date(at).toLocaleString("sv")

export const waitingText = (waiting: WaitingFor) => waitingSentence(waiting, { session: shortId, time: localTime })

/** How long a session has been in its phase. */
export const phaseText = ({ name, since }: SessionView["phase"]) => `${phaseWords[name]} for ${age(since)}`

export const checkText = ({ passed, head, train }: CheckResult) =>
  `Check ${passed ? "passed" : "failed"} at ${head.slice(0, 7)}${train ? `, in a train of ${train}` : ""}.`

export const pauseAdvice = 'Once that is put right, run "spex session retry --all".'

const tokens = (total: number) => `${total.toLocaleString("en")} tokens`

const entryText = (entry: ReportEntry) => {
  const { id, title, phase, proposal, landed, base, check, waitingFor, reason, flakes, usage, seconds } = entry
  const proposes = phase.name === "finished" && proposal !== null ? `, proposing ${proposal}` : ""
  const state = landed ? `on ${base} as ${landed.slice(0, 7)}` : phaseText(phase) + proposes
  const cost = [duration(seconds), ...(usage ? [tokens(usage.totalTokens)] : [])].join(", ")
  const lines = [
    waitingFor && waitingText(waitingFor),
    check && checkText(check),
    reason,
    ...entry.verdicts.map(verdictText),
    ...flakes.map(flakeText)
  ].flatMap((one) => one || [])
  const heading = `${paint("bold", shortId(id))}  ${oneLine(title)}  ${paint("dim", `(${oneLine(state)}; ${cost})`)}`
  return [heading, ...lines.map((line) => indent(plain(line).trimEnd(), "        "))].join("\n")
}

const failingBaseText = (failing: FailingBase) =>
  paint(
    "red",
    oneLine(`On ${failing.base} itself, at ${failing.commit.slice(0, 7)}, "${failing.command}" ${endingOf(failing)}.`)
  ) +
  ` Work waits until it is mended, or you run "spex session retry --all". Its output ended:\n` +
  indent(plain(failing.output).trimEnd().split("\n").slice(-20).join("\n"))

export const reportText = ({ since, paused, failingBases, landed, needsYou, working, closed }: Report) => {
  const groups = { "Needs you": needsYou, Landed: landed, "Still working": working, "Closed without landing": closed }
  const all = Object.values(groups).flat()
  if (all.length === 0) return `Nothing has happened since ${localTime(since)}.`
  const total = (of: (entry: ReportEntry) => number) => all.reduce((sum, entry) => sum + of(entry), 0)
  const cost = `${duration(total(({ seconds }) => seconds))} of turns, ${tokens(total(({ usage, verdicts }) => verdicts.reduce((sum, { tokens }) => sum + (tokens ?? 0), usage?.totalTokens ?? 0)))}`
  return [
    `Since ${localTime(since)}: ${count(all.length, "session")}, ${cost}.`,
    ...(paused === null ? [] : [paint("yellow", `The queue is paused: ${oneLine(paused)} ${pauseAdvice}`)]),
    ...failingBases.map(failingBaseText),
    ...Object.entries(groups).flatMap(([name, entries]) =>
      entries.length === 0 ? [] : [[paint("bold", `${name} (${entries.length})`), ...entries.map(entryText)].join("\n")]
    )
  ].join("\n\n")
}
