import { shortId } from "../naming.ts"
import { failure, sentence } from "./failure.ts"

export class SessionFailed extends failure(
  "SessionFailed",
  (f: { sessionId: string; note: string }) => `Session ${shortId(f.sessionId)} failed: ${sentence(f.note)}`
) {}

export class WaitTimeout extends failure(
  "WaitTimeout",
  (f: { ids: ReadonlyArray<string>; seconds: number; remarks?: ReadonlyArray<string> }) =>
    [`Still working after ${f.seconds} s: ${f.ids.map(shortId).join(", ")}.`, ...(f.remarks ?? [])].join(" ")
) {}

export class SessionStopped extends failure(
  "SessionStopped",
  (f: { sessionId: string }) => `Session ${shortId(f.sessionId)} is stopped.`
) {}

export class CalledOff extends failure(
  "CalledOff",
  (f: { sessionId: string; step: string }) =>
    `Another command took over session ${shortId(f.sessionId)} while spex was ${f.step} it.`
) {}

export class NoControlChannel extends failure("NoControlChannel", (f: { refusal: string }) => f.refusal) {
  /** The harness words the whole refusal, remedy included. */
  override get message() {
    return this.summary
  }
}

export class UnlandedWork extends failure(
  "UnlandedWork",
  (f: { sessionId: string; work: string }) => `Session ${shortId(f.sessionId)} has ${f.work}.`
) {}

export class WorktreeForeign extends failure(
  "WorktreeForeign",
  (f: { path: string; problem: string }) => `spex won't touch ${f.path}: it ${f.problem}.`
) {}

export class NoApprovalPending extends failure(
  "NoApprovalPending",
  (f: { sessionId: string; detail: string }) => `Session ${shortId(f.sessionId)} ${f.detail}.`
) {}

export class SessionQueued extends failure(
  "SessionQueued",
  (f: { sessionId: string }) => `Session ${shortId(f.sessionId)} is queued.`
) {}

export class NothingToRetry extends failure(
  "NothingToRetry",
  (f: { sessionId: string; status: string }) => `Session ${shortId(f.sessionId)} has not failed: it is ${f.status}.`
) {}

export class SessionStarted extends failure(
  "SessionStarted",
  (f: { sessionId: string }) => `Session ${shortId(f.sessionId)} has already started.`
) {}

export class NothingToWithdraw extends failure(
  "NothingToWithdraw",
  (f: { sessionId: string }) => `Session ${shortId(f.sessionId)} has no such message kept for its next turn.`
) {}
