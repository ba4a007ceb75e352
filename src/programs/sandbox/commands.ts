/** Running the user's own commands in a tree that spex has made. */

import { Effect } from "effect"
import { withinMinutes } from "../../domain/awake-time.ts"
import { failedDownloadIn } from "../../domain/download-trouble.ts"
import type { FailedCommand } from "../../domain/errors/index.ts"
import { DownloadFailed, endingOf } from "../../domain/errors/index.ts"
import { limits } from "../../domain/limits.ts"
import { shellWord } from "../../domain/naming.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import type { OpenSandbox } from "../../services/index.ts"
import { Files, GitSettings, Processes, Project, Reporter } from "../../services/index.ts"

export interface Command {
  readonly name: string
  /** As the user wrote it. */
  readonly text: string
  readonly script?: string
  /** How long it may run. */
  readonly minutes: number
}

/** Some tools colour their output even in a pipe. Escaped like any other control code, that would be hard to read. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
const colourCodes = /\x1b\[[\d;]*m/g

/** Gives the end of the command's output if it failed, and otherwise null. */
export const runCommand = (
  { name, text, script = text, minutes }: Command,
  cwd: string,
  env: Readonly<Record<string, string>>,
  sandbox: OpenSandbox
) =>
  Effect.gen(function* () {
    const { progress, output: show } = yield* Reporter
    yield* progress(`Running ${name}: ${text}`)
    const { shell } = yield* Processes
    let output = ""
    const onOutput = (printed: string) => {
      const piece = printed.replace(colourCodes, "")
      output = (output + piece).slice(-limits.outputCharacters)
      return show(piece)
    }
    const exitCode = yield* sandbox
      .confine(script, cwd, (confined) => {
        // What a sandbox said as it failed to start is not the command's output.
        output = ""
        return shell(confined, { cwd, env, onOutput })
      })
      .pipe(withinMinutes(minutes, () => Effect.succeed(null)))
    if (output !== "" && !output.endsWith("\n")) yield* show("\n")
    if (exitCode === 0) return null
    const advice = sandbox.advise(output)
    const line = advice === null ? failedDownloadIn(output) : null
    const failed: FailedCommand = {
      command: text,
      output,
      advice,
      // 124 is what `timeout` gives.
      ...(exitCode === null ? { exitCode: 124, cutOffAfterMinutes: minutes } : { exitCode }),
      ...(line !== null && { cause: new DownloadFailed({ line }) })
    }
    return failed
  })

/**
 * What runs the user's `post-checkout` hook, as `git worktree add` would. Null if they have none. Such a hook often
 * copies files from the main checkout, so git is made to name the user's repository as the tree's.
 */
export const checkoutHook = ({ writable: [gitDir] }: SandboxPolicy, minutes: number) =>
  Effect.gen(function* () {
    const hook = `${yield* (yield* GitSettings).hooksFolder}/post-checkout`
    if (!(yield* (yield* Files).exists(hook))) return null
    const places = `GIT_COMMON_DIR=${shellWord((yield* Project).commonDir)} GIT_OBJECT_DIRECTORY=${shellWord(`${gitDir}/objects`)}`
    const settings = [`lfs.storage=${gitDir}/lfs`, "advice.ignoredHook=false"]
      .map((one) => `-c ${shellWord(one)}`)
      .join(" ")
    const run = `git ${settings} hook run --ignore-missing post-checkout -- "$(echo "$head" | tr 1-9a-f 0)" "$head" 1`
    return {
      name: "post-checkout",
      text: hook,
      minutes,
      script: `head=$(git rev-parse HEAD) && ${places} ${run}`
    } satisfies Command
  })

/** As with git, the tree stays if the hook fails. */
export const runCheckoutHook = (
  hook: Command,
  policy: SandboxPolicy,
  env: Readonly<Record<string, string>>,
  sandbox: OpenSandbox
) =>
  Effect.gen(function* () {
    const failed = yield* runCommand(hook, policy.tree, env, sandbox)
    if (failed === null) return
    const ended = `Your post-checkout hook ${endingOf(failed)}, so the tree may lack what it makes.`
    yield* (yield* Reporter).notice(failed.advice === null ? ended : `${ended} ${failed.advice}`)
  })
