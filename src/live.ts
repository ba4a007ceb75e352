import { Context, Effect, Layer } from "effect"
import { registry } from "./harnesses/registry.ts"
import { AppServerLive } from "./layers/app-server/live.ts"
import { EventPlaneLive } from "./layers/event-plane.ts"
import { gateServices, type Place } from "./layers/gate.ts"
import { LandingLive } from "./layers/git/landing.ts"
import { add } from "./layers/live.ts"
import { PanesLive } from "./layers/panes.ts"
import { StraysLive } from "./layers/process/strays.ts"
import { CheckSandboxLive } from "./layers/sandbox.ts"
import { Harnesses } from "./services/index.ts"

/** Every live service, for the repository around `place.cwd`. */
export const liveServices = (place: Place) =>
  gateServices(place).pipe(
    add(PanesLive),
    add(LandingLive),
    add(CheckSandboxLive),
    add(StraysLive),
    add(EventPlaneLive),
    add(AppServerLive),
    Effect.map(Context.add(Harnesses, registry))
  )

export const liveAt = (place: Place) => Layer.effectContext(liveServices(place))

export type Services = Layer.Layer.Success<ReturnType<typeof liveAt>>
