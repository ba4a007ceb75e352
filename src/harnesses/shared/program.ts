import { Effect } from "effect"
import type { Session } from "../../domain/record/session.ts"
import { Processes } from "../../services/index.ts"

/** The agent may have moved since launch, as it does when its Node is upgraded. The same program on `PATH` will do. */
export const currentCommand = ({ launcher: { command } }: Session) =>
  Effect.flatMap(Processes, ({ resolve }) =>
    Effect.orElse(resolve(command), () => resolve([command[0]?.split("/").at(-1) ?? "", ...command.slice(1)]))
  )
