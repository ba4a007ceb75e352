/** The one place that starts a process. */

import type { ChildProcess, SpawnOptions } from "node:child_process"
import { constants } from "node:os"
import { Effect } from "effect"

export interface Child {
  readonly process: ChildProcess
  /** The child's exit code, once it has exited. A signal reads as a shell reports it. */
  readonly exited: Effect.Effect<number>
  /** The exit code, once the child's output has ended too. */
  readonly closed: Effect.Effect<number>
  /** Sends SIGTERM, then SIGKILL if that is ignored, and returns once it has exited. */
  readonly end: Effect.Effect<void>
}

const graceMs = 3000

const exitCodeAt = (child: ChildProcess, event: "exit" | "close") => {
  const code = new Promise<number>((resolve) =>
    child.once(event, (status: number | null, signal: NodeJS.Signals | null) =>
      resolve(status ?? 128 + (signal === null ? 0 : constants.signals[signal]))
    )
  )
  return Effect.promise(() => code)
}

const watched = (child: ChildProcess): Child => {
  const exited = exitCodeAt(child, "exit")
  const end = Effect.suspend(() => {
    if (child.exitCode !== null || child.signalCode !== null) return Effect.void
    child.kill("SIGTERM")
    const lastResort = setTimeout(() => child.kill("SIGKILL"), graceMs)
    return Effect.map(exited, () => clearTimeout(lastResort))
  })
  // A program that exits without reading its input reports that through its exit code.
  child.stdin?.on("error", () => {})
  return { process: child, exited, closed: exitCodeAt(child, "close"), end }
}

/**
 * Starts a program, with no shell. The caller ends it. Node's module is loaded on first use, as most hooks start no
 * process and it would cost them a tenth of their time.
 */
export const startChild = ([program = "", ...args]: ReadonlyArray<string>, options: SpawnOptions) =>
  Effect.flatMap(
    Effect.try({
      try: () => process.getBuiltinModule("node:child_process").spawn(program, args, options),
      catch: (error) => (error instanceof Error ? error : new Error(String(error)))
    }),
    (child) =>
      child.pid === undefined
        ? Effect.async<never, Error>((resume) => void child.once("error", (error) => resume(Effect.fail(error))))
        : Effect.succeed(watched(child.on("error", () => {})))
  )

/** Starts a program, and ends it if it is still running once `use` has ended or been interrupted. */
export const withChild = <A, E, R>(
  argv: ReadonlyArray<string>,
  options: SpawnOptions,
  use: (child: Child) => Effect.Effect<A, E, R>
) => Effect.acquireUseRelease(startChild(argv, options), use, ({ end }) => end)

/** Starts keeping the last of what a child writes on standard error, and gives a way to read that. */
export const keepErrors = ({ process: { stderr } }: Child, characters = Number.POSITIVE_INFINITY) => {
  let kept = ""
  stderr?.setEncoding("utf8").on("data", (text: string) => {
    kept = (kept + text).slice(-characters)
  })
  return () => kept
}
