import { type Command, InvalidArgumentError } from "commander"
import { Effect } from "effect"
import { readInput } from "../../layers/node/stdio.ts"
import { subcommand } from "../arguments.ts"
import { emit, run, runInRepository } from "../run.ts"
import { paint } from "../text.ts"

const portNumber = (value: string) => {
  if (!/^\d+$/.test(value) || Number(value) > 65_535) throw new InvalidArgumentError("It must be from 0 to 65535.")
  return Number(value)
}

export const portFlag = ["--port <number>", "the port on 127.0.0.1, or 0 for any free one", portNumber] as const

export const announce = (address: { readonly url: string; readonly token: string }, advice: string) =>
  emit(address, () => `The dashboard is at\n\n  ${paint("cyan", address.url)}\n\n${advice}`)

/** src/dashboard is only in the bundle that the binary picks for these two commands. */
export const addDashboardCommand = (spex: Command) => {
  subcommand(
    spex,
    "dashboard",
    "watch, steer and land sessions in a browser",
    "spex dashboard",
    "spex dashboard --port 0 --json"
  )
    .option(...portFlag)
    .action(({ port }: { port?: number }) =>
      run(
        Effect.gen(function* () {
          const { serve } = yield* Effect.promise(() => import("../../dashboard/serve.ts"))
          const advice =
            "The link holds this run's token, so keep it to yourself. Ctrl-C ends the dashboard and no session."
          yield* announce(yield* serve(port ?? null), advice)
          return yield* Effect.never
        })
      )
    )

  const internal = spex.commands.find((command) => command.name() === "internal")
  internal?.command("dashboard <job>").action((job: string) =>
    runInRepository(
      Effect.gen(function* () {
        const { perform, bodyBytes } = yield* Effect.promise(() => import("../../dashboard/perform.ts"))
        yield* perform(job, yield* readInput("-", "request", bodyBytes))
        return null
      })
    )
  )
}
