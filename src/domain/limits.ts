import { Either } from "effect"
import { TextRejected } from "./errors/index.ts"

export const limits = {
  /** Codex's own limit on one input, in Unicode characters. */
  messageCharacters: 1_048_576,
  noteCharacters: 65_536,
  titleCharacters: 500,
  importedTasks: 10_000,
  imageBytes: 20 * 1024 * 1024,
  imagesPerMessage: 20,
  /** Prompt files, configuration files, hook files and AGENTS.md. */
  fileBytes: 8 * 1024 * 1024,
  hookPayloadBytes: 64 * 1024 * 1024,
  specBytes: 1024 * 1024,
  allSpecsBytes: 64 * 1024 * 1024,
  /** Files and folders under `.spec`. */
  specEntries: 100_000,
  frontmatterCharacters: 32_768,
  /** Spec text in one denial, shared by the nodes that it names. */
  denialCharacters: 6000,
  /** A file above this is held as large. */
  largeFileBytes: 1024 * 1024,
  diffBytes: 16 * 1024 * 1024,
  /** The end of the output of `setup` or `check` that is kept. */
  outputCharacters: 8000
} as const

const characterCount = (text: string) => text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0)

export const checkText = (what: string, text: string, limit: number): Either.Either<string, TextRejected> => {
  const reject = (problem: string) => Either.left(new TextRejected({ what, problem }))
  if (text.trim() === "") return reject("is empty")
  if (text.includes("\0")) return reject("holds a NUL character, as binary and UTF-16 files do")
  if (text.length > limit && characterCount(text) > limit) {
    return reject(`is over the limit of ${limit.toLocaleString("en")} characters`)
  }
  return Either.right(text)
}
