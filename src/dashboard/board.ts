import { Effect, Schedule, Stream } from "effect"
import { watchSessions } from "../programs/observe/watch.ts"
import { listRecords, mendedRecord } from "../programs/records/damage.ts"
import { problemFrom, problemOf } from "./problem.ts"
import type { Board, BoardRepository, Damage, Problem } from "./protocol.ts"
import type { Workspace, Workspaces } from "./workspaces.ts"

type Part = Pick<Board, "sessions" | "jobs"> & Pick<BoardRepository, "corrupt" | "failure">

const polled = <A, E, R>(read: Effect.Effect<A, E, R>, everyMs: number) =>
  Stream.repeatEffectWithSchedule(read, Schedule.spaced(everyMs)).pipe(
    Stream.changesWith((a, b) => JSON.stringify(a) === JSON.stringify(b))
  )

const watchWorkspace = (repository: string, { jobs, services }: Workspace) => {
  const corrupt = Effect.flatMap(listRecords, ({ damaged }) =>
    Effect.forEach(damaged, (one) =>
      Effect.map(
        mendedRecord(one),
        (mended): Damage => ({
          ...problemFrom(one.error),
          session: one.id,
          // One that isn't garbled may be a later spex's, or only unreadable for now.
          cure: mended !== null ? "mend" : one.garbled ? "close" : null
        })
      )
    )
  )
  const summaries = Effect.map(jobs.list, (all) =>
    all.map(({ output: _, outputCut: __, request: { prompt, check, list, only, ...request }, ...job }) => ({
      ...job,
      // The board has the sessions that an import made already.
      ...(job.command === "import" && job.outcome?.result !== undefined && { outcome: { result: {} } }),
      request,
      repository
    }))
  )
  return Stream.zipLatestAll(watchSessions, polled(corrupt, 3000), polled(summaries, 150)).pipe(
    Stream.map(
      ([sessions, corrupt, jobs]): Part => ({
        sessions: sessions.map((session) => ({ ...session, repository })),
        jobs,
        corrupt,
        failure: null
      })
    ),
    Stream.provideContext(services)
  )
}

const slow: Problem = { tag: "Unreachable", message: "Its sessions are still being read." }

/** A repository that fails, or is slow to answer, keeps its last sessions and holds up no other. */
const partsOf = (workspaces: Workspaces, repository: Omit<BoardRepository, "corrupt" | "failure">) =>
  Stream.suspend(() => {
    let latest: Part = { sessions: [], jobs: [], corrupt: [], failure: slow }
    const parts = Effect.map(workspaces.open(repository), (workspace) =>
      watchWorkspace(repository.key, workspace)
    ).pipe(
      Stream.unwrap,
      Stream.catchAllCause((cause) => Stream.succeed({ ...latest, failure: problemOf(cause) })),
      Stream.repeat(Schedule.spaced("1 second")),
      Stream.tap((part) =>
        Effect.sync(() => {
          latest = part
        })
      )
    )
    return Stream.map(Stream.merge(parts, Stream.fromEffect(Effect.sleep("5 seconds"))), () => ({
      ...latest,
      repository
    }))
  })

/** One observer, which runs while anyone reads it. A slow reader skips to the latest board. */
export const observeBoard = (workspaces: Workspaces) =>
  polled(workspaces.list, 2000).pipe(
    Stream.flatMap(
      ({ repositories, unreadable }) =>
        Stream.map(
          Stream.zipLatestAll(...repositories.map((repository) => partsOf(workspaces, repository))),
          (parts): Board => ({
            project: parts[0]?.repository.name ?? "",
            failure: parts[0]?.failure ?? null,
            repositories: parts.map(({ repository, corrupt, failure }) => ({ ...repository, corrupt, failure })),
            sessions: parts.flatMap(({ sessions }) => sessions),
            jobs: parts.flatMap(({ jobs }) => jobs),
            corrupt: [...unreadable.map(problemFrom), ...parts.flatMap(({ corrupt }) => corrupt)]
          })
        ),
      { switch: true }
    ),
    Stream.map((board) => JSON.stringify(board)),
    Stream.changes,
    Stream.share({ capacity: 1, strategy: "sliding", replay: 1 })
  )
