import { Layer } from "effect"
import { HarnessesLive } from "./harnesses/registry.ts"
import { AppServerLive } from "./layers/app-server/live.ts"
import { EventPlaneLive } from "./layers/event-plane.ts"
import { GateLive, type Place } from "./layers/gate.ts"
import { LandingLive } from "./layers/git/landing.ts"
import { PanesLive } from "./layers/panes.ts"
import { StraysLive } from "./layers/process/strays.ts"

/** Every live service, for the repository around `place.cwd`. */
export const liveAt = (place: Place) =>
  HarnessesLive.pipe(
    Layer.provideMerge(AppServerLive),
    Layer.provideMerge(EventPlaneLive),
    Layer.provideMerge(StraysLive),
    Layer.provideMerge(LandingLive),
    Layer.provideMerge(PanesLive),
    Layer.provideMerge(GateLive(place))
  )

export type Services = Layer.Layer.Success<ReturnType<typeof liveAt>>
