/** A picture of the night: one line for each task, through its phases. */
import { useMemo } from "preact/hooks"
import { duration } from "../../../../domain/naming.ts"
import { phaseWords } from "../../../../domain/record/phase-text.ts"
import type { Report, ReportEntry } from "../../../protocol.ts"
import { groupOfPhase } from "../../state/groups.ts"
import { useRepository } from "../../state/repository.ts"
import { sessionPath } from "../../state/router.ts"

const tones = {
  queued: "Queued",
  working: "The agent works",
  spex: "Checked, reviewed or landing",
  asking: "Waits for you",
  error: "Failed",
  landed: "Landed"
}

const toneOf = (name: ReportEntry["phase"]["name"]): keyof typeof tones => {
  const group = groupOfPhase[name]
  if (group === "working") return name === "working" || name === "preparing" ? "working" : "spex"
  return group === "review" || group === "stopped" ? "asking" : group
}

const Line = ({ entry: { id, title, phases }, from, to }: { entry: ReportEntry; from: number; to: number }) => {
  const href = useRepository().here(sessionPath({ id }))
  return useMemo(() => {
    const spans = phases.flatMap(({ name, at }, index) => {
      const [start, end] = [Math.max(from, Date.parse(at)), Date.parse(phases[index + 1]?.at ?? "") || to]
      const isOver = toneOf(name) === "landed"
      const words = isOver ? phaseWords[name] : `${phaseWords[name]} for ${duration(Math.round((end - start) / 1000))}`
      return end < from ? [] : [{ name, words, start, end: isOver ? start : end }]
    })
    const percent = (ms: number) => `${(100 * ms) / (to - from)}%`
    return (
      <li>
        <a href={href} tabIndex={-1}>
          {title}
        </a>
        <div role="img" aria-label={spans.map(({ words }) => words).join(", then ")}>
          {spans.map(({ name, words, start, end }) => (
            <span
              key={start + name}
              class={toneOf(name)}
              title={words}
              style={{ left: percent(start - from), width: percent(end - start) }}
            />
          ))}
        </div>
      </li>
    )
  }, [title, JSON.stringify(phases), from, to])
}

const minuteMs = 60_000

export const Night = ({ report: { since, landed, needsYou, working, closed } }: { report: Report }) => {
  const began = ({ phases }: ReportEntry) => Date.parse(phases[0]?.at ?? since)
  const entries = [
    ...new Map([...landed, ...needsYou, ...working, ...closed].map((one) => [one.id, one])).values()
  ].sort((a, b) => began(a) - began(b))
  if (entries[0] === undefined) return null
  const from = Math.max(Date.parse(since), began(entries[0]))
  const lastChange = Math.max(from, ...entries.map(({ phases }) => Date.parse(phases.at(-1)?.at ?? since)))
  // Once nothing runs, the picture ends a little after the last change, however much later it is read.
  const end = working.length > 0 ? Date.now() : Math.min(Date.now(), lastChange + (lastChange - from) / 10)
  const to = Math.ceil((end + 1) / minuteMs) * minuteMs
  const clock = (ms: number) =>
    new Date(ms).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" })
  return (
    <section class="card night" aria-label="The night">
      <h2>
        The night{" "}
        <small>
          {clock(from)} to {clock(to)}
        </small>
      </h2>
      <ol>
        {entries.map((entry) => (
          <Line key={entry.id} entry={entry} from={from} to={to} />
        ))}
      </ol>
      <p class="buttons soft">
        {Object.entries(tones).map(([tone, words]) => (
          <span key={tone} class={`badge ${tone}`}>
            {words}
          </span>
        ))}
      </p>
    </section>
  )
}
