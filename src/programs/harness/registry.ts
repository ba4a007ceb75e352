import { Effect } from "effect"
import { RecordCorrupt, UnknownLauncher } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import type { SessionDriver } from "../../services/index.ts"
import { type Harness, Harnesses } from "../../services/index.ts"
import { selfStartedDriver } from "./self-started.ts"

export const harnessNamed = (id: SessionId) =>
  Effect.flatMap(Harnesses, ({ rows }) => {
    const found = rows.find((row) => row.id === id)
    return found ? Effect.succeed(found) : new UnknownLauncher({ launcher: id, known: rows.map((row) => row.id) })
  })

export const unknownHarness = ({ id, launcher }: Pick<Session, "id" | "launcher">) =>
  new RecordCorrupt({
    file: `sessions/${id}.json`,
    detail: `it names the harness "${launcher.harness}", which this spex doesn't have`
  })

export const harnessOf = (session: Pick<Session, "id" | "launcher">) =>
  Effect.mapError(harnessNamed(session.launcher.harness), () => unknownHarness(session))

/** One row for each project surface: the one with the surface's own id, or else the first that has the surface. */
export const surfaceRows = Effect.map(Harnesses, ({ rows }) =>
  rows.filter((row) => {
    const sharing = rows.filter(({ surface }) => surface.id === row.surface.id)
    return row === (sharing.find(({ id }) => id === row.surface.id) ?? sharing[0])
  })
)

export const surfaceNamed = (id: string) =>
  Effect.flatMap(surfaceRows, (rows) => {
    const found = rows.find(({ surface }) => surface.id === id)
    return found
      ? Effect.succeed(found)
      : new UnknownLauncher({ launcher: id, known: rows.map(({ surface }) => surface.id) })
  })

export const driverIn = (row: Harness, { origin }: Session): SessionDriver =>
  origin === "self-started" ? selfStartedDriver(row.surface) : row.driver

export const driverOf = (session: Session) => Effect.map(harnessOf(session), (row) => driverIn(row, session))

/** Fails with the reason if the session can't be sent to. */
export const controlOf = (session: Session) => Effect.flatMap(driverOf(session), ({ control }) => control)

export const livenessOf = (session: Session) =>
  driverOf(session).pipe(
    Effect.flatMap(({ liveness }) => liveness(session)),
    // The session's record names a harness that this spex doesn't have, which every listing reports.
    Effect.orElseSucceed(() => "unknown" as const)
  )

export const sharedServers = Effect.map(Harnesses, ({ rows }) => [
  ...new Set(rows.flatMap(({ driver }) => driver.server ?? []))
])
