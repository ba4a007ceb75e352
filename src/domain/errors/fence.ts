import { shortId } from "../naming.ts"
import { failure } from "./failure.ts"

export class ThreadUnloaded extends failure("ThreadUnloaded", (f: { threadId: string | null }) =>
  f.threadId === null
    ? "The launch ended before Codex had a thread for it."
    : `Codex no longer holds thread ${f.threadId}.`
) {}

export class ServerRestarted extends failure(
  "ServerRestarted",
  (_: { sessionId: string }) => "The Codex server was replaced while spex was proving the session ready."
) {}

export class OwnerDuplicated extends failure(
  "OwnerDuplicated",
  (f: { threadId: string; owners: ReadonlyArray<string> }) =>
    `Thread ${f.threadId} is claimed by more than one session: ${f.owners.map(shortId).join(", ")}.`
) {}

export class OwnerReassigned extends failure(
  "OwnerReassigned",
  (f: { threadId: string; owner: string | null }) =>
    `Thread ${f.threadId} now belongs to ${f.owner === null ? "no session" : `session ${shortId(f.owner)}`}.`
) {}

export class FenceTimeout extends failure(
  "FenceTimeout",
  (f: { sessionId: string }) => `Session ${shortId(f.sessionId)} could not be proven ready in time.`
) {}

export class TicketHeld extends failure(
  "TicketHeld",
  (f: { subject: string; pid: number }) => `Another spex command (process ${f.pid}) is working on ${f.subject}.`
) {}

export class TicketLost extends failure(
  "TicketLost",
  (f: { sessionId: string }) => `This command no longer holds the ticket for session ${shortId(f.sessionId)}.`
) {}

export class StalePending extends failure(
  "StalePending",
  (f: { sessionId: string }) =>
    `An earlier resume of session ${shortId(f.sessionId)} was cut short, and has now been rolled back.`
) {}
