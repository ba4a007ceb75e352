import { Context, type Effect } from "effect"
import type { StoreFailed } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import type { PortRange } from "../domain/record/session.ts"

export class Ports extends Context.Tag("spex/Ports")<
  Ports,
  {
    /** A range that nothing listens on, held until the store removes the session. Null if every range is taken. */
    readonly reserve: (id: SessionId) => Effect.Effect<PortRange | null, StoreFailed>
  }
>() {}
