import { fileURLToPath } from "node:url"
import { liveAt } from "./live.ts"

export * from "./domain/errors/index.ts"
export type * from "./domain/observation.ts"
export type { Launcher, Liveness, Proposal, Session, Status, TimelineEvent } from "./domain/session.ts"
export type { SessionView } from "./domain/view.ts"
export type { Services } from "./live.ts"
export { type Closed, close } from "./programs/close.ts"
export { declare } from "./programs/declare.ts"
export { deliver } from "./programs/deliver.ts"
export { handleHook } from "./programs/hooks/handle.ts"
export { init } from "./programs/init.ts"
export { type LaunchRequest, launch } from "./programs/launch.ts"
export { resume, resumeAll } from "./programs/resume.ts"
export { serverStatus, stopServer } from "./programs/server.ts"
export { conversation, findSession, listSessions, showSession } from "./programs/sessions.ts"
export { stop } from "./programs/stop.ts"
export { waitFor } from "./programs/wait.ts"
export * from "./services/index.ts"

/** Every live service, for the repository around `cwd`. Hooks and launches run this package's own binary. */
export const SpexLive = (cwd: string) => liveAt({ cwd, entry: fileURLToPath(new URL("../spex.cjs", import.meta.url)) })
