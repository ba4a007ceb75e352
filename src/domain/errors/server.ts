import { shortId } from "../naming.ts"
import { failure, sentence } from "./failure.ts"

export class SocketRefused extends failure(
  "SocketRefused",
  (f: { detail: string }) => `The project's Codex server is not reachable (${f.detail}).`
) {}

export class SocketLost extends failure(
  "SocketLost",
  (f: { pid: number }) => `The project's Codex server (process ${f.pid}) is running, but its socket is gone.`
) {}

export class ServerSilent extends failure(
  "ServerSilent",
  (f: { method: string }) => `The agent did not answer ${f.method} in time.`
) {}

export class RpcFailed extends failure(
  "RpcFailed",
  (f: { method: string; detail: string }) => `The agent refused ${f.method}: ${sentence(f.detail)}`
) {}

/** For an agent that runs as a process of its own. */
export class AgentSilent extends failure(
  "AgentSilent",
  (f: { sessionId: string; about: string }) => `The agent's process did not take ${f.about} in time.`
) {}

/** Nothing is known to be wrong with the agent's command. */
export class AgentKilled extends failure(
  "AgentKilled",
  (f: { command: string }) => `The process that runs "${f.command}" was killed as it started.`
) {}

export class SpawnRefused extends failure(
  "SpawnRefused",
  (f: { command: string; detail: string }) => `"${f.command}" did not start: ${sentence(f.detail)}`
) {}

export class ProcessUnproven extends failure(
  "ProcessUnproven",
  (f: { what: string; detail: string }) => `spex can't prove whether ${f.what} is running: ${sentence(f.detail)}`
) {}

export class ThreadMissing extends failure(
  "ThreadMissing",
  (f: { threadId: string }) => `The agent has no saved conversation for thread ${f.threadId}.`
) {}

export class ThreadLocked extends failure(
  "ThreadLocked",
  (f: { threadId: string; holder?: string }) =>
    `${f.holder ?? "Another of the agent's processes"} is writing thread ${f.threadId}.`
) {}

export class DeliveryUnconfirmed extends failure(
  "DeliveryUnconfirmed",
  (f: { sessionId: string; detail: string }) => `The agent never confirmed the message: ${sentence(f.detail)}`
) {}

export class PaneFailed extends failure(
  "PaneFailed",
  (f: { sessionId: string; detail: string }) =>
    `Session ${shortId(f.sessionId)} has started and is running, but its terminal did not open: ${sentence(f.detail)}`
) {}

/** The launch process ended without an error of its own, as when it is killed. */
export class LaunchFailed extends failure(
  "LaunchFailed",
  (f: { sessionId: string; exitCode: number; detail: string }) =>
    `The launch ended with exit code ${f.exitCode}: ${sentence(f.detail)}`
) {}

/** How any call to the server can fail. */
export type RpcError = SocketRefused | ServerSilent | RpcFailed
