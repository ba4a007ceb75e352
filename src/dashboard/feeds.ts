import { Effect, RcMap, Schedule, Stream } from "effect"
import type { SessionId } from "../domain/ids.ts"
import { clip } from "../domain/naming.ts"
import type { Activity } from "../domain/observation.ts"
import { follow, pulse } from "../programs/observe/activity.ts"
import { logFailure } from "../services/index.ts"
import { problemOf } from "./problem.ts"
import type { Feed } from "./protocol.ts"

const kept = 100
const longest = 4000

/** A command that was shown as running gives way to its result. */
const add = (entries: ReadonlyArray<Activity>, entry: Activity) =>
  [
    ...entries.filter(({ id }) => id !== entry.id && id !== `${entry.id}:started`),
    { ...entry, text: clip(entry.text, longest), detail: entry.detail && clip(entry.detail, longest) }
  ].slice(-kept)

const openFeed = (id: SessionId) =>
  Effect.gen(function* () {
    const feed: { -readonly [K in keyof Feed]: Feed[K] } = { entries: [], usage: null, failure: null }
    const started = yield* Effect.makeLatch()
    let counted: unknown = null

    const read = Stream.runForEachChunk(follow(id, kept), (entries) => {
      for (const entry of entries) feed.entries = add(feed.entries, entry)
      feed.failure = null
      return started.open
    }).pipe(
      Effect.catchAllCause((cause) => {
        feed.failure = problemOf(cause)
        return started.open
      })
    )
    const count = Effect.suspend(() => {
      if (counted === feed.entries) return Effect.void
      counted = feed.entries
      return Effect.map(pulse(id), ({ usage }) => {
        feed.usage = usage
      })
    })

    const every = (pause: number) => Effect.repeat(Schedule.spaced(pause))
    yield* Effect.forkScoped(read.pipe(every(3000), Effect.interruptible))
    yield* Effect.forkScoped(
      Effect.zipRight(started.await, count).pipe(logFailure("Reading token usage"), every(2000), Effect.interruptible)
    )
    return Effect.as(Effect.timeoutOption(started.await, "500 millis"), feed)
  })

/** One reader for each session that some tab is looking at. Tabs poll it, and so hold no connection open. */
export const makeFeeds = Effect.map(
  RcMap.make({ lookup: openFeed, idleTimeToLive: "5 seconds" }),
  (feeds) => (id: SessionId) => Effect.scoped(Effect.flatten(RcMap.get(feeds, id)))
)
