import { Effect } from "effect"
import type { Liveness, Session } from "../domain/session.ts"
import { ProcessProbe } from "./process-probe.ts"

const livenessOf = { alive: "online", dead: "offline", unproven: "unknown" } as const

/** Online exactly while the session's own process is proven to run. */
export const processLiveness = ({ process, stopped }: Session): Effect.Effect<Liveness, never, ProcessProbe> => {
  if (stopped) return Effect.succeed("offline")
  if (process === null) return Effect.succeed("unknown")
  return Effect.flatMap(ProcessProbe, (probe) => Effect.map(probe.verify(process), (verdict) => livenessOf[verdict]))
}
