import { Effect, Schedule, Stream } from "effect"
import type { SessionView } from "../domain/view.ts"
import { watchSessions } from "../programs/watch.ts"
import { Git, Project, SessionStore } from "../services/index.ts"
import { problemOf } from "./problem.ts"
import type { Board, Problem } from "./protocol.ts"

/** A record keeps its last landing for good. On the board, a session that has committed since then is not landed. */
const makeLandingCheck = Effect.gen(function* () {
  const [store, git] = yield* Effect.all([SessionStore, Git])
  const verdicts = new Map<string, { readonly updatedAt: string; readonly stands: boolean }>()
  return (view: SessionView) =>
    Effect.gen(function* () {
      const { id, updatedAt, landed } = view
      if (landed === null) return view
      if (verdicts.get(id)?.updatedAt !== updatedAt) {
        const session = yield* store.read(id)
        verdicts.set(id, { updatedAt, stands: (yield* git.head(session)) === session.landed?.head })
      }
      return verdicts.get(id)?.stands ? view : { ...view, landed: null }
    }).pipe(Effect.orElseSucceed(() => view))
})

/** One observer, which runs while anyone reads it. A slow reader skips to the latest board. */
export const observeBoard = Effect.gen(function* () {
  const [{ root }, store] = yield* Effect.all([Project, SessionStore])
  const project = root.slice(root.lastIndexOf("/") + 1)

  const corrupt = Stream.repeatEffectWithSchedule(store.list, Schedule.spaced("3 seconds")).pipe(
    Stream.map((listing) => listing.corrupt.map(({ _tag, message }): Problem => ({ tag: _tag, message })))
  )
  const current = Stream.mapEffect(watchSessions, Effect.forEach(yield* makeLandingCheck))
  let latest: ReadonlyArray<SessionView> = []
  const boards = Stream.zipLatestWith(current, corrupt, (sessions, corrupt): Board => {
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
