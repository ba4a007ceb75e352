import { Effect } from "effect"
import { shellWord } from "../../domain/naming.ts"
import { Project, reserveAgentSettings, Sandbox } from "../../services/index.ts"

/**
 * For a hook or a server that an agent starts outside its own sandbox. Gives the command that runs `argv` under a stored
 * policy, which lasts as long as the scope.
 */
export const prepareConfined = Effect.fn("prepareConfined")(function* (
  policyFile: string,
  argv: ReadonlyArray<string>
) {
  const [sandbox, { cwd }] = yield* Effect.all([Sandbox, Project])
  const policy = yield* sandbox.stored(policyFile)
  yield* reserveAgentSettings(policy, () => Effect.sleep(100))
  const { confine } = yield* sandbox.open(policy)
  return ["/bin/sh", "-c", confine(`exec ${argv.map(shellWord).join(" ")}`, cwd)]
})
