import type { Command } from "commander"
import { Effect } from "effect"
import { InSandbox } from "../../domain/errors/index.ts"
import { requireInitialised } from "../../programs/config/manifest.ts"
import { Project, Supervisor } from "../../services/index.ts"
import { subcommand } from "../arguments.ts"
import { inRepository, runAnywhere } from "../run.ts"

/** src/mcp is only in the bundle that the binary picks for this command. */
export const addMcpCommand = (spex: Command) =>
  subcommand(spex, "mcp", "serve tools to queue and read tasks, for your own agent", "spex mcp").action(() =>
    runAnywhere(
      Effect.gen(function* () {
        const { serveTools } = yield* Effect.promise(() => import("../../mcp/serve.ts"))
        // Each driver gives this variable to the servers that a worker's agent starts, even those that keep the user's rights.
        const isForWorker = Boolean(process.env.SPEX_SESSION_ID)
        yield* serveTools((program) => inRepository(refuseWorker(program)), isForWorker)
        return null
      })
    )
  )

const refuseWorker = <A, E, R>(program: Effect.Effect<A, E, R>) =>
  Effect.gen(function* () {
    if ((yield* Project).inSessionTree) return yield* new InSandbox({ command: "mcp" })
    yield* requireInitialised()
    yield* (yield* Supervisor).revive
    return yield* program
  })
