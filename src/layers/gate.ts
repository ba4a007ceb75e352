import { Context, Effect } from "effect"
import { FailureLogLive } from "./failure-log.ts"
import { FilesLive } from "./files.ts"
import { GitLive } from "./git/live.ts"
import { SessionWorkLive } from "./git/session-work-live.ts"
import { WorktreesLive } from "./git/worktrees-live.ts"
import { HookPlaneLive } from "./hook-plane/live.ts"
import { InstallationLive } from "./installation.ts"
import { add } from "./live.ts"
import { NotifierLive } from "./notifier.ts"
import { ProcessProbeLive } from "./process/probe.ts"
import { ProcessesLive } from "./process/processes.ts"
import { ProjectLive } from "./project.ts"
import { LocksLive, SessionStoreLive } from "./store/live.ts"
import { SupervisorLive } from "./supervisor.ts"

export interface Place {
  /** Any folder of the repository. */
  readonly cwd: string
  /** The `spex` binary's file, which hooks and launches run. */
  readonly entry: string
  /** Take a submodule as a project of its own, even if it isn't set up yet. */
  readonly innermost?: boolean
}

/** The live services that a hook gets. Nothing here connects to anything. */
export const gateServices = ({ cwd, entry, innermost }: Place, swapped = Context.empty()) =>
  Effect.succeed(swapped).pipe(
    add(InstallationLive(entry)),
    add(ProjectLive(cwd, innermost)),
    add(ProcessProbeLive),
    add(SessionStoreLive),
    add(LocksLive),
    add(ProcessesLive),
    add(NotifierLive),
    add(HookPlaneLive),
    add(FailureLogLive),
    add(SupervisorLive),
    add(GitLive),
    add(WorktreesLive),
    add(SessionWorkLive),
    add(FilesLive)
  )
