import { Effect, Schedule, Stream } from "effect"
import type { SessionView } from "../domain/view.ts"
import { listRecords } from "../programs/helpers/damage.ts"
import { watchSessions } from "../programs/observe/watch.ts"
import { Project } from "../services/index.ts"
import { problemOf } from "./problem.ts"
import type { Board, Problem } from "./protocol.ts"

/** One observer, which runs while anyone reads it. A slow reader skips to the latest board. */
export const observeBoard = Effect.gen(function* () {
  const { root } = yield* Project
  const project = root.slice(root.lastIndexOf("/") + 1)

  const corrupt = Stream.repeatEffectWithSchedule(listRecords, Schedule.spaced("3 seconds")).pipe(
    Stream.map(({ damaged }) => damaged.map(({ error }): Problem => ({ tag: error._tag, message: error.message })))
  )
  let latest: ReadonlyArray<SessionView> = []
  const boards = Stream.zipLatestWith(watchSessions, corrupt, (sessions, corrupt): Board => {
    latest = sessions
    return { project, sessions, corrupt, failure: null }
  })

  return yield* boards.pipe(
    Stream.catchAllCause((cause) =>
      Stream.succeed<Board>({ project, sessions: latest, corrupt: [], failure: problemOf(cause) })
    ),
    Stream.repeat(Schedule.spaced("1 second")),
    Stream.map((board) => JSON.stringify(board)),
    Stream.changes,
    Stream.share({ capacity: 1, strategy: "sliding", replay: 1 })
  )
})
