import { type Context, Effect, Layer } from "effect"
import { registry } from "./harnesses/registry.ts"
import { AgentHostLive } from "./layers/agent-host.ts"
import { AppServerLive } from "./layers/app-server/live.ts"
import { EventPlaneLive } from "./layers/event-plane.ts"
import { ForgeLive } from "./layers/forge/live.ts"
import { gateServices, type Place } from "./layers/gate.ts"
import { DiffsLive, GitSettingsLive, LandingLive } from "./layers/git/landing.ts"
import { RemotesLive } from "./layers/git/remote/live.ts"
import { SavedWorkLive } from "./layers/git/saved-work-live.ts"
import { ImagesLive } from "./layers/images.ts"
import { add, live } from "./layers/live.ts"
import { PanesLive } from "./layers/panes.ts"
import { PortsLive } from "./layers/ports.ts"
import { StraysLive } from "./layers/process/strays.ts"
import { SandboxLive } from "./layers/sandbox/live.ts"
import { ToolCachesLive } from "./layers/sandbox/tool-folders.ts"
import { ArchiveLive } from "./layers/store/archive.ts"
import { StoreRepairLive } from "./layers/store/live.ts"
import { makeAgentReports } from "./programs/hooks/agent-reports.ts"
import { AgentReports, type FailureLog, Harnesses } from "./services/index.ts"

/** Every live service, for the repository around `place.cwd`. One that is in `swapped` is used instead of its own. */
export const liveServices = (place: Place, swapped?: Context.Context<never>) =>
  gateServices(place, swapped).pipe(
    add(PanesLive),
    add(ArchiveLive),
    add(StoreRepairLive),
    add(LandingLive),
    add(DiffsLive),
    add(GitSettingsLive),
    add(SavedWorkLive),
    add(RemotesLive),
    add(ForgeLive),
    add(ImagesLive),
    add(PortsLive),
    add(StraysLive),
    add(AgentHostLive),
    add(EventPlaneLive),
    add(AppServerLive),
    add(live(Harnesses, Effect.succeed(registry))),
    add(live(AgentReports, makeAgentReports)),
    add(SandboxLive),
    add(ToolCachesLive)
  )

export type Services =
  Effect.Effect.Success<ReturnType<typeof liveServices>> extends Context.Context<infer All>
    ? Exclude<All, FailureLog>
    : never

export const liveAt = <E = never, R = never>(place: Place, swap: Layer.Layer<never, E, R> = Layer.empty) =>
  Layer.scopedContext(Effect.flatMap(Layer.build(swap), (swapped) => liveServices(place, swapped)))
