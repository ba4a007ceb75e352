import { Effect } from "effect"
import { SetupFailed } from "../../../domain/errors/index.ts"
import { limits } from "../../../domain/limits.ts"
import type { Session } from "../../../domain/session.ts"
import { preparedMark } from "../../../domain/state-paths.ts"
import { sessionVariables } from "../../../domain/variables.ts"
import { listPaths } from "../../../domain/work.ts"
import { Files, Git, Landing, Processes, Project, Reporter } from "../../../services/index.ts"
import { commandsFor } from "../../helpers/config.ts"
import { harnessOf } from "../../helpers/registry.ts"
import { namesToSeal, sandboxForOwnScripts } from "../../helpers/sandbox.ts"
import { materializeWorktree } from "../../setup/helpers/materialize.ts"

/** Runs the user's own command in a tree, as `confined` if that is given. Gives the end of its output if it failed, and otherwise null. */
export const runCommand = (session: Session, name: string, command: string, cwd: string, confined = command) =>
  Effect.gen(function* () {
    const { progress, output: show } = yield* Reporter
    yield* progress(`Running ${name}: ${command}`)
    let output = ""
    const onOutput = (text: string) => {
      output = (output + text).slice(-limits.outputCharacters)
      return show(text)
    }
    const env = sessionVariables(session, (yield* Project).root)
    const exitCode = yield* (yield* Processes).shell(confined, { cwd, env, onOutput })
    if (output !== "" && !output.endsWith("\n")) yield* show("\n")
    return exitCode === 0 ? null : { command, exitCode, output }
  })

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

const runSetup = (session: Session, setup: string) =>
  Effect.gen(function* () {
    const tree = session.worktree
    const confine = yield* sandboxForOwnScripts(session, true)
    const access = yield* (yield* Git).commitAccess(session)
    const live = { folders: [tree], sealed: (yield* namesToSeal(session)).map((name) => `${tree}/${name}`) }
    const command = confine === null ? setup : yield* confine(setup, { tree, access, network: true, live })
    const failed = yield* runCommand(session, "setup", setup, tree, command)
    if (failed !== null) yield* new SetupFailed(failed)
  }).pipe(Effect.scoped)

export const prepareWorktree = Effect.fn("prepareWorktree")(function* (session: Session) {
  const [{ setup }, files, git, mark] = yield* Effect.all([commandsFor(session), Files, Git, markOf(session)])
  yield* files.remove(mark, mark)
  yield* (yield* Reporter).progress("Making the worktree")
  yield* git.addWorktree(session)
  yield* materializeWorktree((yield* harnessOf(session)).surface, session)
  const copiedAny = yield* furnish(session.worktree, null)
  if (setup !== null) yield* runSetup(session, setup)
  yield* git.finishSetup(session, { hasIgnoredFiles: copiedAny || setup !== null })
  yield* git.refresh(session)
  yield* files.write(mark, "")
})

/** For a worktree that no agent has worked in. */
export const discardWorktree = (session: Session) =>
  Effect.flatMap(Git, (git) =>
    Effect.flatMap(git.heads([session]), ([head = null]) => git.removeWorktree(session, head))
  )
