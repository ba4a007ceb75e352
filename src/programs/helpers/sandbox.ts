/** The checks' sandbox, for whatever else may run a worker's code. */

import { Effect } from "effect"
import { topFolder } from "../../domain/naming.ts"
import type { Session } from "../../domain/session.ts"
import { CheckSandbox, Unattended } from "../../services/index.ts"
import { hasLandedUnreviewed } from "./queue-files.ts"
import { harnessOf } from "./registry.ts"

export const findBubblewrap = (session: Pick<Session, "id" | "launcher">) =>
  Effect.gen(function* () {
    const { bundledBubblewrap } = yield* harnessOf(session)
    return yield* (yield* CheckSandbox).find(
      bundledBubblewrap ? yield* bundledBubblewrap(session.launcher.command) : []
    )
  })

/**
 * A sandbox for the repository's own scripts, for an unattended session once any work has landed unreviewed. Null while
 * the scripts can be taken for the user's own.
 */
export const sandboxForOwnScripts = (session: Session, isLaunch = false) =>
  Effect.gen(function* () {
    const isUnattended = (yield* Unattended) || (isLaunch && session.finish !== null)
    if (!isUnattended || !(yield* hasLandedUnreviewed)) return null
    return yield* (yield* CheckSandbox).open(yield* findBubblewrap(session), { ports: null, onPort: () => Effect.void })
  })

/** Git and the session's agent take settings from these names, in any folder that they work in, and run outside any sandbox. */
export const namesToSeal = (session: Session) =>
  Effect.map(harnessOf(session), ({ surface }) => [
    ".git",
    topFolder(surface.hooksFile),
    ...(surface.programSettings ?? [])
  ])
