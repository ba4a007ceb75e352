import { Effect } from "effect"
import { SpawnRefused } from "../../domain/errors/index.ts"
import type { Attachment } from "../../services/index.ts"
import { withChild } from "./child.ts"
import { neutralEnvironment } from "./environment.ts"

/**
 * Lends the terminal to a program until it ends, and gives its exit code. With `input`, the program reads that text
 * instead of the terminal.
 */
export const lendTerminal = ({ argv, cwd, env }: Attachment, input?: string) =>
  withChild(
    argv,
    { cwd, env: neutralEnvironment(env), stdio: [input === undefined ? "inherit" : "pipe", "inherit", "inherit"] },
    (child) => {
      child.process.stdin?.end(input)
      return child.exited
    }
  ).pipe(Effect.mapError((cause) => new SpawnRefused({ command: argv[0] ?? "", detail: cause.message, cause })))
