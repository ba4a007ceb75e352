/**
 * What a session has done, read from its saved conversation. That also covers `attach`, and agents that spex did not
 * start.
 */
import { Effect, Schedule, Stream } from "effect"
import type { Activity } from "../../domain/observation.ts"
import { addUsage, type Children, type Pulse, type Usage } from "../../domain/observation.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { Files } from "../../services/index.ts"
import { holdersOf, transcriptOf } from "./home.ts"
import { makeReading } from "./transcript.ts"

const linesOf = (file: string, follow: boolean) =>
  Stream.unwrap(Effect.flatMap(Files, ({ lines }) => lines(file, follow)))

const readFile = (file: string | null) =>
  Effect.gen(function* () {
    const reading = makeReading()
    const lines = file === null ? 0 : yield* Stream.runCount(Stream.map(linesOf(file, false), reading.take))
    return { ...reading, file, lines }
  })

export const read = (session: Session) => Effect.flatMap(transcriptOf(session), readFile)

/** For a call that has no result. */
const asItStands =
  (session: Session) =>
  (call: Activity): Activity =>
    inTurn(session) ? { ...call, detail: "running", state: "running" } : { ...call, state: "interrupted" }

export const history = (session: Session) =>
  Stream.fromIterableEffect(
    Effect.map(read(session), ({ entries, unfinished }) => [...entries, ...unfinished().map(asItStands(session))])
  )

/** The file appears a moment after the first turn has begun. */
const untilSaved = (session: Session) =>
  Effect.repeat(
    transcriptOf(session),
    Schedule.spaced(200).pipe(
      Schedule.untilInput((file: string | null) => file !== null),
      Schedule.passthrough
    )
  )

export const follow = (session: Session, backlog: number) =>
  Stream.flatMap(read(session), ({ entries, unfinished, lines, take }) => {
    const announced = new Set<string>()
    const begun = () => unfinished().filter(({ id }) => !announced.has(id) && announced.add(id))
    const recent = [...entries.splice(0), ...begun().map(asItStands(session))].slice(
      backlog === 0 ? Number.POSITIVE_INFINITY : -backlog
    )
    const fresh = Stream.flatMap(untilSaved(session), (file) => Stream.drop(linesOf(file ?? "", true), lines))
    return Stream.concat(
      Stream.fromIterable(recent),
      Stream.mapConcat(fresh, (line) => {
        take(line)
        return [
          ...entries.splice(0),
          ...begun().map((call) => ({ ...call, detail: "running", state: "running" }) as const)
        ]
      })
    )
  })

/** Sub-agents' tokens count too. Each has a file of its own. */
export const pulse = (session: Session) =>
  Effect.gen(function* () {
    const own = yield* read(session)
    const folder = own.file?.replace(/\.jsonl$/, "/subagents")
    const names =
      folder === undefined ? [] : (yield* (yield* Files).list(folder)).filter((name) => name.endsWith(".jsonl"))
    const others = yield* Effect.forEach(names, (name) => readFile(`${folder}/${name}`))
    return {
      usage: [own, ...others].flatMap(({ usage }) => usage() ?? []).reduce<Usage | null>(addUsage, null),
      lastActivity: own.unfinished().map(asItStands(session)).at(-1) ?? own.entries.at(-1) ?? null
    } satisfies Pulse
  })

/** A sub-agent lives in its parent's process, so one that never reported has ended when that process has. */
export const children = (session: Session) =>
  Effect.gen(function* () {
    const isOpen = (yield* holdersOf(session)).length > 0
    const rows = (yield* read(session)).subagents()
    return {
      tier: "rich",
      reason: null,
      rows: rows.map((row) => (row.status === "running" && !isOpen ? { ...row, status: "cancelled" } : row))
    } satisfies Children
  })
