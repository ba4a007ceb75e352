import { Effect } from "effect"
import { AppServer, Processes } from "../../services/index.ts"

/** A Codex server of the caller's own, which ends with the scope. */
export const privateServer = (command: ReadonlyArray<string>) =>
  Effect.flatMap(Effect.all([AppServer, Processes]), ([{ temporary }, { resolve }]) =>
    Effect.flatMap(resolve(command), temporary)
  )
