import type { ChildProcess } from "node:child_process"
import { constants } from "node:os"
import { Effect } from "effect"
import { spawn } from "./spawn.ts"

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

/** A signal reads as a shell reports it. */
export const exitCodeOf = (code: number | null, signal: NodeJS.Signals | null) =>
  code ?? 128 + (signal === null ? 0 : constants.signals[signal])

/** Signals a child of ours, and returns once it has ended. */
export const endChild = (child: ChildProcess, signal: NodeJS.Signals = "SIGTERM") =>
  Effect.async<void>((resume) => {
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return resume(Effect.void)
    child.once("exit", () => resume(Effect.void)).kill(signal)
  })

/** Runs a program to its end, with no shell. It fails only if the program can't start. */
export const run = ([program = "", ...args]: ReadonlyArray<string>, options: RunOptions = {}) =>
  Effect.async<Ran, Error>((resume) => {
    const { cwd, env, input, encoding = "utf8" } = options
    const child = spawn(program, args, { cwd, env, stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"] })
    const out = { stdout: "", stderr: "" }
    child.stdout?.setEncoding(encoding).on("data", (text: string) => {
      out.stdout += text
    })
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      out.stderr += text
    })
    // A program that exits without reading its input reports that through its exit code.
    child.stdin?.on("error", () => {}).end(input, encoding)
    child.on("error", (error) => resume(Effect.fail(error)))
    child.on("close", (code, signal) => resume(Effect.succeed({ exitCode: exitCodeOf(code, signal), ...out })))
    return endChild(child)
  })
