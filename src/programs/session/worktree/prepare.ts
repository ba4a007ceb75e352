import { Effect } from "effect"
import type { Session } from "../../../domain/record/session.ts"
import type { Actor } from "../../../domain/record/standing.ts"
import { preparedFile } from "../../../domain/state-paths.ts"
import { listPaths } from "../../../domain/work.ts"
import {
  Files,
  logFailure,
  Project,
  policyOfSession,
  Reporter,
  SessionWork,
  ToolCaches,
  Worktrees
} from "../../../services/index.ts"
import { commandsFor } from "../../config/load.ts"
import { harnessOf } from "../../harness/registry.ts"
import { materializeWorktree } from "../../project-files/materialize.ts"
import { refreshGitFolder } from "../../records/refresh-git-folder.ts"
import { warmFromSetup } from "../../sandbox/warm-cache.ts"
import type { Occasion } from "./setup.ts"
import { requireUsersSettings, runSetup } from "./setup.ts"

/**
 * Gives a fresh checkout the ignored files and the submodules that it needs, and says whether it copied any such file.
 * `work` may hold submodule commits.
 */
export const addLocalFiles = (tree: string, work: Session | null) =>
  Effect.gen(function* () {
    const [worktrees, { notice, progress }] = yield* Effect.all([Worktrees, Reporter])
    yield* progress("Fetching submodules and copying ignored files")
    const { copied, skipped, tied } = yield* worktrees.addLocalFiles(tree, work)
    if (skipped.length > 0) yield* notice(`Not copied, as git would not ignore them there: ${listPaths(skipped)}.`)
    for (const folder of tied) {
      yield* notice(
        `Not copied: ${folder} has an editable install of the main checkout, and would run that code instead of this tree's. Make it in "setup".`
      )
    }
    return copied > 0
  })

const preparedFileOf = ({ id }: Session) => Effect.map(Project, ({ stateDir }) => preparedFile(stateDir, id))

export const wasPrepared = (session: Session) =>
  Effect.flatMap(Effect.all([Files, preparedFileOf(session)]), ([files, file]) => files.exists(file))

export const isPrepared = (session: Session) =>
  Effect.zipWith(
    wasPrepared(session),
    Effect.flatMap(Files, (files) => files.exists(`${session.worktree}/.git`)),
    (marked, present) => marked && present
  )

export const prepareWorktree = Effect.fn("prepareWorktree")(function* (
  session: Session,
  occasion: Occasion,
  by: Actor
) {
  const [commands, files, worktrees, file] = yield* Effect.all([
    commandsFor(session, by),
    Files,
    Worktrees,
    preparedFileOf(session)
  ])
  yield* files.remove(file, file)
  yield* (yield* Reporter).progress("Making the worktree")
  yield* worktrees.addWorktree(session)
  if (session.reviews === null) yield* (yield* ToolCaches).fill(session.worktree)
  const policy = yield* policyOfSession(session)
  yield* requireUsersSettings(session, occasion, policy)
  yield* materializeWorktree((yield* harnessOf(session)).surface, session)
  const copiedAny = yield* addLocalFiles(session.worktree, null)
  // None of the worker's code runs in a reviewer's tree, unless the reviewer runs it.
  const ranAny = session.reviews === null && (yield* runSetup(session, occasion, policy, commands))
  if (ranAny && commands.setup !== null && occasion !== "again")
    yield* warmFromSetup(session.worktree, session.baseCommit ?? "")
  yield* worktrees.finishSetup(session, { hasIgnoredFiles: copiedAny || ranAny })
  yield* worktrees.refresh(session)
  yield* files.write(file, "")
})

/** Gets a worktree ready for an agent that takes it over. The last one's sandbox did not guard this one's settings. */
export const refitWorktree = (session: Session) =>
  Effect.gen(function* () {
    yield* (yield* Worktrees).migrate(session)
    const [{ uncommitted }, ignored] = yield* Effect.flatMap(SessionWork, ({ work, ignoredWork }) =>
      Effect.all([work(session), ignoredWork(session)])
    )
    yield* requireUsersSettings(session, "again", yield* policyOfSession(session), [...uncommitted, ...ignored])
    yield* materializeWorktree((yield* harnessOf(session)).surface, session)
    yield* refreshGitFolder(session)
  })

/** Removes the worktree with its caches, and then the branch if it is at `head`. */
export const removeWorktree = (session: Session, head: string | null) =>
  Effect.gen(function* () {
    const removed = yield* (yield* Worktrees).removeWorktree(session, head)
    yield* (yield* ToolCaches).remove(session.worktree).pipe(logFailure("Removing a session's caches"))
    return removed
  })

/** For a worktree that no agent has worked in. */
export const discardWorktree = (session: Session) =>
  Effect.flatMap(SessionWork, (sessionWork) =>
    Effect.flatMap(sessionWork.heads([session]), ([head = null]) => removeWorktree(session, head))
  )
