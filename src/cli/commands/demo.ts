import type { Command } from "commander"
import { Effect } from "effect"
import { subcommand } from "../arguments.ts"
import { runAnywhere } from "../run.ts"

export const addDemoCommand = (spex: Command) =>
  subcommand(spex, "demo", "watch a whole session, in a throwaway repository and with no account", "spex demo").action(
    () =>
      runAnywhere(
        Effect.flatMap(
          Effect.promise(() => import("../demo/tour.ts")),
          ({ tour }) => tour
        )
      )
  )
