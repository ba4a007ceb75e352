import { Effect } from "effect"
import { neutralEnvironment } from "../node/environment.ts"
import { lineSplitter } from "../node/lines.ts"
import { endChild } from "../node/run.ts"
import { spawn } from "../node/spawn.ts"
import type { Transport } from "./peer.ts"

/** One JSON message a line, with a child that ends with the scope. If we are killed, it ends on reading EOF. */
export const stdioTransport = ([program = "", ...args]: ReadonlyArray<string>, cwd: string, env?: NodeJS.ProcessEnv) =>
  Effect.acquireRelease(
    Effect.sync(() => spawn(program, args, { cwd, env: neutralEnvironment(env) })),
    (child) =>
      Effect.suspend(() => {
        child.stdin.end()
        const lastResort = setTimeout(() => child.kill("SIGKILL"), 3000)
        return Effect.ensuring(
          endChild(child),
          Effect.sync(() => clearTimeout(lastResort))
        )
      })
  ).pipe(
    Effect.map(
      (child): Transport => ({
        send: (message) => void child.stdin.write(`${message}\n`),
        listen: (onMessage, onClose) => {
          let stderr = ""
          child.stdin.on("error", () => {})
          child.stdout.on("data", lineSplitter(onMessage))
          child.stderr.setEncoding("utf8").on("data", (text: string) => {
            stderr = (stderr + text).slice(-1000)
          })
          child.on("error", (error) => onClose(error.message))
          child.on("close", (code, signal) =>
            onClose(stderr.trim() || `it ended with ${signal ?? `exit code ${code}`}`)
          )
        }
      })
    )
  )
