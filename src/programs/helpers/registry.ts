import { Effect } from "effect"
import { NoControlChannel, RecordCorrupt, UnknownLauncher } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/session.ts"
import { type Channel, type Harness, Harnesses, processLiveness } from "../../services/index.ts"

export const harnessNamed = (id: string) =>
  Effect.flatMap(Harnesses, ({ rows }) => {
    const found = rows.find((row) => row.id === id)
    return found ? Effect.succeed(found) : new UnknownLauncher({ launcher: id, known: rows.map((row) => row.id) })
  })

export const unknownHarness = ({ id, launcher }: Session) =>
  new RecordCorrupt({
    file: `sessions/${id}.json`,
    detail: `it names the harness "${launcher.harness}", which this spex doesn't have`
  })

export const harnessOf = (session: Session) =>
  Effect.mapError(harnessNamed(session.launcher.harness), () => unknownHarness(session))

/** The row that each project surface is named after. Rows composed from it share that surface. */
export const surfaceRows = Effect.map(Harnesses, ({ rows }) => rows.filter((row) => row.id === row.surface.id))

/** Null unless the session is a thread that spex put on the shared server. */
export const channelOf = ({ runtime: { channel } }: Harness, session: Session): Channel | null =>
  "refusal" in channel || session.origin === "self-started" ? null : channel

export const selfStartedRefusal = "spex did not start this session, so it can only be driven from its own terminal."

export const requireChannel = (session: Session) =>
  Effect.flatMap(harnessOf(session), (harness) => {
    const channel = channelOf(harness, session)
    if (channel !== null) return Effect.succeed(channel)
    const own = harness.runtime.channel
    return new NoControlChannel({ refusal: "refusal" in own ? own.refusal : selfStartedRefusal })
  })

export const livenessOf = (session: Session) =>
  session.origin === "self-started"
    ? processLiveness(session)
    : harnessOf(session).pipe(
        Effect.flatMap(({ runtime }) => runtime.liveness(session)),
        Effect.orElseSucceed(() => "unknown" as const)
      )
