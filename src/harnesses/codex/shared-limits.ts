/** What a committed `spex.json` may say about Codex, and how that meets the user's own settings. */
import { atMost, type SharedLimits } from "../../domain/shared-limits.ts"
import type { UserConfig } from "./client/contract.ts"

const [workspaceWrite, onRequest] = ["workspace-write", "on-request"]

export const sharedLimits: SharedLimits = {
  policies: {
    sandbox: { "read-only": "read-only", [workspaceWrite]: atMost(workspaceWrite) },
    // `never` is left out: under it, whatever the user's own policy would have asked about may run unasked.
    approval: { untrusted: "untrusted", [onRequest]: atMost(onRequest) }
  },
  references: ["profile"],
  // Only harmless options are listed, since too many others reach the sandbox, such as profiles, hooks and tool
  // servers.
  harmlessOption: /^((-c ?|--config[ =])model(_reasoning_effort|_reasoning_summary|_verbosity)?=|-m |--model[ =])\S+$/
}

/** The sandbox to ask Codex for. Null leaves the user's own mode or profile in force. */
export const sandboxWithin = (pinned: string | null, { sandboxMode, defaultProfile }: UserConfig) => {
  if (pinned !== atMost(workspaceWrite)) return pinned
  const isOff = sandboxMode === null ? defaultProfile === ":danger-full-access" : sandboxMode === "danger-full-access"
  return isOff ? workspaceWrite : null
}

/** The approval policy to ask Codex for. Null leaves the user's own in force, as any but `never` is at least as tight. */
export const approvalWithin = (pinned: string | null, { neverAsks }: UserConfig) =>
  pinned !== atMost(onRequest) ? pinned : neverAsks ? onRequest : null
