import { Effect } from "effect"
import type { Checkout, GitError } from "../../services/index.ts"
import { Locks, Project, SessionWork } from "../../services/index.ts"
import { live } from "../live.ts"
import { onFile } from "../node/disk.ts"
import { checkedOutIn } from "./commits.ts"
import { headsOf, landingStates } from "./heads.ts"
import { ignoredWork } from "./ignored.ts"
import { collect, fetchIfWhole, isCollected } from "./own-folder/collect.ts"
import { ownFolderOf } from "./own-folder/places.ts"
import { underGitLock } from "./session-lock.ts"
import { workOf } from "./work.ts"
import { isBeingRemoved } from "./worktree.ts"

export const SessionWorkLive = live(
  SessionWork,
  Effect.map(Effect.all([Project, Locks]), ([project, locks]) => {
    const exclusively = underGitLock(locks)
    const collectWork = (checkout: Checkout): Effect.Effect<void, GitError> =>
      Effect.gen(function* () {
        const folder = yield* onFile(checkout.worktree, () => ownFolderOf(project, checkout.worktree))
        if (folder === null || isBeingRemoved(project, checkout)) return
        if (checkout.origin === "self-started") {
          const { commit } = yield* checkedOutIn(project, checkout.worktree)
          if (commit !== null) yield* fetchIfWhole(project, folder, commit)
        } else if (!(yield* onFile(folder.gitDir, () => isCollected(project, checkout, folder)))) {
          yield* exclusively(
            checkout,
            Effect.suspend(() => (isBeingRemoved(project, checkout) ? Effect.void : collect(project, checkout, folder)))
          )
        }
      })

    return SessionWork.of({
      collect: collectWork,
      heads: (checkouts) => headsOf(project, checkouts),
      landingStates: (checkouts) => landingStates(project, checkouts),
      unresolved: (checkout, head, scope, paths) =>
        Effect.flatMap(
          Effect.promise(() => import("./preview.ts")),
          ({ unresolved }) => unresolved(project, checkout, head, scope, paths)
        ),
      work: (checkout) => Effect.zipRight(collectWork(checkout), workOf(project, checkout)),
      ignoredWork: (checkout) =>
        checkout.origin === "dispatched" ? ignoredWork(project, checkout) : Effect.succeed([])
    })
  })
)
