import { endingOf } from "../domain/errors/index.ts"
import { clip, count, duration, headline, shortId } from "../domain/naming.ts"
import { needHeadings } from "../domain/record/phase-text.ts"
import { awaitedText } from "../domain/record/view.ts"
import type { FailingBase, Report, ReportEntry } from "../programs/schedule/report.ts"
import { pullRequestLine } from "./pull-request-text.ts"
import { localTime, pauseAdvice, phaseText, waitingText } from "./queue-text.ts"
import { indent, oneLine, paint, plain } from "./text.ts"

/** The report, for a person over coffee: first what needs them, and then what landed. */

/** `log` has the whole of a longer note. A question is never cut. */
const noteCharacters = 600
/** The rest of a long queue is only counted. */
const mostWaiting = 8

const heading = ({ id, title }: ReportEntry, state: string) =>
  `${paint("bold", shortId(id))}  ${oneLine(title)}  ${paint("dim", oneLine(state))}`

const under = (text: string) =>
  indent(
    plain(text)
      .trim()
      .replace(/\n\s*\n/g, "\n"),
    "        "
  )

const needText = (entry: ReportEntry) => {
  const { need, phase, awaitedBy, pullRequest, check } = entry
  const facts = [
    phaseText(phase),
    ...(phase.name === "finished" && check ? [`check ${check.passed ? "passed" : "failed"}`] : [])
  ]
  const lines = [
    need?.cause,
    pullRequest && `Pull request ${pullRequestLine(pullRequest)}`,
    ...entry.oddities,
    awaitedBy.length > 0 && awaitedText(awaitedBy)
  ].flatMap((line) => (line ? [under(line)] : []))
  const commands = need?.remedies.map(({ command }) => command).join("  or  ")
  return [
    heading(entry, `(${facts.join(", ")})`),
    ...lines,
    ...(commands ? [paint("cyan", under(commands))] : [])
  ].join("\n")
}

const landedText = (entry: ReportEntry) => {
  const { landing, base, reverted, check, oddities } = entry
  const size = landing?.size && `${count(landing.size.files, "file")}, +${landing.size.added} -${landing.size.removed}`
  const facts = [`on ${base} as ${landing?.commit.slice(0, 7)}`, size, check?.train && `in a train of ${check.train}`]
  const odd = [
    ...oddities,
    ...(reverted ? [`Reverted by ${reverted.slice(0, 7)}.`] : []),
    ...(landing?.hasMore ? ["It has done more since, which has not landed."] : [])
  ]
  const account = landing?.account.map((note) => clip(note, noteCharacters).replace(/\s+/g, " ")).join(" Then: ")
  return [
    heading(entry, `(${facts.filter(Boolean).join(", ")})`),
    ...(account ? [under(account)] : []),
    ...odd.map((line) => paint("yellow", under(line)))
  ].join("\n")
}

const workingText = (entry: ReportEntry) =>
  heading(entry, `(${phaseText(entry.phase)})${entry.waitingFor ? ` ${waitingText(entry.waitingFor)}` : ""}`)

const closedText = (entry: ReportEntry) => heading(entry, entry.reason ? headline(entry.reason) : "")

const failingBaseText = (failing: FailingBase) =>
  paint(
    "red",
    oneLine(`On ${failing.base} itself, at ${failing.commit.slice(0, 7)}, "${failing.command}" ${endingOf(failing)}.`)
  ) +
  ` Work waits until it is mended, or you run "spex session retry --all". Its output ended:\n` +
  indent(plain(failing.output).trimEnd().split("\n").slice(-20).join("\n"))

const section = (name: string, size: number, lines: ReadonlyArray<string>) =>
  size === 0 ? [] : [[paint("bold", `${name} (${size})`), ...lines].join("\n")]

export const reportText = ({ since, paused, failingBases, landed, needsYou, working, closed }: Report) => {
  const all = [...new Map([...landed, ...needsYou, ...working, ...closed].map((one) => [one.id, one])).values()]
  if (all.length === 0) return `Nothing has happened since ${localTime(since)}.`
  const total = (of: (entry: ReportEntry) => number) => all.reduce((sum, entry) => sum + of(entry), 0)
  const tokens = total(({ usage, verdicts }) =>
    verdicts.reduce((sum, one) => sum + (one.tokens ?? 0), usage?.totalTokens ?? 0)
  )
  const leftOut = new Set(working.filter(({ waitingFor }) => waitingFor?.kind === "slot").slice(mostWaiting))
  return [
    `Since ${localTime(since)}: ${count(all.length, "session")}, ${duration(total(({ seconds }) => seconds))} of turns, ${tokens.toLocaleString("en")} tokens.`,
    ...(paused === null ? [] : [paint("yellow", `The queue is paused: ${oneLine(paused)} ${pauseAdvice}`)]),
    ...failingBases.map(failingBaseText),
    ...Object.entries(needHeadings).flatMap(([kind, name]) => {
      const entries = needsYou.filter(({ need }) => (need?.kind ?? "ready") === kind)
      return section(name, entries.length, entries.map(needText))
    }),
    ...section("Landed", landed.length, [
      ...landed.map(landedText),
      paint(
        "dim",
        "To read one: spex session review ID --diff. To take it back: revert ID. To close them all: close --landed."
      )
    ]),
    ...section("Still working", working.length, [
      ...working.filter((one) => !leftOut.has(one)).map(workingText),
      ...(leftOut.size === 0 ? [] : [`and ${leftOut.size} more that wait for a slot`])
    ]),
    ...section("Closed without landing", closed.length, closed.map(closedText))
  ].join("\n\n")
}
