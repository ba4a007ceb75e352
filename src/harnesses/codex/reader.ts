import { Effect } from "effect"
import type { NativeId } from "../../domain/ids.ts"
import type { Activity } from "../../domain/observation.ts"
import { AppServer, Processes } from "../../services/index.ts"
import type { ActivityPage, ThreadReader } from "./client/contract.ts"

export const command = ["codex"]

/**
 * The shared server, or while that is down a private one that reads the same saved threads. That one is the `codex` on
 * `PATH`, since a launcher's command can come from the repository and a read must run nothing that does.
 */
export const openReader = Effect.flatMap(AppServer, (server) =>
  Effect.orElse(
    Effect.map(server.connect, (reader: ThreadReader) => ({ reader, shared: true })),
    () =>
      Effect.flatMap(Processes, ({ resolve }) => resolve(command)).pipe(
        Effect.flatMap(server.temporary),
        Effect.map((reader: ThreadReader) => ({ reader, shared: false }))
      )
  )
)

export const pageSize = 100

/** The newest entries, oldest first: at most `most`, and only those after the one with the id `after`. */
export const latest = (reader: ThreadReader, threadId: NativeId, most: number, after: string | null = null) =>
  Effect.gen(function* () {
    const found: Array<Activity> = []
    let cursor: string | null = null
    do {
      // The first page is small, as a poll usually finds nothing new.
      const limit: number = cursor === null ? 4 : pageSize
      const page: ActivityPage = yield* reader.activities(threadId, { newestFirst: true, cursor, limit })
      for (const { activity } of page.entries) {
        if (activity.id === after || found.length >= most) return found.reverse()
        found.push(activity)
      }
      cursor = page.next
    } while (cursor !== null)
    return found.reverse()
  })
