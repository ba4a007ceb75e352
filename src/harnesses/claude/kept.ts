/** Claude Code as the keeper knows it. */
import { Effect } from "effect"
import type { KeptAgent } from "../shared/keeper/protocol.ts"
import { elsewhere } from "./elsewhere.ts"
import { surfaceId } from "./hooks.ts"
import { isAsked } from "./progress.ts"
import { replyTo, requestOf } from "./requests.ts"
import { removePlaceholders } from "./run-files.ts"
import { isConversationSaved, savedAmong } from "./saved.ts"

const turning = Effect.promise(() => import("./turn.ts"))
const invoking = Effect.promise(() => import("./invocation.ts"))

export const keptClaude: KeptAgent = {
  id: surfaceId,
  name: "Claude Code",
  begin: (session, keeper) => Effect.flatMap(turning, ({ begin }) => begin(session, keeper)),
  conversation: {
    takesId: true,
    isSaved: isConversationSaved,
    savedAmong,
    understand: (session, asked) =>
      isAsked(asked) ? { ...requestOf(session, asked), replyTo: (decision) => replyTo(asked, decision) } : null,
    inTerminal: (session, { run, isSaved }) =>
      Effect.flatMap(invoking, ({ invocation }) => invocation(session, run, isSaved))
  },
  elsewhere,
  clearUp: removePlaceholders
}
