/** What `merge --expect` takes: a session's commit, and after a dot a digest of all else that its review showed. */
import { Either } from "effect"
import { BadUsage } from "./errors/index.ts"
import { fingerprint } from "./naming.ts"
import { digestOf } from "./prompt-match.ts"

interface Reviewed {
  readonly branch: string
  readonly head: string
  readonly commits: ReadonlyArray<{ readonly id: string }>
  readonly inherited: ReadonlyArray<{ readonly id: string }>
  readonly files: ReadonlyArray<object>
  readonly to: string
}

interface Diff {
  readonly text: string
  readonly truncated: boolean
}

/** The line numbers and the files' ids shift as the target moves. Only a binary file has nothing else to tell it by. */
const whatShifts = /^index .*\n(?!Binary files )|^@@ .*\n/gm

/** Tells one change from another by its content. A diff that was cut short stands for its whole merged tree, `to`. */
const contentOf = ({ text, truncated }: Diff, to: string, leftOut: RegExp) =>
  digestOf(text.replace(leftOut, "") + (truncated ? to : ""))

/** What a reviewer's verdict is about: the lines that are added and removed, whatever has landed around them. */
export const changeDigest = (diff: Diff, to: string) =>
  contentOf(diff, to, new RegExp(`${whatShifts.source}|^ .*\\n`, "gm"))

/** The target's own commit is left out, so work that lands there meanwhile spoils a review only if it changes the result. */
export const reviewToken = (
  { branch, head, commits, inherited, files, to }: Reviewed,
  diff: Diff,
  note: string | null
) => {
  const ids = [commits, inherited].map((list) => list.map(({ id }) => id))
  const shown = [branch, ids, files, contentOf(diff, to, whatShifts), note]
  return `${head.slice(0, 12)}.${fingerprint(JSON.stringify(shown)).slice(-8)}`
}

/** Reads the value of `--expect`. A commit id with no digest pins only the session's commit. */
export const parseExpected = (text: string) => {
  const [, head, digest] = /^([0-9a-f]{7,64})(\.[0-9a-z]+)?$/.exec(text.toLowerCase()) ?? []
  return head === undefined
    ? Either.left(
        new BadUsage({ detail: "--expect takes what review printed, or at least the first 7 digits of a commit's id" })
      )
    : Either.right({ head, token: digest === undefined ? null : head.slice(0, 12) + digest })
}
