import { shortId } from "../naming.ts"
import { failure, sentence } from "./failure.ts"

export class BadUsage extends failure("BadUsage", (f: { detail: string }) => sentence(f.detail)) {}

export class TextRejected extends failure(
  "TextRejected",
  (f: { what: string; problem: string }) => `The ${f.what} ${f.problem}.`
) {}

export class ImageRejected extends failure(
  "ImageRejected",
  (f: { path: string; problem: string }) => `The image ${f.path} can't be sent: ${sentence(f.problem)}`
) {}

export class OptionUnsupported extends failure(
  "OptionUnsupported",
  (f: { harness: string; problem: string }) => `The harness ${f.harness} ${f.problem}.`
) {}

export class ConfigInvalid extends failure(
  "ConfigInvalid",
  (f: { file: string; line: number | null; detail: string }) =>
    `${f.file}${f.line === null ? "" : `:${f.line}`}: ${sentence(f.detail)}`
) {}

export class UnknownLauncher extends failure(
  "UnknownLauncher",
  (f: { launcher: string; known: ReadonlyArray<string> }) =>
    `There is no launcher "${f.launcher}"; the launchers are ${f.known.join(", ")}.`
) {}

export class UnknownSession extends failure(
  "UnknownSession",
  (f: { selector: string }) => `No session matches "${f.selector}".`
) {}

export class AmbiguousSession extends failure(
  "AmbiguousSession",
  (f: { selector: string; ids: ReadonlyArray<string> }) =>
    `"${f.selector}" matches ${f.ids.length} sessions: ${f.ids.slice(0, 10).map(shortId).join(", ")}.`
) {}

export class UnknownBase extends failure(
  "UnknownBase",
  (f: { ref: string }) => `"${f.ref}" names no commit and no session in this repository.`
) {}

export class NotInSession extends failure(
  "NotInSession",
  (f: { detail: string }) => `spex can't tell which session is declaring: ${f.detail}.`
) {}

export class BacklogInvalid extends failure(
  "BacklogInvalid",
  (f: { where: string; detail: string }) => `Nothing was queued. ${f.where}: ${sentence(f.detail)}`
) {}
