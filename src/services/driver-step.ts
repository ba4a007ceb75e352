import type { Effect } from "effect"
import type { AgentHost } from "./agent-host.ts"
import type { AgentReports } from "./agent-reports.ts"
import type { AppServer } from "./app-server.ts"
import type { EventPlane } from "./event-plane.ts"
import type { Files } from "./files.ts"
import type { Git } from "./git.ts"
import type { HookPlane } from "./hook-plane.ts"
import type { Images } from "./images.ts"
import type { Locks } from "./locks.ts"
import type { Panes } from "./panes.ts"
import type { ProcessProbe } from "./process-probe.ts"
import type { Processes } from "./processes.ts"
import type { Installation, Project } from "./project.ts"
import type { Sandbox } from "./sandbox.ts"
import type { SessionStore } from "./session-store.ts"
import type { Strays } from "./strays.ts"
import type { Supervisor } from "./supervisor.ts"

/** What a row's code may use. */
export type DriverServices =
  | AgentHost
  | AgentReports
  | AppServer
  | EventPlane
  | Files
  | Git
  | HookPlane
  | Images
  | Locks
  | Installation
  | Panes
  | Processes
  | ProcessProbe
  | Project
  | Sandbox
  | SessionStore
  | Strays
  | Supervisor

export type Step<A, E = never, R = never> = Effect.Effect<A, E, DriverServices | R>
