import { Effect } from "effect"
import type { Session } from "../../../domain/session.ts"
import { preparedMark } from "../../../domain/state-paths.ts"
import { listPaths } from "../../../domain/work.ts"
import {
  Files,
  Git,
  Landing,
  logFailure,
  Project,
  policyOfSession,
  Reporter,
  ToolCaches
} from "../../../services/index.ts"
import { commandsFor } from "../../helpers/config.ts"
import { harnessOf } from "../../helpers/registry.ts"
import { warmFromSetup } from "../../helpers/warm-cache.ts"
import { materializeWorktree } from "../../setup/helpers/materialize.ts"
import type { Occasion } from "./setup.ts"
import { requireUsersSettings, runSetup } from "./setup.ts"

/**
 * Gives a fresh checkout the ignored files and the submodules that it needs, and says whether it copied any such file.
 * `work` may hold submodule commits.
 */
export const furnish = (tree: string, work: Session | null) =>
  Effect.gen(function* () {
    const [landing, { notice, progress }] = yield* Effect.all([Landing, Reporter])
    yield* progress("Fetching submodules and copying ignored files")
    const { copied, skipped, tied } = yield* landing.furnish(tree, work)
    if (skipped.length > 0) yield* notice(`Not copied, as git would not ignore them there: ${listPaths(skipped)}.`)
    for (const folder of tied) {
      yield* notice(
        `Not copied: ${folder} has an editable install of the main checkout, and would run that code instead of this tree's. Make it in "setup".`
      )
    }
    return copied > 0
  })

const markOf = ({ id }: Session) => Effect.map(Project, ({ stateDir }) => preparedMark(stateDir, id))

export const wasPrepared = (session: Session) =>
  Effect.flatMap(Effect.all([Files, markOf(session)]), ([files, mark]) => files.exists(mark))

export const isPrepared = (session: Session) =>
  Effect.zipWith(
    wasPrepared(session),
    Effect.flatMap(Files, (files) => files.exists(`${session.worktree}/.git`)),
    (marked, present) => marked && present
  )

export const prepareWorktree = Effect.fn("prepareWorktree")(function* (session: Session, occasion: Occasion) {
  const [{ setup }, files, git, mark] = yield* Effect.all([commandsFor(session), Files, Git, markOf(session)])
  yield* files.remove(mark, mark)
  yield* (yield* Reporter).progress("Making the worktree")
  yield* git.addWorktree(session)
  yield* (yield* ToolCaches).fill(session.worktree)
  const policy = yield* policyOfSession(session)
  yield* requireUsersSettings(session, occasion, policy)
  yield* materializeWorktree((yield* harnessOf(session)).surface, session)
  const copiedAny = yield* furnish(session.worktree, null)
  const ranAny = yield* runSetup(session, occasion, policy, setup)
  if (setup !== null && occasion !== "again") yield* warmFromSetup(session.worktree, session.baseCommit ?? "")
  yield* git.finishSetup(session, { hasIgnoredFiles: copiedAny || ranAny })
  yield* git.refresh(session)
  yield* files.write(mark, "")
})

/** Removes the worktree with its caches, and then the branch if it is at `head`. */
export const removeWorktree = (session: Session, head: string | null) =>
  Effect.gen(function* () {
    const removed = yield* (yield* Git).removeWorktree(session, head)
    yield* (yield* ToolCaches).remove(session.worktree).pipe(logFailure("Removing a session's caches"))
    return removed
  })

/** For a worktree that no agent has worked in. */
export const discardWorktree = (session: Session) =>
  Effect.flatMap(Git, (git) => Effect.flatMap(git.heads([session]), ([head = null]) => removeWorktree(session, head)))
