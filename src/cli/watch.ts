import { Effect, Queue, Stream } from "effect"
import { count } from "../domain/naming.ts"
import type { SessionView } from "../domain/record/view.ts"
import { write } from "../layers/node/stdio.ts"
import { watchSessions } from "../programs/observe/watch.ts"
import { Reporter } from "../services/index.ts"
import { type Action, wantsJson } from "./run.ts"
import { sessionTable } from "./session-text.ts"
import { fit, jsonLine, oneLine, paint } from "./text.ts"

type Sessions = ReadonlyArray<SessionView>

const eventsBetween = (before: Sessions, after: Sessions) => {
  const old = new Map(before.map((one) => [one.id, JSON.stringify(one)]))
  const kept = new Set(after.map(({ id }) => id))
  return [
    ...after.flatMap((one) =>
      old.get(one.id) === JSON.stringify(one) ? [] : [{ event: old.has(one.id) ? "changed" : "added", ...one }]
    ),
    ...before.flatMap((one) => (kept.has(one.id) ? [] : [{ event: "removed", ...one }]))
  ]
}

const events = watchSessions.pipe(
  Stream.mapAccum([] as Sessions, (before, after) => [after, eventsBetween(before, after)]),
  Stream.runForEachWhile((changes) => write(process.stdout, changes.map(jsonLine).join("")))
)

const urgency = { asking: 0, error: 1, awaiting: 2, active: 3, queued: 4 }

/** When the rows don't all fit, those that need the user stay. */
const screen = (sessions: Sessions, notices: ReadonlyArray<string>) => {
  const [columns, rows] = [process.stdout.columns || 80, process.stdout.rows || 24]
  const room = Math.max(1, rows - 3 - notices.length - (sessions.some(({ server }) => server === "down") ? 2 : 0))
  const kept = new Set(
    sessions
      .toReversed()
      .sort((a, b) => urgency[a.status] - urgency[b.status])
      .slice(0, room)
  )
  const hidden = sessions.length - kept.size
  const footer = `${count(sessions.length, "session")}${hidden > 0 ? `, ${hidden} not shown` : ""}. Ctrl-C quits.`
  const lines = [
    ...sessionTable(sessions.filter((one) => kept.has(one))).split("\n"),
    "",
    ...notices.map((notice) => paint("yellow", fit(oneLine(notice), columns))),
    paint("dim", footer)
  ]
  // Each line is erased first: after a line that fills the width, erasing would take its last character.
  return `\x1b[H${lines.map((line) => `\x1b[2K${line}`).join("\n")}\x1b[J`
}

/** The alternate screen, with no cursor and no wrapping. */
const [enter, leave] = ["\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"]

const liveTable = Effect.gen(function* () {
  const notices: Array<string> = []
  const resized = yield* Queue.sliding<void>(1)
  process.stdout.on("resize", () => resized.unsafeOffer())
  yield* Effect.acquireRelease(write(process.stdout, enter), () => write(process.stdout, leave))
  // The ages in the table change with no write to a record, so the screen is also redrawn on a timer.
  const redraws = Stream.concat(
    Stream.void,
    Stream.repeatEffect(Effect.asVoid(Effect.timeoutOption(resized, "1 second")))
  )
  yield* Stream.zipLatest(watchSessions, redraws).pipe(
    Stream.runForEachWhile(([sessions]) => write(process.stdout, screen(sessions, notices.slice(-3)))),
    Effect.provideService(Reporter, {
      ...(yield* Reporter),
      notice: (text) => Effect.sync(() => void notices.push(text))
    })
  )
})

export const watch: Action = Effect.as(
  process.stdout.isTTY && !wantsJson && process.env.TERM !== "dumb" ? liveTable : events,
  null
)
