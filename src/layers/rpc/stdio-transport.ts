import { Effect } from "effect"
import { keepErrors, startChild } from "../node/child.ts"
import { neutralEnvironment } from "../node/environment.ts"
import { lineSplitter } from "../node/lines.ts"

import type { Transport } from "./peer.ts"

/** One JSON message a line, with a child that ends with the scope. If we are killed, it ends on reading EOF. */
export const stdioTransport = (argv: ReadonlyArray<string>, cwd: string, env?: NodeJS.ProcessEnv) =>
  Effect.acquireRelease(startChild(argv, { cwd, env: neutralEnvironment(env) }), ({ process, end }) =>
    Effect.zipRight(
      Effect.sync(() => process.stdin?.end()),
      end
    )
  ).pipe(
    Effect.match({
      onSuccess: (child): Transport => ({
        send: (message) => void child.process.stdin?.write(`${message}\n`),
        listen: (onMessage, onClose) => {
          const stderr = keepErrors(child, 1000)
          child.process.stdout?.on("data", lineSplitter(onMessage))
          child.process.on("close", (code, signal) =>
            onClose(stderr().trim() || `it ended with ${signal ?? `exit code ${code}`}`)
          )
        }
      }),
      // A program that can't start is a server that has closed, so each call fails with the reason.
      onFailure: ({ message }): Transport => ({ send: () => {}, listen: (_, onClose) => onClose(message) })
    })
  )
