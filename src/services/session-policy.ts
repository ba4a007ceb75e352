/** Steps that both the programs and the drivers take with a session's sandbox policy. */

import { Effect } from "effect"
import type { Session } from "../domain/record/session.ts"
import type { SandboxPolicy } from "../domain/sandbox/policy.ts"
import { Sandbox } from "./sandbox.ts"
import { workingFolder } from "./working-folder.ts"

export const policyOfSession = (session: Pick<Session, "worktree" | "cwd" | "launcher" | "reviews">) =>
  Effect.flatMap(Effect.all([Sandbox, workingFolder(session)]), ([{ policyFor }, cwd]) =>
    policyFor({ worktree: session.worktree, cwd, launcher: session.launcher, isReviewers: session.reviews !== null })
  )

/** Readies the agent's settings for spex's own sandbox, in a tree where it may be working. `wait` passes some time. */
export const reserveAgentSettings = <E, R>(
  { agentSettings }: SandboxPolicy,
  wait: (path: string) => Effect.Effect<unknown, E, R>
) =>
  Effect.flatMap(Sandbox, ({ reserve }) =>
    Effect.forEach(agentSettings, (path) =>
      Effect.gen(function* () {
        while (!(yield* reserve(path))) yield* wait(path)
      })
    )
  )
