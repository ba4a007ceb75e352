import { Effect } from "effect"
import { keepErrors, withChild } from "./child.ts"

export interface Ran {
  readonly exitCode: number
  readonly stdout: string
  readonly stderr: string
}

export interface RunOptions {
  readonly cwd?: string
  readonly env?: NodeJS.ProcessEnv
  readonly input?: string
  /** `latin1` carries bytes through unchanged, for paths that go straight back to the program. */
  readonly encoding?: "utf8" | "latin1"
}

/** Runs a program to its end. It fails only if the program can't start. */
export const run = (argv: ReadonlyArray<string>, { cwd, env, input, encoding = "utf8" }: RunOptions = {}) =>
  withChild(argv, { cwd, env, stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"] }, (child) => {
    const stderr = keepErrors(child)
    let stdout = ""
    child.process.stdout?.setEncoding(encoding).on("data", (text: string) => {
      stdout += text
    })
    child.process.stdin?.end(input, encoding)
    return Effect.map(child.closed, (exitCode): Ran => ({ exitCode, stdout, stderr: stderr() }))
  })
