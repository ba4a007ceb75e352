import { lastLines, shortId } from "../naming.ts"
import type { Check } from "../pull-request.ts"
import { listPaths } from "../work.ts"
import { failure, sentence } from "./failure.ts"

export class BranchRefused extends failure(
  "BranchRefused",
  (f: { branch: string; problem: string }) => `A session can't have the branch "${f.branch}": ${sentence(f.problem)}`
) {}

export class NoRemote extends failure("NoRemote", (f: { detail: string }) => sentence(f.detail)) {}

export class RemoteFailed extends failure(
  "RemoteFailed",
  (f: { remote: string; detail: string }) => `git could not read the remote ${f.remote}: ${sentence(f.detail)}`
) {}

export class PushRefused extends failure(
  "PushRefused",
  (f: { remote: string; detail: string }) => `Nothing was pushed to ${f.remote}: ${sentence(f.detail)}`
) {}

export class RemoteDiverged extends failure(
  "RemoteDiverged",
  (f: { sessionId: string; name: string; commits: string }) =>
    `Nothing was pushed, as ${f.name} has commits that are not this session's: ${f.commits}.`
) {}

export class BaseIsRemote extends failure(
  "BaseIsRemote",
  (f: { sessionId: string; branch: string }) => `${f.branch} is a remote's branch, which a merge here can't move.`
) {}

export class NoPullRequest extends failure(
  "NoPullRequest",
  (_: { sessionId: string }) => "The session has no pull request."
) {}

export class ForgeLoginNeeded extends failure(
  "ForgeLoginNeeded",
  (f: { url: string; detail: string; login: string }) =>
    `You are not logged in to ${f.url}: ${sentence(f.detail)} ${sentence(f.login)}`
) {}

export class ForgeFailed extends failure(
  "ForgeFailed",
  (f: { url: string; request: string; detail: string; status?: number; limitedUntil?: string }) =>
    `${f.request} on ${f.url} failed: ${sentence(f.detail)}`
) {}

export class ParentNotPushed extends failure(
  "ParentNotPushed",
  (f: { sessionId: string; parent: string }) =>
    `Its pull request would aim at the branch of session ${shortId(f.parent)}, which has none. Open the parent's first, with "spex session pr ${shortId(f.parent)}".`
) {}

export class PushDiffers extends failure(
  "PushDiffers",
  (f: { sessionId: string; target: string; commits: string }) =>
    `Nothing was pushed, as ${f.target} would get commits that the review did not show: ${f.commits}. Review it with --into ${f.target}.`
) {}

export class CommentEdited extends failure(
  "CommentEdited",
  (f: { sessionId: string; authors: string }) =>
    `Nothing was sent, as a comment by ${f.authors} has been edited since you were shown it.`
) {}

export class ForgeChecksFailed extends failure(
  "ForgeChecksFailed",
  (f: { branch: string; onto: string; checks: ReadonlyArray<Check> }) =>
    `On the forge, ${listPaths(f.checks.map(({ name }) => name))} failed. ${lastLines(f.checks[0]?.details || f.checks[0]?.summary || "")}`
) {}

export class NotMerged extends failure(
  "NotMerged",
  (f: { sessionId: string; url: string; detail: string }) => `${f.url} can't be merged: ${sentence(f.detail)}`
) {}
