import { rowsRange, subscribe, unsubscribe } from "./conversation.js"
import { listen } from "./rpc.js"
import { isRecord } from "./shape.js"
import { subagents } from "./subagents.js"

export const serve = () =>
  listen({
    "runtime/capabilities": { accepts: isRecord, run: () => ({ independentPlanState: true, historyFirst: true }) },
    "session/subagents": subagents,
    "v4/conversation/subscribe": subscribe,
    "v4/conversation/unsubscribe": unsubscribe,
    "v4/conversation/rowsRange": rowsRange
  })
