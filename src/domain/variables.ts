import type { Session } from "./record/session.ts"

/** Set for a run that has a process of its own, and inherited by everything that it starts. */
export const runVariable = "SPEX_RUN_ID"

/** Set for an agent process that spex starts only to read from. Its hooks do nothing. */
export const observingVariable = "SPEX_OBSERVING"

/** For an agent that runs whole in the sandbox: the folder of the socket on which its keeper answers its hooks. */
export const channelVariable = "SPEX_CHANNEL"

/** What the agent, `setup`, `check` and `session exec` are told of their session. `root` is the main checkout. */
export const sessionVariables = ({ id, ports }: Session, root: string): Readonly<Record<string, string>> => ({
  SPEX_SESSION_ID: id,
  SPEX_MAIN_CHECKOUT: root,
  ...(ports && { SPEX_PORT: String(ports.first), SPEX_PORT_LAST: String(ports.last) })
})
