/** Who decides whether a command is confined. Each way out of the sandbox is a setting of the user's, named here. */

import { Context, Effect, Record } from "effect"
import type { ProjectConfig } from "../../domain/config.ts"
import { sandboxSettingsOf } from "../../domain/config.ts"
import { lineToAdd } from "../../domain/sandbox/advice.ts"
import type { ConfineHook } from "../../services/index.ts"
import { Files, logFailure, Project, Sandbox, ToolCaches } from "../../services/index.ts"
import { hasLandedUnreviewed } from "../records/queue-files.ts"

export const pinSandbox = (config: ProjectConfig, how?: { readonly askAgain: boolean }) =>
  Effect.flatMap(Sandbox, ({ pin }) => pin(sandboxSettingsOf(config), how))

/**
 * For the main checkout's own git hooks. They may call any file there, so they are confined from the first landing that
 * nobody reviewed.
 */
export const hookConfinement = Effect.map(
  Effect.context<Sandbox | ToolCaches | Files | Project>(),
  (services): ConfineHook =>
    (name, folder) =>
      Effect.gen(function* () {
        if (!(yield* hasLandedUnreviewed)) return null
        const [sandbox, caches] = yield* Effect.all([Sandbox, ToolCaches])
        yield* Effect.addFinalizer(() => caches.remove(folder).pipe(logFailure("Removing a hook's folders")))
        const policy = yield* sandbox.policyFor({ worktree: folder, cwd: folder, launcher: null, isReviewers: false })
        if (policy.unconfined.includes(name)) return null
        // The hook finds its tools where the user has installed them.
        const variables = Record.filter(policy.variables, (_, variable) => variable === "SPEX_LOOPBACK_HOSTS")
        const { confine, advise } = yield* sandbox.open({ ...policy, variables }, { ownHome: true })
        const ownRights = `It ran in a sandbox, as work has landed unreviewed. To free it, add ${lineToAdd("unconfined", [name])}.`
        return { confine, advise: (output: string) => advise(output) && ownRights }
      }).pipe(Effect.provide(Context.pick(Sandbox, ToolCaches, Files, Project)(services)))
)
