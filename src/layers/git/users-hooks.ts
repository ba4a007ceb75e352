/** Running the main checkout's git hooks, whose scripts may call code that has landed unreviewed. */

import { join, resolve } from "node:path"
import { Effect } from "effect"
import { GitFailed } from "../../domain/errors/index.ts"
import { limits } from "../../domain/limits.ts"
import type { ConfineHook, OpenSandbox } from "../../services/index.ts"
import { neutralEnvironment } from "../node/environment.ts"
import { isProgram } from "../process/processes.ts"
import { runShell } from "../process/shell.ts"
import type { Repository } from "./repository.ts"
import { settingsIn } from "./user-settings.ts"

export const hooksFolderOf = ({ root, commonDir }: Repository) =>
  Effect.map(settingsIn(root), (user) => resolve(root, user.pathOf("core.hookspath") ?? join(commonDir, "hooks")))

/**
 * Bubblewrap leaves a process behind for ever if its parent is killed just as it starts. So the hook's whole process
 * group is ended with spex, as a check's is.
 */
const outputOf = (script: string, cwd: string) =>
  Effect.gen(function* () {
    let output = ""
    const onOutput = (text: string) =>
      Effect.sync(() => {
        output = (output + text).slice(-limits.outputCharacters)
      })
    const env = neutralEnvironment({ GIT_EDITOR: ":" })
    const exitCode = yield* runShell(script, { cwd, env, onOutput, endFamily: () => Effect.void })
    return { exitCode, output }
  })

export const runHook = ({ root }: Repository, command: string, sandbox: OpenSandbox) =>
  sandbox
    .confine(command, root, (script) => outputOf(script, root))
    .pipe(
      Effect.map(({ exitCode, output }) => {
        const advice = sandbox.advise(output)
        return { exitCode, output: advice === null ? output : `${output.trim()}\n${advice}` }
      }),
      Effect.mapError((error) => new GitFailed({ command: "hook", detail: error.message }))
    )

/** The hook's file and its sandbox. Null if there is no such hook, or it may run as git would run it. */
export const confinedHook = (repository: Repository, name: string, folder: string, confineHook: ConfineHook) =>
  Effect.gen(function* () {
    const file = join(yield* hooksFolderOf(repository), name)
    const sandbox = isProgram(file) ? yield* confineHook(name, folder) : null
    return sandbox && { file, sandbox }
  })
