import { count, lastLines, shortId } from "../naming.ts"
import { lineToAdd } from "../sandbox/advice.ts"
import { listPaths } from "../work.ts"
import { failure, sentence } from "./failure.ts"

export interface FailedCommand {
  readonly command: string
  readonly exitCode: number
  /** The end of the command's output. */
  readonly output: string
  /** What to change, if the sandbox may be the cause. */
  readonly advice?: string | null
  /** The limit that it was cut off at, if it never ended. */
  readonly cutOffAfterMinutes?: number
  /** Set if it failed for want of a download. */
  readonly cause?: DownloadFailed
}

export const endingOf = ({ exitCode, cutOffAfterMinutes }: FailedCommand) =>
  cutOffAfterMinutes === undefined
    ? `ended with exit code ${exitCode}`
    : `was cut off at the limit of ${count(cutOffAfterMinutes, "minute")} that "checkMinutes" sets`

const ended = (failed: FailedCommand) => {
  const lastWords = lastLines(failed.output)
  return (
    sentence(`"${failed.command}" ${endingOf(failed)}${lastWords && `: ${lastWords}`}`) +
    (failed.advice ? ` ${failed.advice}` : "")
  )
}

/** The cause of a failed `setup` or `check`. */
export class DownloadFailed extends failure(
  "DownloadFailed",
  (f: { line: string }) => `A download failed: ${sentence(f.line)}`
) {}

export class SetupFailed extends failure("SetupFailed", (f: FailedCommand) => `The setup command ${ended(f)}`) {}

export class SpecsInvalid extends failure(
  "SpecsInvalid",
  (f: { detail: string }) => `The specs need attention: ${sentence(f.detail)}`
) {}

export class UnknownNode extends failure(
  "UnknownNode",
  (f: { node: string; near: ReadonlyArray<string> }) =>
    `There is no spec node "${f.node}"${f.near.length === 0 ? "" : `; the nearest: ${f.near.join(", ")}`}.`
) {}

export class NodeClaimed extends failure(
  "NodeClaimed",
  (f: { node: string; sessionId: string; title: string }) =>
    `Session ${shortId(f.sessionId)} ("${f.title}") holds the node "${f.node}".`
) {}

export class SessionWorking extends failure(
  "SessionWorking",
  (f: { sessionId: string }) => `Session ${shortId(f.sessionId)} is still working.`
) {}

export class UncommittedWork extends failure(
  "UncommittedWork",
  (f: { sessionId: string; work: string }) => `Session ${shortId(f.sessionId)} has ${f.work}.`
) {}

export class NothingToMerge extends failure(
  "NothingToMerge",
  (f: { sessionId: string }) => `Session ${shortId(f.sessionId)} has no commits to land.`
) {}

export class NoMergeTarget extends failure("NoMergeTarget", (f: { branch: string | null }) =>
  f.branch === null
    ? "The session began from a bare commit, so it has no branch to land on."
    : `There is no other branch "${f.branch}" to land on.`
) {}

export class HeadMoved extends failure("HeadMoved", (f: { sessionId: string; expected: string; head: string }) =>
  f.head === f.expected
    ? `What session ${shortId(f.sessionId)} would land is not what was reviewed: its target, its change or its note differs.`
    : `Session ${shortId(f.sessionId)} is at ${f.head.slice(0, 12)}, not at ${f.expected}.`
) {}

export class BaseMoved extends failure(
  "BaseMoved",
  (f: { branch: string }) => `${f.branch} moved each time that the merge was checked, so nothing landed.`
) {}

export class CheckoutBusy extends failure(
  "CheckoutBusy",
  (f: { path: string; problem: string }) => `Nothing landed, as the checkout at ${f.path} ${sentence(f.problem)}`
) {}

export class MergeConflict extends failure(
  "MergeConflict",
  (f: { branch: string; onto?: string; paths: ReadonlyArray<string> }) =>
    `The work conflicts with ${f.branch} in ${count(f.paths.length, "file")} (${listPaths(f.paths)}), so nothing landed.`
) {}

