import type { Context } from "effect"
import { Effect } from "effect"
import { GitFailed } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import type { Checkout, Locks } from "../../services/index.ts"

/** Hooks and readers hold no ticket, so whatever moves a session's branch or changes its git folder takes this lock. */
export const underGitLock =
  (locks: Context.Tag.Service<Locks>) =>
  <A, E>({ id }: Checkout, change: Effect.Effect<A, E>) =>
    locks.lock(`git-${shortId(id)}`, "10 minutes").pipe(
      Effect.mapError((cause) => new GitFailed({ command: "fetch", detail: cause.summary, cause })),
      Effect.zipRight(change),
      Effect.scoped
    )
