import { Effect } from "effect"
import { lineSplitter } from "./lines.ts"
import { endChild, exitCodeOf } from "./run.ts"
import { spawn } from "./spawn.ts"

export interface ChildOptions {
  readonly cwd: string
  readonly env?: NodeJS.ProcessEnv
  readonly input?: string
  /** It gets a process group of its own, and goes on when we are interrupted or killed. */
  readonly independent?: boolean
  readonly onLine: (line: string) => void
}

/** Runs a script with this Node, passing on each line that it prints. Gives its exit code and the end of its stderr. */
export const runScript = (args: ReadonlyArray<string>, { cwd, env, input, independent, onLine }: ChildOptions) =>
  Effect.async<{ readonly exitCode: number; readonly stderr: string }, Error>((resume) => {
    const child = spawn(process.execPath, args, { cwd, env, detached: independent })
    let stderr = ""
    child.on("error", (error) => resume(Effect.fail(error)))
    child.on("close", (code, signal) => resume(Effect.succeed({ exitCode: exitCodeOf(code, signal), stderr })))
    child.stdout.on("data", lineSplitter(onLine))
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-2000)
    })
    const handedOver = new Promise<void>((done) => child.stdin.on("error", () => done()).end(input, done))
    return independent ? Effect.promise(() => handedOver) : endChild(child)
  })
