import { Effect } from "effect"
import { SpawnRefused } from "../../domain/errors/index.ts"
import { neutralEnvironment } from "./environment.ts"
import { endChild, exitCodeOf } from "./run.ts"
import { spawn } from "./spawn.ts"

/** Lends the terminal to a program until it ends, and gives its exit code. With `input`, it reads that instead. */
export const lendTerminal = ([program = "", ...args]: ReadonlyArray<string>, input?: string) =>
  Effect.async<number, SpawnRefused>((resume) => {
    const stdin = input === undefined ? "inherit" : "pipe"
    const child = spawn(program, args, { env: neutralEnvironment(), stdio: [stdin, "inherit", "inherit"] })
    child.stdin?.on("error", () => {}).end(input)
    child.on("error", (error) => resume(new SpawnRefused({ command: program, detail: error.message })))
    child.on("exit", (code, signal) => resume(Effect.succeed(exitCodeOf(code, signal))))
    return endChild(child)
  })
