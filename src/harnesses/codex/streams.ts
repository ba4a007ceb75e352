import { Chunk, Effect, Option, Schedule, Stream } from "effect"
import type { Activity } from "../../domain/observation.ts"
import type { Session } from "../../domain/record/session.ts"
import { type Activities, AppServer, SessionStore } from "../../services/index.ts"
import type { ThreadReader } from "./client/contract.ts"
import { latest, openReader, pageSize } from "./reader.ts"

const pollMs = 200

export const history = ({ agent: { nativeId } }: Session): Activities =>
  nativeId === null
    ? Stream.empty
    : Stream.unwrapScoped(
        Effect.gen(function* () {
          const { reader } = yield* openReader
          yield* reader.summary(nativeId)
          return Stream.paginateChunkEffect(null, (cursor: string | null) =>
            Effect.map(
              reader.activities(nativeId, { newestFirst: false, cursor, limit: pageSize }),
              ({ entries, next }) =>
                [Chunk.fromIterable(entries.map(({ activity }) => activity)), Option.fromNullable(next)] as const
            )
          )
        })
      )

/** Polls the saved thread, so following also works while the thread is unloaded or runs in another process. */
export const follow = ({ id }: Session, backlog: number): Activities =>
  Stream.suspend(() => {
    let last: { readonly id: string | null } | null = null
    let running = new Set<string>()

    const news = (reader: ThreadReader) =>
      Effect.gen(function* () {
        const {
          agent: { nativeId }
        } = yield* (yield* SessionStore).read(id)
        if (nativeId === null) return []
        const commands = yield* reader.runningCommands(nativeId)
        const most = last === null ? Math.max(backlog, 1) : Number.POSITIVE_INFINITY
        const saved = yield* latest(reader, nativeId, most, last?.id)
        const begun = commands.filter((one) => !running.has(one.id) && !saved.some((ended) => ended.id === one.id))
        const shown = last === null && backlog === 0 ? [] : saved
        last = { id: saved.at(-1)?.id ?? last?.id ?? null }
        running = new Set(commands.map((one) => one.id))
        return [...shown, ...begun.map((one): Activity => ({ ...one, id: `${one.id}:started` }))]
      })

    /** This stream ends when the shared server goes or comes back, so that the right server is read next. */
    const overOneConnection = Stream.unwrapScoped(
      Effect.gen(function* () {
        const { reader, shared } = yield* openReader
        const server = yield* AppServer
        const stillBest = shared ? Effect.succeed(true) : Effect.isFailure(Effect.scoped(server.connect))
        return Stream.repeatEffectWithSchedule(
          news(reader),
          Schedule.spaced(pollMs).pipe(Schedule.whileInputEffect(() => stillBest))
        )
      })
    ).pipe(Stream.catchTag("SocketRefused", () => Stream.drain(Stream.fromEffect(Effect.sleep(pollMs)))))

    return overOneConnection.pipe(
      Stream.forever,
      Stream.flattenIterables,
      Stream.catchTag("UnknownSession", () => Stream.empty)
    )
  })
