import { failure, sentence } from "./failure.ts"

export class RecordCorrupt extends failure(
  "RecordCorrupt",
  (f: { file: string; detail: string }) => `The record ${f.file} can't be read: ${sentence(f.detail)}`
) {}

export class ArchiveCorrupt extends failure(
  "ArchiveCorrupt",
  (f: { file: string; detail: string }) => `The archive ${f.file} can't be read: ${sentence(f.detail)}`
) {}

export class StoreFailed extends failure(
  "StoreFailed",
  (f: { path: string; detail: string }) => `spex could not use its state at ${f.path}: ${sentence(f.detail)}`
) {}

export class FileFailed extends failure(
  "FileFailed",
  (f: { path: string; detail: string }) => `Could not use ${f.path}: ${sentence(f.detail)}`
) {}

export class GitFailed extends failure(
  "GitFailed",
  (f: { command: string; detail: string }) => `git ${f.command} failed: ${sentence(f.detail)}`
) {}

export class Unexpected extends failure(
  "Unexpected",
  (f: { detail: string }) => `spex hit a fault of its own: ${sentence(f.detail)}`
) {}