export class MergeCheckFailed extends failure(
  "MergeCheckFailed",
  (f: FailedCommand & { branch: string; onto?: string }) => `Nothing landed: merged with ${f.branch}, ${ended(f)}`
) {}

export class BaseCheckFailed extends failure(
  "BaseCheckFailed",
  (f: FailedCommand & { base: string }) => `On ${f.base}, ${ended(f)}`
) {}

export class BranchPrefixTaken extends failure(
  "BranchPrefixTaken",
  (f: { branch: string; wanted: string }) =>
    `Git can't make the branch "${f.wanted}" while there is a branch named "${f.branch}".`
) {}

export class BranchDiverged extends failure(
  "BranchDiverged",
  (f: { sessionId: string; branch: string }) =>
    `Your commits on ${f.branch} and the worker's have diverged, so neither side holds all of the work.`
) {}

export class ChangesRequested extends failure(
  "ChangesRequested",
  (f: { note: string; branch: string; onto: string }) => `The reviewer asked for changes: ${sentence(f.note)}`
) {}

export class NoVerdict extends failure(
  "NoVerdict",
  (f: { sessionId: string; launcher: string; detail: string }) =>
    `The reviewer (${f.launcher}) gave no verdict: ${sentence(f.detail)}`
) {}

const buildOnIt = (later: ReadonlyArray<string>) =>
  later.length === 0 ? "" : ` This work builds on it: ${listPaths(later)}.`

export class RevertConflict extends failure(
  "RevertConflict",
  (f: { branch: string; landed: string; paths: ReadonlyArray<string>; later: ReadonlyArray<string> }) =>
    `Nothing was taken back: ${f.branch} has changed ${listPaths(f.paths)} again since ${f.landed.slice(0, 12)}.${buildOnIt(f.later)}`
) {}

export class RevertCheckFailed extends failure(
  "RevertCheckFailed",
  (f: FailedCommand & { branch: string; later: ReadonlyArray<string> }) =>
    `Nothing was taken back.${buildOnIt(f.later)} On ${f.branch} without it, ${ended(f)}`
) {}

export class NothingToRevert extends failure(
  "NothingToRevert",
  (f: { sessionId: string }) => `The base has no work of session ${shortId(f.sessionId)} to take back.`
) {}

export class AlreadyReverted extends failure(
  "AlreadyReverted",
  (f: { sessionId: string; revertedBy: string }) =>
    `The work of session ${shortId(f.sessionId)} was taken back by ${f.revertedBy.slice(0, 12)}.`
) {}

export class ParentNotLanded extends failure(
  "ParentNotLanded",
  (f: { sessionId: string; parent: string }) =>
    `Session ${shortId(f.sessionId)} is stacked on ${f.parent}, which has not landed.`
) {}

export class InheritedCommits extends failure(
  "InheritedCommits",
  (f: { sessionId: string; branch: string; commits: ReadonlyArray<{ id: string; subject: string }> }) =>
    `Session ${shortId(f.sessionId)} holds ${count(f.commits.length, "commit")} that it did not make and ${f.branch} lacks: ` +
    `${listPaths(f.commits.map(({ id, subject }) => `${id.slice(0, 12)} "${subject}"`))}. Nothing landed.`
) {}

export class MessageRejected extends failure(
  "MessageRejected",
  (f: { output: string }) =>
    `Nothing landed: the repository's commit-msg hook refused the message: ${sentence(f.output || "it gave no reason")}`
) {}

export class NoCheckSandbox extends failure(
  "NoCheckSandbox",
  (f: { detail: string }) => `spex has no sandbox for a worker's code: ${sentence(f.detail)}`
) {}

export class WouldRunUnconfined extends failure(
  "WouldRunUnconfined",
  (f: { what: string; entries: ReadonlyArray<string> }) =>
    `${f.what}, which spex can't confine. To let that run with your rights, add ${lineToAdd("unconfined", f.entries)}.`
) {}

export class WorktreeMissing extends failure(
  "WorktreeMissing",
  (f: { sessionId: string }) => `The worktree of session ${shortId(f.sessionId)} is gone.`
) {}
