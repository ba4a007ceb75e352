import { Effect } from "effect"
import { SetupFailed } from "../domain/errors/index.ts"
import { limits } from "../domain/limits.ts"
import type { Session } from "../domain/session.ts"
import { runFolder } from "../domain/state-paths.ts"
import { listPaths } from "../domain/work.ts"
import { Files, Git, Landing, Processes, Project, Reporter, SessionStore } from "../services/index.ts"
import { loadConfig } from "./config.ts"
import { harnessOf } from "./registry.ts"
import { materializeWorktree } from "./surface/materialize.ts"

/** Git fails on a worktree that another git is still adding or removing. */
export const oneAtATime = <A, E, R>(edit: Effect.Effect<A, E, R>) =>
  Effect.scoped(Effect.flatMap(SessionStore, (store) => Effect.zipRight(store.lock("worktrees", "10 minutes"), edit)))

/** Runs the user's own command in a tree. Gives the end of its output if it failed, and otherwise null. */
export const runCommand = (name: string, command: string, cwd: string) =>
  Effect.gen(function* () {
    const { progress, output: show } = yield* Reporter
    yield* progress(`Running ${name}: ${command}`)
    let output = ""
    const onOutput = (text: string) => {
      output = (output + text).slice(-limits.outputCharacters)
      return show(text)
    }
    const exitCode = yield* (yield* Processes).shell(command, { cwd, onOutput })
    if (output !== "" && !output.endsWith("\n")) yield* show("\n")
    return exitCode === 0 ? null : { command, exitCode, output }
  })

/** Gives a fresh checkout the ignored files and the submodules that it needs. `work` may hold submodule commits. */
export const furnish = (tree: string, work: Session | null) =>
  Effect.gen(function* () {
    const [landing, { notice, progress }] = yield* Effect.all([Landing, Reporter])
    yield* progress("Fetching submodules and copying ignored files")
    const skipped = yield* landing.furnish(tree, work)
    if (skipped.length > 0) yield* notice(`Not copied, as git would not ignore them there: ${listPaths(skipped)}.`)
  })

/** Written last, so that a preparation which was killed is not taken for a whole one. */
const readyMark = ({ id }: Session) =>
  Effect.map(Project, ({ stateDir }) => `${runFolder(stateDir, id)}/worktree-ready`)

export const isPrepared = (session: Session) =>
  Effect.flatMap(Effect.all([Files, readyMark(session)]), ([files, mark]) =>
    Effect.every([mark, `${session.worktree}/.git`], files.exists)
  )

export const prepareWorktree = Effect.fn("prepareWorktree")(function* (session: Session) {
  const [{ setup }, files, mark] = yield* Effect.all([loadConfig, Files, readyMark(session)])
  yield* files.remove(mark, mark)
  yield* (yield* Reporter).progress("Making the worktree")
  yield* oneAtATime((yield* Git).addWorktree(session))
  yield* materializeWorktree((yield* harnessOf(session)).surface, session.worktree)
  yield* furnish(session.worktree, null)
  const failed = setup === undefined ? null : yield* runCommand("setup", setup, session.worktree)
  if (failed !== null) yield* new SetupFailed(failed)
  yield* files.write(mark, "")
})

export const removeWorktree = (session: Session, head: string | null) =>
  Effect.flatMap(Git, (git) => oneAtATime(git.removeWorktree(session, head)))

/** For a worktree that no agent has worked in. */
export const discardWorktree = (session: Session) =>
  Effect.flatMap(Git, (git) => Effect.flatMap(git.heads([session]), ([head = null]) => removeWorktree(session, head)))
