import type { Command } from "commander"
import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import { subcommand } from "../arguments.ts"
import { runAnywhere } from "../run.ts"
import { portFlag } from "./dashboard.ts"

export const addDemoCommand = (spex: Command) =>
  subcommand(
    spex,
    "demo",
    "watch a whole session, in a throwaway repository and with no account",
    "spex demo",
    "spex demo --dashboard"
  )
    .option("--dashboard", "fill a board with sessions, and serve the dashboard on it")
    .option(...portFlag)
    .action(({ dashboard, port }: { dashboard?: true; port?: number }) =>
      runAnywhere(
        Effect.gen(function* () {
          // Closing the terminal has to clear the playground away too.
          process.once("SIGHUP", () => process.kill(process.pid, "SIGTERM"))
          if (dashboard) return yield* (yield* Effect.promise(() => import("../demo/board.ts"))).board(port)
          if (port !== undefined) return yield* new BadUsage({ detail: "--port goes with --dashboard" })
          return yield* (yield* Effect.promise(() => import("../demo/tour.ts"))).tour
        })
      )
    )
