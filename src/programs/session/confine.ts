import { Effect } from "effect"
import type { SpawnRefused } from "../../domain/errors/index.ts"
import { shellWord } from "../../domain/naming.ts"
import { Project, reserveAgentSettings, Sandbox } from "../../services/index.ts"

/**
 * For a hook or a server that an agent starts outside its own sandbox. Has `attach` run `argv` under a stored
 * policy, and gives its exit code.
 */
export const runConfined = Effect.fn("runConfined")(function* (
  policyFile: string,
  argv: ReadonlyArray<string>,
  attach: (argv: ReadonlyArray<string>) => Effect.Effect<number, SpawnRefused>
) {
  const [sandbox, { cwd }] = yield* Effect.all([Sandbox, Project])
  const policy = yield* sandbox.stored(policyFile)
  yield* reserveAgentSettings(policy, () => Effect.sleep(100))
  const { confine } = yield* sandbox.open(policy)
  return yield* confine(`exec ${argv.map(shellWord).join(" ")}`, cwd, (script) => attach(["/bin/sh", "-c", script]))
})
