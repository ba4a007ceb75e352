import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { Harnesses } from "../../services/index.ts"

/** Runs one of the commands that drivers start as processes of their own. */
export const runInternal = (name: string, id: SessionId, args: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const command = (yield* Harnesses).rows.flatMap(({ driver }) => driver.internalCommands[name] ?? [])[0]
    if (command === undefined) return yield* new BadUsage({ detail: `There is no internal command "${name}"` })
    yield* command(id, args)
  })
